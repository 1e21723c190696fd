#include <QDir>
#include <QTest>

#include <algorithm>
#include <cmath>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/support/error.h"
#include "core/compiler/timeline/open.h"
#include "core/runtime/comparison.h"
#include "core/runtime/tensor_files.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// Whether we have a kernel for every op, and the model's ends are tensors of numbers.
bool isOurs(const Module& module) {
  return std::ranges::all_of(module.descendants(*module.entry()), [](const Node* node) {
    const auto isPlain = [](const Result& result) {
      return !result.declared ||
             (result.declared->kind == TypeKind::Tensor && isNumeric(result.declared->dtype));
    };
    const bool defined = !node->isOp() || node->is("ConvTranspose") ||
                         (node->def != nullptr && node->def->evaluate != nullptr);
    return defined && std::ranges::all_of(node->results, isPlain);
  });
}

/// By the bounds of ONNX's own runner; a 16-bit float may also be off by its last place.
bool isClose(const Tensor& actual, const Tensor& expected) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) return false;
  if (!isFloat(expected.dtype())) return actual == expected;
  const double relative = expected.dtype() == DType::BF16 ? 0x1p-7 : 1e-3;
  return std::ranges::equal(actual.toDoubles(), expected.toDoubles(), [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           (std::isfinite(b) && std::abs(a - b) <= 1e-7 + relative * std::abs(b));
  });
}

enum class Verdict { Right, Wrong, NotOurs };

Verdict judge(const std::string& folder, EngineKind kind) {
  const TimelinePtr timeline = openTimeline({folder + "/model.onnx"}, {});
  const ModulePtr imported = timeline->stage(0, Progress::none())->module;
  if (!isOurs(*imported)) return Verdict::NotOurs;
  const NamedTensors data = withModelNames(readTensors(folder + "/test_data_set_0"), *imported);
  const size_t stage = kind == EngineKind::Compiled ? timeline->size() - 1 : 0;
  const auto engine = makeEngine(RunSpec{timeline, stage, kind}, {.threads = 1});
  engine->run(data, Progress::none());
  if (!engine->delegated().empty()) return Verdict::NotOurs;
  const auto isRight = [&](const NamedTensor& output) {
    return isClose(output.tensor, data.at(output.name));
  };
  return std::ranges::all_of(engine->outputs(), isRight) ? Verdict::Right : Verdict::Wrong;
}

}  // namespace

/// ONNX's own cases for each op, from the `onnx` package.
class BackendTest : public QObject {
  Q_OBJECT

 private slots:
  void noCaseGivesAWrongAnswer_data() {
    QTest::addColumn<EngineKind>("kind");
    QTest::newRow("reference, as imported") << EngineKind::Reference;
    QTest::newRow("compiled, after all passes") << EngineKind::Compiled;
  }

  void noCaseGivesAWrongAnswer() {
    QFETCH(EngineKind, kind);
    const QDir root(QString::fromStdString(onnxTestDataPath("node")));
    const QStringList cases = root.entryList(QDir::Dirs | QDir::NoDotAndDotDot);
    QStringList wrong;
    int right = 0;
    for (const QString& name : cases) {
      try {
        const Verdict verdict = judge(root.filePath(name).toStdString(), kind);
        if (verdict == Verdict::Right) ++right;
        if (verdict == Verdict::Wrong) wrong << name;
      } catch (const Error& error) {
        if (!QByteArray(error.what()).contains("(delegated)")) wrong << name + ": " + error.what();
      }
    }
    qInfo() << right << "of" << cases.size() << "cases pass natively";
    QVERIFY2(wrong.isEmpty(), qPrintable(wrong.join('\n')));
    QCOMPARE_GE(right, 900);
  }
};

QTEST_GUILESS_MAIN(BackendTest)
#include "backend_test.moc"
