#include <QTest>

#include <cmath>

#include "core/runtime/comparison/difference.h"
#include "core/runtime/picture/colours.h"
#include "core/session/open.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// Element `i` is `change(i, sin(i + 1))`.
Tensor wave(const Shape& shape, const std::function<double(int64_t, double)>& change) {
  std::vector<double> values(elementCount(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = change(i, std::sin(i + 1));
  return Tensor::fromDoubles(DType::F32, shape, values);
}

Tensor scaledWave(double factor) {
  return wave({1, 4, 8, 8}, [&](int64_t, double x) { return x * factor; });
}

Tensor waveWith(int64_t index, double value) {
  return wave({1, 4, 8, 8}, [&](int64_t i, double x) { return i == index ? value : x; });
}

TensorComparison asSingles(const Tensor& actual, const Tensor& reference) {
  return compareTensors(actual, reference, toleranceFor(Precision::Single));
}

RunSpec runOfCase(const std::string& name) {
  return runOf(openTimeline({sourcePath("tests/fixtures/cases/" + name + ".onnx")}, {}));
}

}  // namespace

class ComparisonTest : public QObject {
  Q_OBJECT

 private slots:
  void theMeasuresAreTheUsualOnes() {
    const auto matrix = [](const Shape& values) {
      return Tensor::fromInts(DType::F32, {1, 2}, values);
    };
    const TensorComparison result = asSingles(matrix({4, 3}), matrix({3, 4}));
    QCOMPARE(result.maxAbs, 1.0);
    QCOMPARE(result.cosine, 24.0 / 25);
    QCOMPARE(result.relativeError, std::sqrt(2.0) / 5);
    QCOMPARE(result.maxRelative, 1.0 / 3);
    QCOMPARE(result.sqnr(), 10 * std::log10(25.0 / 2));
    QCOMPARE(result.worstChannel, 0);  // 1 in 3, against 1 in 4
  }

  void eachChannelHasItsOwnMeasures() {
    const Tensor actual = wave({1, 4, 8, 8}, [](int64_t i, double x) {
      if (i >= 192) return i % 2 == 0 ? x : i == 193 ? NAN : INFINITY;
      return i >= 128 ? -x : i >= 64 ? 1.5 * x : x;
    });
    const std::vector<ErrorMeasures> channels = measureChannels(actual, scaledWave(1), 1);
    QCOMPARE(channels[0].sqnr(), INFINITY);
    QCOMPARE(static_cast<float>(channels[1].maxRelative), 0.5F);
    QCOMPARE(static_cast<float>(channels[1].sqnr()), 20 * std::log10(2.0F));
    QCOMPARE(channels[2].cosine, -1.0);
    QCOMPARE(channels[3].nans, 1);
    QCOMPARE(channels[3].infinities, 31);
    QCOMPARE(channels[3].referenceNans, 0);
  }

  void anyTwoAxesMakeAPlane() {
    using Values = std::vector<double>;
    const Tensor tensor = wave({1, 2, 2, 3}, [](int64_t i, double) { return i; });
    QCOMPARE(Slicing::usualFor(tensor.shape()), (Slicing{2, 3, {0, 0, 0, 0}}));
    QCOMPARE(planeOf(tensor, {2, 3, {0, 1, 0, 0}}).values, (Values{6, 7, 8, 9, 10, 11}));
    QCOMPARE(planeOf(tensor, {3, 1, {0, 0, 1, 0}}).values, (Values{3, 9, 4, 10, 5, 11}));
    QCOMPARE(planeOf(Tensor::scalar(DType::I64, 5), {}).values, Values{5});
    QVERIFY(planeOf(Tensor(DType::F32, {2, 0}), Slicing::usualFor({2, 0})).isEmpty());
    QCOMPARE(slicingAtWorst(waveWith(130, 9), scaledWave(1), {}).index, (Shape{0, 2, 0, 2}));
  }

  void oneWrongElementSurvivesShrinking() {
    Plane plane{100, 100, std::vector<double>(10'000)};
    plane.values[57 * 100 + 33] = -2;
    plane.values[0] = NAN;
    plane.values[99] = -INFINITY;
    const auto scale = ColourScale::spanning(plane.values, {}, ColourMap::Diverging);
    QCOMPARE(scale.high, 2);
    const Image image = imageOf(plane, scale, 10, 10);
    QCOMPARE(image.pixels[53], scale.colourAt(0));
    QCOMPARE(image.pixels[54], scale.colourAt(0.5));
    QCOMPARE(image.pixels[0], kNanColour);
    QCOMPARE(image.pixels[9], kInfinityColour);
  }

  void toleranceFollowsTheScale() {
    for (const double scale : {1e-20, 1.0, 1e20}) {
      QVERIFY(asSingles(scaledWave(scale * (1 + 1e-6)), scaledWave(scale)).isWithinTolerance);
      QVERIFY(!asSingles(scaledWave(scale * (1 + 1e-3)), scaledWave(scale)).isWithinTolerance);
      QVERIFY(!asSingles(scaledWave(0), scaledWave(scale)).isWithinTolerance);
      QVERIFY(!asSingles(scaledWave(scale), scaledWave(0)).isWithinTolerance);
    }
  }

  void oneWrongElementIsEnough() {
    const TensorComparison result = asSingles(waveWith(130, 0.51), waveWith(130, 0.5));
    QCOMPARE(result.note, "1 of 256 elements differ");
    QCOMPARE(result.worstChannel, 2);
  }

  void aSmallFeatureOnTheLastAxisIsChecked() {
    const auto detections = [](double scores) {
      return wave({1, 50, 5},
                  [&](int64_t i, double x) { return i % 5 == 4 ? scores * x : 3000 * x; });
    };
    QCOMPARE(asSingles(detections(0), detections(1)).note,
             "on the last axis, channel 4 is all zero");
  }

  void nanMatchesOnlyNan() {
    QVERIFY(!asSingles(waveWith(3, NAN), waveWith(3, 0)).isWithinTolerance);
    QVERIFY(!asSingles(waveWith(3, 0), waveWith(3, NAN)).isWithinTolerance);
    QVERIFY(!asSingles(waveWith(3, INFINITY), waveWith(3, -INFINITY)).isWithinTolerance);
    const TensorComparison both = asSingles(waveWith(3, NAN), waveWith(3, NAN));
    QVERIFY(both.isWithinTolerance);
    QCOMPARE(both.note, "1 of 256 elements are NaN or infinite on both sides");
  }

  void indicesMustBeEqual() {
    const Tolerance loose = toleranceFor(Precision::Quantised);
    QVERIFY(!compareTensors(Tensor::ofInts({5000, 1}), Tensor::ofInts({5001, 1}), loose)
                 .isWithinTolerance);
    const int64_t large = int64_t{1} << 60;
    QVERIFY(!compareTensors(Tensor::ofInts({large}), Tensor::ofInts({large + 1}), loose)
                 .isWithinTolerance);
  }

  void anotherShapeIsAMismatch() {
    const TensorComparison result = asSingles(scaledWave(1), scaledWave(1).reshaped({1, 8, 8, 4}));
    QVERIFY(!result.isWithinTolerance);
    QCOMPARE(result.note, "it is f32[1,4,8,8], and the reference is f32[1,8,8,4]");
  }

  void precisionIsInherited() {
    const TimelinePtr timeline =
        modelOfText("(float[4] x) => (y) { r = Relu(x) h = Cast<to=10>(r) y = Cast<to=1>(h) }");
    const auto precisions = precisionsOf(*stageNamed(timeline, "infer-shapes")->module);
    QCOMPARE(precisions.at("r"), Precision::Single);
    QCOMPARE(precisions.at("y"), Precision::Half);
  }

  void onlyAnotherRuntimeMayRoundTinyProbabilities() {
    const auto shifted = [](const std::string& by) {
      return modelOfText("(float[64] x) => (y) { k = Constant<value_float=" + by +
                         ">() s = Sub(x, k) y = Sigmoid(s) }");
    };
    QCOMPARE(firstMismatch(compareRuns(againstOrt(shifted("19.0"), "import"))), "");
    QCOMPARE(firstOf(compareRuns({runOf(shifted("19.0")), runOf(shifted("19.5"))})).name, "s");
  }

  void aPadFoldedIntoMaxPoolIsFound() {
    const ComparisonRequest request{runOfCase("pad_maxpool_miscompiled"), runOfCase("pad_maxpool")};
    const Comparison comparison = compareRuns(request);
    const TensorComparison& first = firstOf(comparison);
    QCOMPARE(first.name, "y");
    QCOMPARE(first.op, "MaxPool");
    QCOMPARE(comparison.unpaired, std::vector<std::string>{"padded"});

    // They differ only where a border window is all negative, and the padding's zero should win.
    const TensorPair pair = captureTensor(request, "y");
    for (int64_t i = 0; i < pair.a.size(); ++i) {
      QVERIFY(pair.a.at(i) == pair.b.at(i) || (pair.a.at(i) < 0 && pair.b.at(i) == 0));
    }
  }

  void scoresLostToQuantisationAreNamed() {
    const Comparison comparison =
        compareRuns({runOfCase("boxes_scores_int8"), runOfCase("boxes_scores_fp32")});
    QCOMPARE(comparison.verdict, Verdict::Imprecise);
    const TensorComparison& y = firstOf(comparison);
    QCOMPARE(y.name, "y");
    QCOMPARE_GT(y.cosine, 0.9999);
    QCOMPARE(y.badChannels, (Shape{4, 5, 6}));
    QCOMPARE(y.note, "channels 4, 5, 6 are all zero");
  }

  void whatFusionHidesIsListed() {
    const TimelinePtr timeline =
        modelOfText("(float[40] x) => (y) { s = Sigmoid(x) y = Mul(x, s) }");
    const Comparison comparison = compareRuns(againstOrt(timeline, "fuse"));
    QCOMPARE(comparison.fusedAway, std::vector<std::string>{"s"});
    QVERIFY(comparison.unpaired.empty());
  }

  void renamedEndsPairByPosition() {
    const Comparison comparison =
        compareRuns({runOf(modelOfText("(float[40] x) => (y) { y = Relu(x) }")),
                     runOf(modelOfText("(float[40] in) => (out) { out = Abs(in) }"))});
    QVERIFY(firstMismatch(comparison).startsWith("Relu 'y'"));
  }

  void nothingInCommonIsNoMatch() {
    ComparisonRequest request{runOf(modelOfText("(float[4] x) => (y) { y = Relu(x) }"))};
    request.expected = {{"z", Tensor(DType::F32, {4})}};
    QVERIFY(errorOf([&] { compareRuns(request); }).contains("no tensor of the same name"));
  }
};

QTEST_GUILESS_MAIN(ComparisonTest)
#include "comparison_test.moc"
