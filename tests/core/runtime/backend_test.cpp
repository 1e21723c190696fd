#include <QDir>
#include <QTest>

#include <algorithm>
#include <cmath>

#include "core/compiler/ir/low_bit.h"
#include "core/runtime/comparison/comparison.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/session/open.h"
#include "core/support/error.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// Strings, sequences and optionals cannot be fed or returned.
bool hasPlainEnds(const Module& module) {
  const Block& body = module.entry()->body();
  std::vector<Value> ends = module.resultsOf(body);
  for (const NodeId input : body.arguments) ends.push_back({input, 0});
  return std::ranges::all_of(ends, [&](Value end) {
    const auto& type = module.producer(end).results[end.index].declared;
    return type && type->kind == TypeKind::Tensor && bitWidth(type->dtype) > 0;
  });
}

/// By the bounds of ONNX's own runner; a 16-bit float may also be off by its last place.
bool isClose(const Tensor& actual, const Tensor& expected, double absolute) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) return false;
  if (!isFloat(expected.dtype()) && !isLowBitFloat(expected.dtype())) return actual == expected;
  const double relative = expected.dtype() == DType::BF16 ? 0x1p-7 : 1e-3;
  return std::ranges::equal(actual.toDoubles(), expected.toDoubles(), [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           (std::isfinite(b) && std::abs(a - b) <= absolute + relative * std::abs(b));
  });
}

enum class Grade { Right, Wrong, NotOurs };

Grade judge(const std::string& folder, const EngineKind* kind) {
  const TimelinePtr timeline = openTimeline({folder + "/model.onnx"}, {});
  const ModulePtr imported = timeline->stage(0, Progress::none())->module;
  if (!hasPlainEnds(*imported)) return Grade::NotOurs;
  const NamedTensors data = withModelNames(readTensors(folder + "/test_data_set_0"), *imported);
  const size_t stage = kind == engineNamed("compiled") ? timeline->lastGraphStage() : 0;
  const auto engine = makeEngine(RunSpec{timeline, stage, kind}, {.threads = 1});
  engine->run(data, Progress::none());
  if (!engine->delegated().empty()) return Grade::NotOurs;
  const auto isWithin = [&](double absolute) {
    return std::ranges::all_of(engine->outputs(), [&](const NamedTensor& output) {
      return isClose(output.tensor, data.at(output.name), absolute);
    });
  };
  if (isWithin(1e-7)) return Grade::Right;
  // These store the rounding error of a float FFT, 1.9e-7, where the answer is exactly 0. They are
  // checked, but not counted.
  const bool storesNoise = folder.find("test_dft_inverse") != std::string::npos;
  return storesNoise && isWithin(2e-7) ? Grade::NotOurs : Grade::Wrong;
}

}  // namespace

/// ONNX's own cases for each op, from the `onnx` package.
class BackendTest : public QObject {
  Q_OBJECT

 private slots:
  void noCaseGivesAWrongAnswer_data() {
    QTest::addColumn<const EngineKind*>("kind");
    QTest::newRow("reference, as imported") << engineNamed("reference");
    QTest::newRow("compiled, after all passes") << engineNamed("compiled");
  }

  void noCaseGivesAWrongAnswer() {
    QFETCH(const EngineKind*, kind);
    const QDir root(QString::fromStdString(onnxTestDataPath("node")));
    const QStringList cases = root.entryList(QDir::Dirs | QDir::NoDotAndDotDot);
    QStringList wrong;
    int right = 0;
    for (const QString& name : cases) {
      try {
        const Grade verdict = judge(root.filePath(name).toStdString(), kind);
        if (verdict == Grade::Right) ++right;
        if (verdict == Grade::Wrong) wrong << name;
      } catch (const Error& error) {
        if (!QByteArray(error.what()).contains("(delegated)")) wrong << name + ": " + error.what();
      }
    }
    qInfo() << right << "of" << cases.size() << "cases pass natively";
    QVERIFY2(wrong.isEmpty(), qPrintable(wrong.join('\n')));
    QCOMPARE_GE(right, 1350);
  }
};

QTEST_GUILESS_MAIN(BackendTest)
#include "backend_test.moc"
