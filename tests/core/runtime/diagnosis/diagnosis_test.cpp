#include <QDir>
#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/passes/framework/pattern.h"
#include "core/runtime/comparison/saved_reference.h"
#include "core/runtime/diagnosis/report.h"
#include "core/runtime/diagnosis/reproducer.h"
#include "core/runtime/diagnosis/sentences.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/runtime/inputs/input_files.h"
#include "core/session/open.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

using Names = std::vector<std::string>;

TimelinePtr openCase(const std::string& name, const PipelineOptions& options = {}) {
  return openTimeline({sourcePath("tests/fixtures/cases/" + name + ".onnx")}, options);
}

ComparisonRequest againstImport(const TimelinePtr& timeline) {
  return thorough(runOf(timeline), {timeline, 0});
}

/// Right only where the operand cannot be negative.
Pattern dropAbs() {
  return {"abs-as-relu", "Abs", [](const Match& match) {
            return match.replace({},
                                 [&] { return match.op("Relu", "", {match.root().operand(0)}); });
          }};
}

/// Five of Abs, of which only `wrong` sees negative values.
TimelinePtr miscompiled() {
  const TimelinePtr timeline = modelOfText(R"((float[1,2,4,4] x) => (y) {
    s = Sigmoid(x) a1 = Abs(s) e = Exp(a1) a2 = Abs(e) q = Sqrt(a2) a3 = Abs(q) d = Sub(x, a3)
    wrong = Abs(d) t = Tanh(wrong) a5 = Abs(t) y = Neg(a5) })");
  const auto pass = std::make_shared<const Pass>(patternPass("drop-abs", "Wrong.", {dropAbs()}));
  return timeline->withOptions({.customPasses = {pass}});
}

/// Each layer's error stays within tolerance, and their sum does not.
ComparisonRequest drifting() {
  const auto chain = [](const std::string& gain) {
    return runOfText("(float[64] x) => (y) { k = Constant<value_float=" + gain +
                     ">() a = Mul(x, k) b = Mul(a, k) c = Mul(b, k) y = Mul(c, k) }");
  };
  ComparisonRequest request = thorough(chain("2.01"), chain("2.0"));
  request.tolerance = 0.011;
  request.trials = {Trial::Mixed};
  return request;
}

/// A convolution, a bias, a Relu and a pool. Each name has the prefix.
std::string network(const std::string& prefix, const std::string& pool = "MaxPool") {
  QString text = R"((float[1,1,6,6] @x) => (@y)
    <float[2,1,1,1] @w = {0.5, -1.5}, float[2,1,1,1] @v = {2.0, 1.0}> {
    @left = Conv(@x, @w) @right = Conv(@x, @v) @relu = Relu(@left) @sum = Add(@relu, @right)
    @pool = POOL<kernel_shape=[2,2]>(@sum) @y = Neg(@pool) })";
  return text.replace('@', prefix.c_str()).replace("POOL", pool.c_str()).toStdString();
}

}  // namespace

class DiagnosisTest : public QObject {
  Q_OBJECT

 private slots:
  void generatedSizesFitATableOfPositions() {
    const auto lookup = [](const std::string& table) {
      return runOfText("(float[1,n] x) => (y) <" + table + R"(, int64 zero = {0}, int64 one = {1}> {
        s = Shape(x) n = Gather(s, one) i = Range(zero, n, one) p = Gather(table, i) y = Add(x, p) })");
    };
    const RunSpec run = lookup("float[5] table = {1.0, 2.0, 3.0, 4.0, 5.0}");
    const ComparisonRequest request{run, run};
    const Comparison comparison = compareRuns(request);
    QCOMPARE(comparison.assumedDims.at("n"), 5);
    QCOMPARE(captureTensor(narrowed(request, comparison), "y").a.shape(), (Shape{1, 5}));
  }

  void localErrorIsApartFromInheritedError() {
    const Comparison comparison = compareRuns(againstImport(miscompiled()));
    QCOMPARE(firstOf(comparison).name, "wrong");
    QVERIFY(named(comparison, "wrong").fault);
    for (const std::string name : {"t", "a5", "y"}) {
      QVERIFY(!named(comparison, name).ok);
      QCOMPARE_LT(named(comparison, name).local->maxAbs, 0x1p-22);  // a rounding of f32
    }
    QCOMPARE(comparison.tensors[rankByError(comparison).at(0)].name, "wrong");
  }

  void localErrorIsEachLayersShareOfADrift() {
    const Comparison comparison = compareRuns(drifting());
    QCOMPARE_LT(std::abs(named(comparison, "y").relativeError - (std::pow(1.005, 4) - 1)), 1e-6);
    for (const TensorComparison& tensor : comparison.tensors) {
      QCOMPARE_LT(std::abs(tensor.local->relativeError - 0.005), 1e-6);
    }
    QCOMPARE(comparison.verdict, Verdict::Imprecise);
  }

  void localErrorReachesIntoFusedKernelsAndBranches() {
    const auto model = [](const std::string& activation) {
      const TimelinePtr timeline =
          modelOfText("(float[40] x, bool c) => (z) <int64 zero = {0}> { a = " + activation + R"((x)
        r = CumSum(a, zero) s = Sigmoid(r) y = Mul(r, s)
        z = If(c) <then_branch = g1 () => (p) { p = Neg(y) }, else_branch = g2 () => (q) { q = Exp(y) }> })");
      return RunSpec{timeline, timeline->findStage("fuse")};
    };
    const Comparison comparison = compareRuns(thorough(model("Abs"), model("Relu")));
    QCOMPARE(comparison.fusedAway, Names{"s"});
    for (const std::string name : {"y", "z"}) {
      QVERIFY(!named(comparison, name).ok);
      QVERIFY(named(comparison, name).local && !named(comparison, name).fault);
    }
  }

  void bisectionFindsTheOneWrongRewrite() {
    const TimelinePtr timeline = miscompiled();
    const RunSpec last{timeline, timeline->lastGraphStage()};
    for (const ComparisonRequest& request :
         {againstImport(timeline), thorough(last, {timeline, 0, engineNamed("ort")}),
          thorough({timeline, 0}, last)}) {
      const Bisection bisection = bisect(request, compareRuns(request));
      QCOMPARE(bisection.pass(), "drop-abs");
      QCOMPARE(bisection.rule, "abs-as-relu");
      QCOMPARE(bisection.matched, Names{"Abs 'wrong'"});
      QCOMPARE(bisection.tensor.name, "wrong");
      QCOMPARE(bisection.tensor.op, "Relu");
    }
  }

  void bisectionBlamesNoPassForAFaultInTheFile() {
    const auto request =
        thorough(runOf(openCase("pad_maxpool_miscompiled")), runOf(openCase("pad_maxpool")));
    const Bisection bisection = bisect(request, compareRuns(request));
    QCOMPARE(bisection.pass(), "import");
    QVERIFY(!bisection.rewrite);
  }

  void ourPassesKeepAZeroPadBeforeMaxPool() {
    QCOMPARE(firstMismatch(compareRuns(againstImport(openCase("pad_maxpool")))), "");
  }

  void floatScalesResizeAsOnnxRuntimeDoes() {
    const Comparison comparison = compareRuns(againstOrt(openCase("resize_float_scales"), ""));
    QCOMPARE(firstMismatch(comparison), "");
    QCOMPARE(named(comparison, "mid").shape.back(), 35);
    QCOMPARE(named(comparison, "y").shape.back(), 69);
  }

  void aReproducerIsOneNodeThatFailsAgain() {
    const ComparisonRequest request = againstImport(miscompiled());
    const Reproducer reproducer = makeReproducer(request, compareRuns(request));
    QCOMPARE(reproducer.ops, 1);
    const QTemporaryDir scratch;
    const std::string folder = scratch.filePath("case").toStdString();
    writeReproducer(reproducer, folder);

    const auto replay = [&](const std::string& model) {
      ComparisonRequest again{.a = {openTimeline({folder + model}, {}), 0, engineNamed("ort")}};
      useSavedTensors(again, folder + "/test_data_set_0");
      return firstMismatch(compareRuns(again));
    };
    QVERIFY(replay("/model.onnx").startsWith("Relu 'wrong'"));
    QCOMPARE(replay("/reference.onnx"), "");
    QVERIFY(errorOf([&] { writeReproducer(reproducer, folder); }).contains("new or empty folder"));
  }

  void aReproducerGrowsUntilItFails() {
    const ComparisonRequest request = drifting();
    const Comparison comparison = compareRuns(request);
    // One factor of 1.005 passes, so all before the first tensor beyond tolerance are needed.
    const auto beyond =
        std::ranges::find(comparison.tensors, false, &TensorComparison::isWithinTolerance);
    QVERIFY(beyond != comparison.tensors.begin());
    QCOMPARE(makeReproducer(request, comparison).ops, beyond - comparison.tensors.begin() + 1);
  }

  void renamedLayersPairByStructure() {
    const Comparison comparison =
        compareRuns(thorough(runOfText(network("a_", "AveragePool")), runOfText(network("b_"))));
    for (const std::string name : {"left", "right", "relu", "sum"}) {
      QCOMPARE(named(comparison, "a_" + name).referenceName, "b_" + name);
      QCOMPARE(named(comparison, "a_" + name).pairedBy, PairedBy::Structure);
      QVERIFY(named(comparison, "a_" + name).ok);
    }
    QCOMPARE(firstOf(comparison).name, "a_y");
    QCOMPARE(comparison.unpaired, (Names{"a_pool", "b_pool"}));
  }

  void aQuantiserThatStandsInForAReluPairsWithIt() {
    const RunSpec plain = runOfText("(float[256] x) => (y) { n = Neg(x) r = Relu(n) y = Sqrt(r) }");
    for (const std::string name : {"r", "renamed"}) {
      const RunSpec quantised =
          runOfText(cat("(float[256] x) => (y) <float s = {0.02}, uint8 z = {0}> { ", name,
                        " = Neg(x) q = QuantizeLinear(", name,
                        ", s, z) d = DequantizeLinear(q, s, z) y = Sqrt(d) }"));
      const TensorComparison relu = named(compareRuns(thorough(plain, quantised)), "r");
      QCOMPARE(relu.referenceName, "d");
      QCOMPARE_GT(relu.maxAbs, 0);
      QCOMPARE_LE(relu.maxAbs, 0.01 + 1e-6);
    }
  }

  void keywordSpotterPairsWithItsInt8Forms() {
    REQUIRE_CORPUS();
    const auto open = [](const std::string& form, bool asImported) {
      const TimelinePtr timeline =
          openTimeline({corpusPath("models/micro_kws_" + form + ".onnx")}, {});
      return asImported ? RunSpec{timeline, 0} : runOf(timeline);
    };
    for (const auto& [form, asImported] : {std::pair{std::string("qdq"), true},
                                           {"qdq", false},
                                           {"qoperator", true},
                                           {"qoperator", false}}) {
      ComparisonRequest request = thorough(open("fp32", asImported), open(form, asImported));
      request.trials = {Trial::Mixed};
      const Comparison comparison = compareRuns(request);
      // Of 21 ops, three Conv and two Add have their Relu folded into a quantiser. Our passes then
      // make one Gemm of each of the three MatMul and its Add.
      QCOMPARE(comparison.tensors.size(), asImported ? 16 : 13);
      QCOMPARE(std::ranges::count(comparison.tensors, "Relu", &TensorComparison::op), 5);
      for (const TensorComparison& tensor : comparison.tensors) {
        // ONNX Runtime's own QLinearSoftmax gives only zeros for this model.
        if (form == "qoperator" && tensor.op == "Softmax") continue;
        QVERIFY2(tensor.local.value().relativeError < 0.1, tensor.name.c_str());
      }
      const std::vector<size_t> ranking = rankByError(comparison);
      QCOMPARE_GE(ranking.size() + 1, comparison.tensors.size());
      QVERIFY(std::ranges::is_sorted(ranking, std::greater(), [&](size_t i) {
        return comparison.tensors[i].local->relativeError;
      }));
    }
  }

  void layersPairWithTheirNhwcTwins() {
    const TimelinePtr timeline = openTimeline({sourcePath("samples/classifier.onnx")}, {});
    const Comparison plain = compareRuns({runOf(timeline), {timeline, 0}});
    const TimelinePtr turned = timeline->withOptions({.channelsLast = true});
    const Comparison comparison = compareRuns(againstImport(turned));
    QCOMPARE(firstMismatch(comparison), "");
    QCOMPARE(comparison.tensors.size(), plain.tensors.size());
    const TensorComparison& conv = *std::ranges::find(plain.tensors, "Conv", &TensorComparison::op);
    QCOMPARE(named(comparison, conv.name).pairedBy, PairedBy::Lineage);
    QCOMPARE(named(comparison, conv.name).shape, conv.shape);
    for (const TensorComparison& tensor : comparison.tensors)
      QVERIFY(tensor.local && !tensor.fault);
  }

  void theVarianceOverflowIsFoundAndCured() {
    const ComparisonRequest request =
        againstImport(openCase("fp16_variance_overflow", {.precision = DType::F16}));
    const Comparison comparison = compareRuns(request);
    const NonFinite found = firstNonFinite(comparison).value();
    QCOMPARE(comparison.tensors[found.tensor].name, "square");
    QCOMPARE(comparison.tensors[found.tensor].op, "Pow");
    QCOMPARE(found.kind, NonFinite::Kind::Overflow);

    const PrecisionFix fix = findPrecisionFix(request, comparison).value();
    QCOMPARE(fix.nodes, (Names{"square", "variance", "deviation"}));
    QVERIFY(fix.isFinite && fix.isVerified);
    const auto overflowsKeeping = [](const std::set<std::string>& kept) {
      const TimelinePtr timeline =
          openCase("fp16_variance_overflow", {.precision = DType::F16, .keptInF32 = kept});
      return compareRuns(againstImport(timeline)).firstDivergence.has_value();
    };
    QVERIFY(!overflowsKeeping({"square", "variance", "deviation"}));
    QVERIFY(overflowsKeeping({"square", "variance"}));
    QVERIFY(overflowsKeeping({"square", "deviation"}));
    QVERIFY(overflowsKeeping({"variance", "deviation"}));

    const Bisection bisection = bisect(request, comparison);
    QCOMPARE(bisection.pass(), "mixed-precision");
    QCOMPARE(bisection.matched, Names{"Pow 'square'"});
    const Reproducer reproducer = makeReproducer(request, comparison);
    QCOMPARE(reproducer.expected.tensor.dtype(), DType::F32);
    QCOMPARE_GT(std::ranges::max(reproducer.expected.tensor.toDoubles()), kLargestHalf);
  }

  void whatStopsAnOverflowIsApartFromTheWholeCure() {
    // The square is beyond 65504. In f16, 1000 + t is a multiple of 0.5.
    const TimelinePtr timeline = modelOfText(R"((float[16] x) => (y, z) <float k = {1000.0}> {
      t = Tanh(x) far = Add(t, k) z = Sub(far, k)
      large = Mul(t, k) square = Mul(large, large) y = Sqrt(square) })");
    const ComparisonRequest request =
        againstImport(timeline->withOptions({.precision = DType::F16}));
    const PrecisionFix fix = findPrecisionFix(request, compareRuns(request)).value();
    QCOMPARE(fix.nodes, (Names{"far", "z", "square", "y"}));
    QVERIFY(fix.isVerified && fix.ofOverflow);
    QCOMPARE(fix.ofOverflow->nodes, (Names{"square", "y"}));
  }

  void aNanFromAnUnderflowIsCuredUpstream() {
    // In f16, e^-20 is 0, and 0 / 0 is NaN.
    const TimelinePtr timeline = modelOfText(R"((float[16] x) => (y) <float k = {20.0}> {
      t = Tanh(x) s = Sub(t, k) e = Exp(s) r = Div(e, e) y = Neg(r) })");
    const ComparisonRequest request =
        againstImport(timeline->withOptions({.precision = DType::F16}));
    const PrecisionFix fix = findPrecisionFix(request, compareRuns(request)).value();
    QCOMPARE(fix.nodes, (Names{"e", "r"}));
  }

  void theFirstNanOfBothRunsIsNamed() {
    const RunSpec run = runOfText("(float[64] x) => (y) { e = Tanh(x) r = Sqrt(e) y = Neg(r) }");
    const Comparison comparison = compareRuns({run, run});
    const NonFinite found = firstNonFinite(comparison).value();
    QCOMPARE(comparison.tensors[found.tensor].name, "r");
    QCOMPARE(found.side, NonFinite::Side::Both);
  }

  void aReportHoldsItsPicturesAndNoMarkupFromTheFile() {
    const auto model = [](const std::string& op) {
      return runOfText(R"((float[1,2,4,4] x) => (y) { "<script>'a'&" = )" + op +
                       R"((x) y = Neg("<script>'a'&") })");
    };
    Diagnosis diagnosis{thorough(model("Abs"), model("Relu"))};
    diagnosis.comparison = compareRuns(diagnosis.request);
    const QString html = QString::fromStdString(htmlReport(diagnosis));
    QVERIFY(html.contains("is at fault"));
    QVERIFY(html.contains("&#60;script&#62;&#39;a&#39;&#38;"));
    QVERIFY(!html.contains("<script"));
    QCOMPARE(html.count("src="), 6);  // A, B and the difference, each with its bar
    QCOMPARE(html.count("src=\"data:image/png;base64,iVBORw0KGgo"), 6);
    QVERIFY(!html.contains("://"));
  }
};

QTEST_GUILESS_MAIN(DiagnosisTest)
#include "diagnosis_test.moc"
