#include "core/compiler/analysis/idioms.h"

#include <QTest>

#include "core/compiler/analysis/stage_cost.h"
#include "core/compiler/ir/lookup.h"
#include "core/session/open.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// Each with its number of ops.
QStringList idiomsOf(const TimelinePtr& timeline) {
  const ModulePtr module = stageNamed(timeline, "infer-shapes")->module;
  QStringList found;
  for (const Idiom& idiom :
       findIdioms(*module, UseIndex(*module), module->ungrouped(module->entry()->body())))
    found << QString::fromStdString(cat(idiom.name, ' ', idiom.nodes.size()));
  return found;
}

}  // namespace

class IdiomsTest : public QObject {
  Q_OBJECT

 private slots:
  void formulasAreKnownByWhatTheyCompute_data() {
    QTest::addColumn<QString>("body");
    QTest::addColumn<QString>("idiom");
    const QString erf = "a = Div(x, %1) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)";
    QTest::newRow("gelu") << erf.arg("root") << "GELU 5";
    QTest::newRow("nearly gelu") << erf.arg("three") << "";
    QTest::newRow("silu") << "a = Sigmoid(x) y = Mul(a, x)" << "SiLU 2";
    QTest::newRow("silu by exp") << "a = Neg(x) b = Exp(a) c = Add(b, one) y = Div(x, c)"
                                 << "SiLU 4";
    QTest::newRow("a gate") << "a = Sigmoid(x) b = Tanh(x) y = Mul(a, b)" << "";
    QTest::newRow("shared") << "a = Sigmoid(x) b = Mul(a, x) y = Add(a, b)" << "";
    QTest::newRow("hardswish")
        << "a = Add(x, three) b = Clip(a, zero, six) c = Mul(x, b) y = Div(c, six)"
        << "HardSwish 4";
    const QString rms =
        "a = Mul(x, x) b = ReduceMean(a, %1) c = Sqrt(b) d = Div(x, c) y = Mul(d, w)";
    QTest::newRow("rms") << rms.arg("last") << "RMSNorm 5";
    QTest::newRow("over another axis") << rms.arg("first") << "normalisation 5";
    QTest::newRow("layer norm") << "m = ReduceMean(x, last) a = Sub(x, m) s = Mul(a, a) "
                                   "v = ReduceMean(s, last) r = Sqrt(v) y = Div(a, r)"
                                << "LayerNorm 6";
    const QString attention =
        "k = Transpose(x) s = MatMul(x, k) p = Softmax<axis=%1>(s) y = MatMul(p, x)";
    QTest::newRow("attention") << attention.arg(-1) << "attention 4";
    QTest::newRow("over the queries") << attention.arg(0) << "";
  }

  void formulasAreKnownByWhatTheyCompute() {
    QFETCH(QString, body);
    QFETCH(QString, idiom);
    const TimelinePtr timeline = modelOfText(
        "(float[2,3] x) => (y) <float one = {1}, float half = {0.5}, float root = {1.41421},"
        "float zero = {0}, float three = {3}, float six = {6}, float[3] w = {1,2,3},"
        "int64[1] last = {-1}, int64[1] first = {0}> {" +
        body.toStdString() + '}');
    QCOMPARE(idiomsOf(timeline).join(", "), idiom);
  }

  void eachLayerOfADecoderHasItsFour() {
    for (const std::string exporter : {"dynamo", "torchscript"}) {
      const QStringList found = idiomsOf(
          openTimeline({sourcePath("tests/fixtures/modules/" + exporter + ".onnx.gz")}, {}));
      for (const char* name : {"attention", "rotary embedding", "RMSNorm", "SiLU"})
        QCOMPARE(found.filter(name).size(), 6);
    }
  }

  void costsAreSummedInTheInputsSizes() {
    const TimelinePtr timeline = modelOfText(
        "(float[n,2] x) => (y) <float[2,2] w = {1,2,3,4}> { a = MatMul(x, w) y = MatMul(a, w) }");
    const ModulePtr module = stageNamed(timeline, "infer-shapes")->module;
    const OpsCost cost =
        costOf(*module, std::vector{findNode(*module, "a"), findNode(*module, "y")});
    QCOMPARE(cost.macs, "8·n MACs");
    QCOMPARE(cost.weightBytes, 16);
  }

  /// As PyTorch's exporter writes `shape[:-2]`.
  void aSliceMayStartAtTheLeastInteger() {
    const TimelinePtr timeline = modelOfText(
        "(float[4] x) => (y) <int64[1] s = {-9223372036854775808}, int64[1] e = {-1}> "
        "{ y = Slice(x, s, e) }");
    const ModulePtr module = stageNamed(timeline, "infer-shapes")->module;
    QCOMPARE(module->node(findNode(*module, "y")).results[0].type.toString(), "f32[3]");
  }
};

QTEST_GUILESS_MAIN(IdiomsTest)
#include "idioms_test.moc"
