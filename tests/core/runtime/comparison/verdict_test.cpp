#include <QTest>

#include <algorithm>
#include <cmath>

#include "core/runtime/diagnosis/sentences.h"
#include "core/support/text.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

Comparison compareTexts(const std::string& model, const std::string& reference, int opset = 21) {
  return compareRuns(thorough(writtenAs(model, opset), writtenAs(reference, opset)));
}

/// The one node that a mismatch blames; else the verdict.
std::string blamed(const Comparison& comparison) {
  const auto culprit = culpritOf(comparison);
  if (comparison.verdict != Verdict::Mismatch || !culprit) return cat(nameOf(comparison.verdict));
  return culprit->isLocated ? culprit->node.name : "several";
}

bool leavesUnchecked(const Comparison& comparison, const std::string& words) {
  return join(comparison.unchecked, " ").find(words) != std::string::npos;
}

/// "0.841471, 0.909297": `count` numbers between -1 and 1.
std::string sines(int count, double factor = 1) {
  std::vector<std::string> numbers;
  for (int i = 1; i <= count; ++i) numbers.push_back(fixed(factor * std::sin(i), 6));
  return join(numbers, ", ");
}

}  // namespace

/// Kinds of model that a verdict must be right about. The files of such kinds that people have met
/// are in `verdict_cases_test`.
class VerdictTest : public QObject {
  Q_OBJECT

 private slots:
  void aLaterTrialFindsWhatTheFirstHides() {
    // They differ only if all 64 elements are negative.
    ComparisonRequest request =
        thorough(runOfText("(float[64] x) => (y) { m = ReduceMax(x) y = Relu(m) }"),
                 runOfText("(float[64] x) => (y) { m = ReduceMax(x) y = Abs(m) }"));
    const Comparison comparison = compareRuns(request);
    QCOMPARE(blamed(comparison), "y");
    QCOMPARE(comparison.trial, Trial::Negative);
    QCOMPARE(captureTensor(narrowed(request, comparison), "y").a.at(0), 0);
    request.trials = {Trial::Mixed, Trial::Positive, Trial::Zero};
    QCOMPARE(firstMismatch(compareRuns(request)), "");
  }

  void aTrialReachesTheBoundOfAClip() {
    const auto clipped = [](const std::string& top) {
      return "(float[64] x) => (y) <float low = {0.0}, float top = {" + top +
             "}> { y = Clip(x, low, top) }";
    };
    QCOMPARE(blamed(compareTexts(clipped("60.0"), clipped("50.0"))), "y");
  }

  void whatNoTrialReachesIsListed() {
    const std::string model = R"((float[64] x) => (y, z) <float low = {0.0}, float top = {6.0}> {
      t = Tanh(x) y = Clip(t, low, top) m = ReduceMax<keepdims=0>(t) c = Greater(m, top)
      [gate] z = If(c) <then_branch = a () => (p) { p = Neg(x) },
                        else_branch = b () => (q) { q = Abs(x) }> })";
    const Comparison comparison = compareTexts(model, model);
    QCOMPARE(comparison.verdict, Verdict::Match);
    QVERIFY(leavesUnchecked(comparison, "the upper bound of Clip 'y'"));
    QVERIFY(leavesUnchecked(comparison, "the then_branch of If 'gate'"));
    QVERIFY(!leavesUnchecked(comparison, "lower bound") && !leavesUnchecked(comparison, "else"));
  }

  void nanOnBothSidesOfOneTrialIsListed() {
    const std::string model = "(float[8] x) => (y) { y = Div(x, x) }";
    const Comparison comparison = compareTexts(model, model);
    QCOMPARE(comparison.verdict, Verdict::Match);
    QVERIFY(leavesUnchecked(comparison, "In the zero trial, Div 'y' gives NaN on both sides"));
  }

  void aNearTieIsNoFaultButHidesNone() {
    const auto model = [](const std::string& scores, const std::string& last) {
      return "(float[2] x) => (y) <float[2] k = {" + scores +
             R"(}, float[2] table = {-3.0, -5.0}> {
        z = Sub(x, x) s = Add(z, k) i = ArgMax(s) g = Gather(table, i) y = )" +
             last + "(g) }";
    };
    const std::string reference = model("1.0, 1.0000002", "Neg");
    const Comparison tied = compareTexts(model("1.0000002, 1.0", "Neg"), reference);
    QCOMPARE(tied.verdict, Verdict::Imprecise);
    QCOMPARE(named(tied, "y").maxAbs, 2);
    QCOMPARE(tied.tensors[tied.amplification.value().amplifier].name, "i");
    QCOMPARE(blamed(compareTexts(model("1.0000002, 1.0", "Relu"), reference)), "y");
    QCOMPARE(blamed(compareTexts(model("1.1, 1.0", "Neg"), reference)), "s");
  }

  void cancellationAmplifiesRoundingButAWrongConstantIsAFault() {
    // 1 - 0.9999999 is two roundings of 1, and 1 - 0.9999998 is three.
    const auto model = [](const std::string& nearlyOne, const std::string& last) {
      return "(float[1] x) => (y) <float one = {1.0}, float[1] k = {" + nearlyOne +
             "}> { z = Sub(x, x) p = Add(z, k) q = Sub(one, p) r = Div(p, q) y = " + last + "(r) }";
    };
    const std::string reference = model("0.9999999", "Neg");
    const Comparison rounded = compareTexts(model("0.9999998", "Neg"), reference);
    QCOMPARE(rounded.verdict, Verdict::Imprecise);
    const Amplification& way = rounded.amplification.value();
    QCOMPARE(rounded.tensors[way.source].name, "p");
    QCOMPARE(rounded.tensors[way.amplifier].name, "q");
    QCOMPARE_LT(std::abs(way.gain / 0x1p23 - 1), 1e-3);  // p / (1 - p)
    QCOMPARE(blamed(compareTexts(model("0.9999998", "Abs"), reference)), "y");
    QCOMPARE(blamed(compareTexts(model("0.99999", "Neg"), reference)), "p");
  }

  void bothSidesGetTheSameDraws() {
    const auto model = [](const std::string& attributes, const std::string& last = "Neg") {
      return "(float[40] x) => (y) { r = RandomNormalLike" + attributes +
             "(x) s = Add(x, r) y = " + last + "(s) }";
    };
    const Comparison drawn = compareTexts(model(""), model(""));
    QCOMPARE(firstMismatch(drawn), "");
    QCOMPARE(named(drawn, "y").maxAbs, 0);
    QCOMPARE(blamed(compareTexts(model("<scale=1.01>"), model(""))), "r");
    QCOMPARE(blamed(compareTexts(model("<mean=0.01>"), model(""))), "r");
    QCOMPARE(blamed(compareTexts(model("", "Abs"), model(""))), "y");
    QCOMPARE(firstMismatch(compareRuns(againstOrt(modelOfText(model("")), "import"))), "");
  }

  void aFaultInAScanHasItsNodeAndItsIteration() {
    // The sum passes 3.5 in its fourth step.
    const auto model = [](const std::string& top) {
      return "(float[6,2] x) => (last, all) <float top = {" + top +
             R"(}, float one = {1.0}, float[2] start = {0.0, 0.0}> {
        [walk] last, all = Scan<num_scan_inputs=1, body = b (float[2] v, float[2] row) => (w, e) {
          sum = Add(v, one) w = Min(sum, top) e = Mul(w, row) }>(start, x) })";
    };
    const ComparisonRequest request = thorough(writtenAs(model("3.5")), writtenAs(model("9.0")));
    const Comparison comparison = compareRuns(request);
    QCOMPARE(blamed(comparison), "w");
    const TensorComparison& first = firstOf(comparison);
    QCOMPARE(describe(first.place), "iteration 3 of Scan 'walk'");
    QCOMPARE(first.iterations.size(), 6);
    QCOMPARE(first.iterations[2], 0);
    QCOMPARE(first.iterations[3], 0.5 / 4);
    QCOMPARE(std::ranges::count_if(comparison.tensors, [](auto& t) { return t.fault.has_value(); }),
             1);
    const TensorPair pair = captureTensor(narrowed(request, comparison), "w", first.place);
    QCOMPARE(pair.a.at(0), 3.5);
    QCOMPARE(pair.b.at(0), 4);
  }

  void aBodyInFewerBitsIsNoFault() {
    // Our passes drop the Identity, so that the two bodies compute different results of the Loop.
    const TimelinePtr timeline = modelOfText(R"((float[8] x) => (y) <int64 n = {5}, bool go = {1}> {
      y = Loop<body = b (int64 i, bool c, float[8] v) => (bool more, float[8] w) {
        more = Identity(c) t = Tanh(v) w = Add(t, x) }>(n, go, x) })");
    const Comparison comparison =
        compareRuns(thorough(runOf(timeline->withOptions({.precision = DType::F16})), {timeline}));
    QCOMPARE(firstMismatch(comparison), "");
    QCOMPARE(named(comparison, "t").iterations.size(), 5);
    QCOMPARE_GT(named(comparison, "t").relativeError, 1e-5);
  }

  void anOpAfterAnUnknownOneIsJudgedInItsOwnType() {
    const auto model = [](const std::string& first) {
      return "(float[8,16] x) => (y) <float[16,16] w = {" + sines(256) + "}> { " + first +
             " y = MatMul(g, w) }";
    };
    const std::string fused = model("g = com.microsoft.TransposeMatMul<alpha=0.3>(x, w)");
    const std::string plain =
        model("k = Constant<value_float=0.3>() s = Mul(x, k) g = MatMul(s, w)");
    QCOMPARE(firstMismatch(compareTexts(fused, plain)), "");
  }

  void aTinyNumberBeforeAQuantiserIsNoFault() {
    const std::string head =
        "(float[64] x) => (y) <float k = {1e-14}, float s = {0.3}, int8 z = {-127}> {";
    const Comparison comparison = compareTexts(
        head + "m = Mul(x, k) q = QuantizeLinear(m, s, z) y = DequantizeLinear(q, s, z) }",
        head + "y = Mul(x, k) }");
    QCOMPARE(comparison.verdict, Verdict::Imprecise);
  }

  void everyNodeOfALongModelHasItsLocalError() {
    std::string graph = "(float[16] t0) => (t400) {";
    for (int i = 0; i < 400; ++i) graph += cat(" t", i + 1, " = Cos(t", i, ')');
    const TimelinePtr timeline = modelOfText(graph + " }");
    const Comparison comparison = compareRuns(
        {.a = runOf(timeline->withOptions({.precision = DType::F16})), .b = {timeline}});
    QCOMPARE(comparison.tensors.size(), 400);
    for (const TensorComparison& tensor : comparison.tensors) {
      QCOMPARE_GT(tensor.local.value().relativeError, 0);
      QCOMPARE_LT(tensor.local->relativeError, 0x1p-10);  // two roundings of f16
    }
  }

  void aLowBitTypeIsNoFaultButHidesNone_data() {
    QTest::addColumn<QString>("quantiser");
    QTest::addColumn<QString>("attributes");
    QTest::addColumn<QString>("scale");
    QTest::newRow("int8") << "output_dtype=3" << "axis=1" << "float s = {0.008}";
    QTest::newRow("fp8") << "output_dtype=17" << "axis=1" << "float s = {0.01}";
    QTest::newRow("int4 by column") << "output_dtype=22" << "axis=1"
                                    << "float[4] s = {0.15, 0.16, 0.17, 0.18}";
    QTest::newRow("int4 by block")
        << "output_dtype=22" << "axis=0, block_size=8"
        << "float[2,4] s = {0.15, 0.16, 0.17, 0.18, 0.19, 0.2, 0.21, 0.22}";
  }

  void aLowBitTypeIsNoFaultButHidesNone() {
    QFETCH(QString, quantiser);
    QFETCH(QString, attributes);
    QFETCH(QString, scale);
    const auto quantised = [&](double gain, const std::string& last) {
      return QString(
                 "(float[8,16] x) => (y) <float[16,4] w = {%1}, %2> {"
                 " q = QuantizeLinear<%3, %4>(w, s) d = DequantizeLinear<%4>(q, s)"
                 " m = MatMul(x, d) y = %5(m) }")
          .arg(sines(64, gain).c_str(), scale, quantiser, attributes, last.c_str())
          .toStdString();
    };
    const std::string plain = "(float[8,16] x) => (y) <float[16,4] w = {" + sines(64) +
                              "}> { m = MatMul(x, w) y = Neg(m) }";
    const Comparison healthy = compareTexts(quantised(1, "Neg"), plain);
    QVERIFY2(healthy.verdict <= Verdict::Imprecise, qPrintable(firstMismatch(healthy)));
    QCOMPARE_GT(named(healthy, "m").local.value().relativeError, 1e-3);
    QCOMPARE(healthy.constants.size(), 1);
    QVERIFY(healthy.constants[0].isRounding);
    QCOMPARE(blamed(compareTexts(quantised(0.7, "Neg"), plain)), "m");
    QCOMPARE(blamed(compareTexts(quantised(1, "Identity"), plain)), "y");
  }

  void aFoldedNormalisationMayKeepItsLayersName() {
    const std::string plain =
        R"((float[1,1,4,4] x) => (y) <float[1,1,1,1] w = {0.5}, float[1] g = {6.0},
      float[1] z = {0.0}, float[1] v = {4.0}> { c = Conv(x, w)
      n = BatchNormalization<epsilon=0.0>(c, g, z, z, v) y = Relu(n) })";
    const auto folded = [](const std::string& weight) {
      return "(float[1,1,4,4] x) => (y) <float[1,1,1,1] w = {" + weight +
             "}> { c = Conv(x, w) y = Relu(c) }";
    };
    QCOMPARE(firstMismatch(compareTexts(folded("1.5"), plain)), "");  // 0.5 * 6 / √4
    QCOMPARE(blamed(compareTexts(folded("1.51"), plain)), "c");
  }

  void namesThatEachExportCountsForItselfDoNotPair() {
    // Both are 6x². Only "/Mul_output_0" and "/Add_output_0" are in both, for other things.
    const std::string head = "(float[8] x) => (y) <float two = {2.0}, float three = {3.0}> {";
    const auto model = [&](const std::string& last) {
      return head + R"("/Mul_output_0" = Mul(x, two) "/Add_output_0" = Add("/Mul_output_0", x)
        "/Mul_1_output_0" = Mul("/Add_output_0", x) y = Mul("/Mul_1_output_0", )" +
             last + ") }";
    };
    const std::string reference = head + R"("/Mul_output_0" = Mul(x, x)
        "/Add_output_0" = Add("/Mul_output_0", "/Mul_output_0") y = Mul("/Add_output_0", three) })";
    QCOMPARE(firstMismatch(compareTexts(model("two"), reference)), "");
    QCOMPARE(compareTexts(model("three"), reference).verdict, Verdict::Mismatch);
  }

  void aNarrowRangeIsNoFaultButIsNamed() {
    const Comparison comparison = compareTexts(
        R"((float[64] x) => (y) <float s = {0.002}, int8 z = {0}> {
          t = Tanh(x) q = QuantizeLinear(t, s, z) y = DequantizeLinear(q, s, z) })",
        "(float[64] x) => (y) { y = Tanh(x) }");
    QCOMPARE(comparison.verdict, Verdict::Imprecise);
    QCOMPARE_LT(std::abs(named(comparison, "y").clipsAt.value() - 128 * 0.002), 1e-6);
  }

  void aWeightThatDiffersIsListed() {
    const auto model = [](double gain) {
      return "(float[8,16] x) => (y) <float[16,4] w = {" + sines(64, gain) +
             "}> { y = MatMul(x, w) }";
    };
    const Comparison comparison = compareTexts(model(1.01), model(1));
    QCOMPARE(blamed(comparison), "y");
    const ConstantDifference& constant = comparison.constants.at(0);
    QCOMPARE(constant.operand, 1);
    QCOMPARE_LT(std::abs(constant.relativeError - 0.01), 1e-5);
    QVERIFY(!constant.isRounding);
  }

  void tensorsOfOneNameInTwoLayoutsAreNoFault() {
    // All sides are equal, so that a shape does not give the layout away.
    const auto turned = [](const std::string& activation) {
      return "(float[1,4,4,4] x) => (y) { t = Transpose<perm=[0,2,3,1]>(x) r = " + activation +
             "(t) s = Sigmoid(r) y = Transpose<perm=[0,3,1,2]>(s) }";
    };
    const std::string plain =
        "(float[1,4,4,4] x) => (y) { r = Relu(x) s = Sigmoid(r) y = Identity(s) }";
    QCOMPARE(firstMismatch(compareTexts(turned("Relu"), plain)), "");
    QCOMPARE(compareTexts(turned("Abs"), plain).verdict, Verdict::Mismatch);
  }

  void thePlainCheckOfTheEnginesCanFail() {
    const auto scaled = [](const std::string& gain) {
      return writtenAs("(float[64] x) => (y) <float k = {" + gain + "}> { y = Mul(x, k) }");
    };
    QCOMPARE(plainDifference({scaled("1.0"), scaled("1.0")}), "");
    QVERIFY(plainDifference({scaled("1.001"), scaled("1.0")}).startsWith("y is off by 0.001"));
  }
};

QTEST_GUILESS_MAIN(VerdictTest)
#include "verdict_test.moc"
