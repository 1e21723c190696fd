#include <QDir>
#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/ops/indexing.h"
#include "core/platform/files.h"
#include "core/runtime/comparison/saved_reference.h"
#include "core/runtime/diagnosis/sentences.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/runtime/inputs/input_files.h"
#include "core/session/open.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

using Values = std::vector<double>;

std::string fixture(const std::string& name) {
  return sourcePath("tests/fixtures/tensors/" + name);
}

/// All three sides are equal, so that a shape does not give the layout away.
const Shape kCube{1, 4, 4, 4};

Tensor cubeOf(const std::function<double(double)>& function, DType dtype = DType::F32) {
  Values values(elementCount(kCube));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = function(static_cast<float>(std::sin(i + 1)));
  return Tensor::fromDoubles(dtype, kCube, values);
}

Tensor nhwc(const Tensor& tensor) { return transpose(tensor, {0, 2, 3, 1}); }
double same(double x) { return x; }
double negated(double x) { return -x; }
double exponential(double x) { return std::exp(-x); }

std::string bytesOf(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes()), tensor.byteSize()};
}

Tensor imageFor(const std::string& type, const std::string& file,
                const ImageOptions& options = {}) {
  const TimelinePtr model = modelOfText("(" + type + " x) => (y) { y = Identity(x) }");
  return readInputFiles({{.path = file}}, *moduleOf({model}), options).at("x");
}

}  // namespace

class SavedTensorsTest : public QObject {
  Q_OBJECT

  std::string path(const std::string& name = {}) const {
    return folder_->path().toStdString() + '/' + name;
  }
  void save(const std::string& name, const Tensor& tensor) const {
    if (name.ends_with(".npy")) return writeTensors(path(name), {{"", tensor}});
    writeFileAtomically(path(name), bytesOf(tensor));
  }

  Comparison compare(const SavedFormat& format = {}, bool givesInput = true) const {
    ComparisonRequest request{
        .a = {modelOfText(
            R"((float[1,4,4,4] x) => (y) { "/block/neg:0" = Neg(x) y = Exp("/block/neg:0") })")},
        .threads = 1,
        .savedFormat = format};
    if (givesInput) request.inputs = {{"x", cubeOf(same)}};
    useSavedTensors(request, path());
    return compareRuns(request);
  }

  /// Four times Neg.
  Comparison compareChain() const {
    ComparisonRequest request{
        .a = writtenAs("(float[1,4,4,4] x) => (y) { a = Neg(x) b = Neg(a) c = Neg(b) y = Neg(c) }"),
        .inputs = {{"x", cubeOf(same)}},
        .threads = 1};
    useSavedTensors(request, path());
    return compareRuns(request);
  }

  std::optional<QTemporaryDir> folder_;

 private slots:
  void init() { folder_.emplace(); }

  void channelsLastIsRecognised() {
    save("block_neg_0.npy", nhwc(cubeOf(negated)));
    save("y.npy", cubeOf(exponential));
    save("stray.npy", cubeOf(same));
    const Comparison comparison = compare();
    QCOMPARE(firstMismatch(comparison), "");
    QCOMPARE(comparison.tensors[0].reading, "NHWC");
    QCOMPARE(comparison.tensors[1].reading, "");
    QCOMPARE(comparison.unpaired, std::vector<std::string>{"stray"});
    QVERIFY(firstMismatch(compare({.channelsLast = false})).startsWith("Neg"));
  }

  void oneTensorInAnotherLayoutStandsOut() {
    save("a.npy", nhwc(cubeOf(negated)));
    save("b.npy", cubeOf(same));
    save("c.npy", nhwc(cubeOf(negated)));
    save("y.npy", nhwc(cubeOf(same)));
    const Comparison comparison = compareChain();
    QCOMPARE(comparison.verdict, Verdict::Mismatch);
    QCOMPARE(firstOf(comparison).name, "b");
  }

  void oneTensorWithAnotherScaleStandsOut() {
    const auto saveInSteps = [&](const std::string& name, double factor) {
      save(name, cubeOf([&](double x) { return std::round(factor * x / 0.02); }, DType::I8));
    };
    saveInSteps("a.npy", -1);
    saveInSteps("b.npy", 1);
    saveInSteps("c.npy", -1);
    saveInSteps("y.npy", 1);
    QCOMPARE(firstMismatch(compareChain()), "");
    saveInSteps("c.npy", -1.5);
    const Comparison comparison = compareChain();
    QCOMPARE(comparison.verdict, Verdict::Mismatch);
    QCOMPARE(firstOf(comparison).name, "c");
  }

  void aDeviceRoundsTheInputToo() {
    save("a.npy", cubeOf(negated, DType::F16));
    save("y.npy", cubeOf(same, DType::F16));
    QCOMPARE(firstMismatch(compareChain()), "");
  }

  void aDumpOfUnknownInputsBlamesNoFirstNode() {
    save("block_neg_0.npy", cubeOf(negated));
    save("y.npy", cubeOf(exponential));
    QCOMPARE(compare({}, false).verdict, Verdict::Inconclusive);
  }

  void aDumpMayHoldAFoldedLayerUnderItsOwnName() {
    const auto verdictFor = [&](double gain) {
      save("c.npy", cubeOf([&](double x) { return gain * x; }));
      save("y.npy", cubeOf([&](double x) { return -gain * x; }));
      ComparisonRequest request{.a = writtenAs(R"((float[1,4,4,4] x) => (y) <float k = {3.0},
            float[4,1,1,1] w = {0.5, 0.5, 0.5, 0.5}> { c = Conv<group=4>(x, w) m = Mul(c, k) y = Neg(m) })"),
                                .inputs = {{"x", cubeOf(same)}}};
      useSavedTensors(request, path());
      return diagnose(request, path()).comparison.verdict;
    };
    QCOMPARE(verdictFor(1.5), Verdict::Match);
    QCOMPARE(verdictFor(1.6), Verdict::Mismatch);
  }

  void anOutputAloneLocatesNothing() {
    save("y.npy", cubeOf([](double x) { return 1.01 * x; }));
    const auto suspects = [&] {
      const Culprit culprit = culpritOf(compareChain()).value();
      return culprit.isLocated ? "just " + culprit.node.name
                               : join(culprit.suspects, " ", std::mem_fn(&NodeName::name));
    };
    QCOMPARE(suspects(), "a b c y");
    save("b.npy", cubeOf(same));
    QCOMPARE(suspects(), "c y");
    save("c.npy", cubeOf(negated));
    QCOMPARE(suspects(), "just y");
  }

  void rawFilesAreRecognisedInSubfolders() {
    QVERIFY(QDir(folder_->path()).mkdir("Result_0"));
    save("Result_0/_block_neg_0.raw", nhwc(cubeOf(negated)));
    save("Result_0/y.bin", cubeOf(exponential, DType::F16));
    const Comparison comparison = compare();
    QCOMPARE(firstMismatch(comparison), "");
    QCOMPARE(comparison.tensors[0].reading, "raw f32, NHWC");
    QCOMPARE(comparison.tensors[1].reading, "raw f16");
  }

  void aDumpsOwnInputIsUsed() {
    save("x.raw", nhwc(cubeOf(same)));
    save("y.raw", nhwc(cubeOf(exponential)));
    const Comparison comparison = compare({.channelsLast = true}, false);
    QCOMPARE(firstMismatch(comparison), "");
    QVERIFY(comparison.generatedInputs.empty());
  }

  void aScaleIsFittedOrStated() {
    save("y.raw",
         nhwc(cubeOf([](double x) { return std::round(exponential(x) / 0.02) - 100; }, DType::I8)));
    const TensorComparison fitted = compare().tensors[0];
    QVERIFY2(fitted.ok, fitted.note.c_str());
    QVERIFY2(fitted.reading.starts_with("raw i8, NHWC, scale 0.0") &&
                 fitted.reading.ends_with("zero point -100 fitted"),
             fitted.reading.c_str());
    QCOMPARE_LT(fitted.maxAbs, 0.02);

    SavedFormat format;
    addQuantisation(format, "y=0.02,-100");
    QCOMPARE(compare(format).tensors[0].reading, "raw i8, NHWC, scale 0.02 and zero point -100");
    addQuantisation(format, "y=0.03,-100");
    QVERIFY(!compare(format).tensors[0].ok);
    QVERIFY(errorOf([&] { addQuantisation(format, "y=fast"); }).contains("[NAME=]SCALE[,ZERO]"));
  }

  void aWrongChannelShowsThroughLayoutAndQuantisation() {
    Tensor wrong = cubeOf([](double x) { return std::round(-x / 0.01) + 128; }, DType::U8);
    std::ranges::reverse(wrong.mutableAs<uint8_t>().subspan(32, 16));
    save("block_neg_0.npy", nhwc(wrong));
    const TensorComparison tensor = compare().tensors[0];
    QVERIFY(!tensor.ok);
    QCOMPARE(tensor.badChannels, Shape{2});
  }

  void halvesSavedAsFloatsAreJudgedAsHalves() {
    save("y.npy", cubeOf(exponential, DType::F16).castTo(DType::F32));
    const TensorComparison tensor = compare().tensors[0];
    QVERIFY(tensor.ok);
    QCOMPARE(tensor.reading, "f16 values");
  }

  void aMisfitSaysWhatWasExpected() {
    save("block_neg_0.npy", Tensor(DType::F32, {1, 4, 5, 5}));
    save("y.raw", Tensor(DType::U8, {100}));
    const Comparison comparison = compare();
    QCOMPARE(comparison.tensors[0].note,
             "the saved tensor is f32[1,4,5,5], where f32[1,4,4,4] was expected");
    QCOMPARE(comparison.tensors[1].note,
             "the raw file has 100 bytes, where 256 were expected for f32[1,4,4,4]");
    save("x.npy", Tensor(DType::I32, kCube));
    QVERIFY(errorOf([&] {
              compare({}, false);
            }).endsWith("x.npy: the input 'x' must be f32[1,4,4,4], but i32[1,4,4,4] was given"));
  }

  void polygraphysFilesAreRead() {
    ComparisonRequest request{
        .a = {openTimeline({sourcePath("tests/fixtures/cases/pad_maxpool.onnx")}, {})}};
    request.inputs =
        readInputFiles({{.path = fixture("polygraphy_inputs.json")}}, *moduleOf(request.a));
    useSavedTensors(request, fixture("polygraphy_outputs.json"));
    const Comparison comparison = compareRuns(request);
    QCOMPARE(comparison.tensors.size(), 3);
    QCOMPARE(firstMismatch(comparison), "");
    request.inputs.clear();
    QVERIFY(compareRuns(request).firstDivergence);

    QVERIFY(
        QFile::copy(fixture("polygraphy_outputs.json").c_str(), path("0000000000.json").c_str()));
    QCOMPARE(readTensors(path()).size(), 3);
  }

  void damagedFilesAreRefusedByName() {
    for (const std::string name : {"polygraphy_outputs.json", "halves.jpg", "corners.png"}) {
      const auto whole = MappedFile::open(fixture(name));
      writeFileAtomically(path(name), whole->bytes().substr(0, whole->bytes().size() * 2 / 3));
      QVERIFY2(
          errorOf([&] { imageFor("float[1,3,2,2]", path(name)); }).startsWith(path(name).c_str()),
          name.c_str());
    }
    writeFileAtomically(path("other.json"), R"({"lst": [1], "a": null})");
    QVERIFY(errorOf([&] { readTensors(path("other.json")); }).contains("--save-outputs"));
  }

  void anImageTakesTheInputsLayoutAndType() {
    const std::string png = fixture("corners.png");
    QCOMPARE(imageFor("uint8[1,3,2,2]", png).toDoubles(),
             (Values{255, 0, 0, 51, 0, 255, 0, 102, 0, 0, 255, 204}));
    const Tensor open = imageFor("uint8[n,h,w,3]", png, {.isBgr = true});
    QCOMPARE(open.shape(), (Shape{1, 2, 2, 3}));
    QCOMPARE(open.toDoubles(), (Values{0, 0, 255, 0, 255, 0, 255, 0, 0, 204, 102, 51}));
    QCOMPARE(imageFor("uint8[1,1,2,2]", png).at(0), 76);  // 0.299 of red
    QVERIFY(errorOf([&] { imageFor("float[1,10]", png); }).contains("the input is f32[1,10]"));
  }

  void anImageIsNormalised() {
    const Tensor tensor = imageFor("float[1,3,2,2]", fixture("corners.png"),
                                   {.mean = {0.1, 0.2, 0.3}, .deviation = {0.5}});
    QCOMPARE(tensor.as<float>()[3], 0.2F);
    QCOMPARE(tensor.as<float>()[7], 0.4F);
    QCOMPARE(tensor.as<float>()[11], 1.0F);
    QVERIFY(errorOf([&] {
              imageFor("float[1,3,2,2]", fixture("corners.png"), {.mean = {1, 2}});
            }).contains("has 2 numbers, and the input has 3 channels"));
  }

  void anImageIsResized() {
    QCOMPARE(imageFor("uint8[1,3,1,1]", fixture("corners.png")).at(1), 89);  // (255 + 102) / 4
    const auto redAt = [&](ImageFit fit, int64_t row, int64_t column) {
      return imageFor("uint8[1,3,16,16]", fixture("halves.jpg"), {.fit = fit})
          .at(row * 16 + column);
    };
    constexpr double kJpegError = 3;
    for (const ImageFit fit : {ImageFit::Stretch, ImageFit::Crop, ImageFit::Letterbox}) {
      QCOMPARE_LE(std::abs(redAt(fit, 8, 0) - 200), kJpegError);
      QCOMPARE_LE(std::abs(redAt(fit, 8, 15) - 10), kJpegError);
    }
    QCOMPARE(redAt(ImageFit::Letterbox, 3, 0), 114);
    // A crop keeps the scale, and so the sharp edge; halving takes an eighth from beyond it.
    QCOMPARE_LE(std::abs(redAt(ImageFit::Crop, 8, 7) - 200), kJpegError);
    QCOMPARE_LE(std::abs(redAt(ImageFit::Stretch, 8, 7) - (200 * 7 + 10) / 8.0), kJpegError);
  }
};

QTEST_GUILESS_MAIN(SavedTensorsTest)
#include "saved_tensors_test.moc"
