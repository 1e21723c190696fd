#include "core/session/export.h"

#include <QDirIterator>
#include <QTemporaryDir>
#include <QTest>

#include <algorithm>

#include "core/compiler/sources/onnx/import.h"
#include "core/compiler/sources/onnx/model_file.h"
#include "core/platform/files.h"
#include "core/runtime/inputs/inputs.h"
#include "core/session/open.h"
#include "core/session/outputs.h"
#include "tests/support/corpus_inputs.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

NamedTensors onOrt(const std::string& file, const NamedTensors& inputs) {
  return outputsOfRun("ort", importOnnx(file), inputs, Progress::none(), {}, file);
}

QString differenceOf(const NamedTensors& found, const NamedTensors& expected) {
  for (const auto& [name, tensor] : expected) {
    const Discrepancy discrepancy = discrepancyOf(found.at(name), tensor);
    if (!discrepancy.isSlight || found.at(name).shape() != tensor.shape())
      return cat(name, " is off by ", discrepancy.relativeError).c_str();
  }
  return {};
}

}  // namespace

class ExportTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  std::string pathOf(const char* name) const { return folder_.filePath(name).toStdString(); }

  /// As a file, so that ONNX Runtime reads the text's own ops.
  std::string savedText(const QString& graph, int opset) const {
    writeFileAtomically(pathOf("original.onnx"),
                        binaryFormOf(cat("<ir_version: 8, opset_import: [\"\": ", opset, "]> main ",
                                         graph.toStdString())));
    return pathOf("original.onnx");
  }

  SavedModel exported(const TimelinePtr& timeline, std::optional<int64_t> opset,
                      std::optional<size_t> stage = {}) const {
    return *exportStage({.timeline = timeline,
                         .stage = stage.value_or(timeline->defaultStage()),
                         .path = pathOf("out.onnx"),
                         .opset = opset})
                .model;
  }

 private slots:
  void opsKeepTheirMeaningFromOpsetToOpset_data() {
    QTest::addColumn<int>("own");
    QTest::addColumn<QString>("graph");
    const auto row = [](const char* name, int own, const char* constants, const char* body,
                        const char* result = "float[?,?,?,?]") {
      QTest::newRow(name) << own
                          << QString("(float[n,4,5,6] x) => (%1 y) <int64 unused = {0}%2> { %3 }")
                                 .arg(result, constants, body);
    };
    row("Upsample 7", 7, "", "y = Upsample<scales=[1.0,1.0,2.0,3.0]>(x)");
    row("Upsample 9", 9, ", float[4] s = {1,1,2,1.5}", "y = Upsample<mode=\"linear\">(x, s)");
    row("Resize 10, mixed", 10, ", float[4] s = {1,1,0.6,1.7}", "y = Resize(x, s)");
    row("Resize 10, shrinking", 10, ", float[4] s = {1,1,0.6,0.4}", "y = Resize(x, s)");
    row("Slice 9", 9, "", "y = Slice<starts=[1], ends=[-1], axes=[2]>(x)");
    row("Pad 2", 9, "", "y = Pad<pads=[0,0,1,0,0,0,0,2], value=3.0>(x)");
    row("Clip 6 on f16", 9, "",
        "h = Cast<to=10>(x) c = Clip<min=0.0, max=0.5>(h) y = Cast<to=1>(c)");
    row("TopK 9", 9, "", "y, i = TopK<k=2, axis=2>(x)");
    row("Scatter 9", 9, ", int64[1,1,1,2] i = {3,1}, float[1,1,1,2] u = {7,8}",
        "y = Scatter<axis=3>(x, i, u)");
    row("Dropout 10", 10, "", "y = Dropout<ratio=0.3>(x)");
    row("Softmax 11", 11, "", "y = Softmax<axis=2>(x)");
    row("Softmax 11, default", 11, "", "y = LogSoftmax(x)");
    row("Split 11", 11, "", "y, z = Split<axis=3>(x)");
    row("Squeeze 11", 11, "", "u = Unsqueeze<axes=[1]>(x) y = Squeeze<axes=[1]>(u)");
    row("ReduceSum 11", 11, "", "y = ReduceSum<axes=[1,3]>(x)");
    row("RoiAlign 10", 10, ", float[1,4] r = {0,1,4,3}, int64[1] b = {0}",
        "y = RoiAlign<output_height=2, output_width=2>(x, r, b)");
    row("Softmax 13", 13, "", "y = Softmax<axis=1>(x)");
    row("Hardmax 13", 13, "", "y = Hardmax(x)");
    row("GreaterOrEqual", 16, ", float z = {0}", "c = GreaterOrEqual(x, z) y = Where(c, x, z)");
    row("Trilu", 14, ", int64 k = {1}", "u = Trilu(x, k) l = Trilu<upper=0>(x) y = Sub(u, l)");
    row("HardSwish", 14, "", "y = HardSwish(x)");
    row("Shape", 15, ", int64[1] m = {-1}",
        "s = Shape<start=2>(x) h = Shape<end=1>(x) t = Concat<axis=0>(h, m, s) y = "
        "Reshape<allowzero=1>(x, t)");
    row("CastLike", 15, ", int64 k = {3}", "f = CastLike(k, x) y = Mul(x, f)");
    row("LayerNormalization", 17, ", float[6] s = {1,2,3,4,5,6}", "y = LayerNormalization(x, s)");
    row("LayerNormalization with its mean", 17, ", float[6] s = {1,2,3,4,5,6}",
        "z, m = LayerNormalization(x, s) y = Add(z, m)");
    row("ReduceMean 18", 18, ", int64[2] a = {1,-1}", "y = ReduceMean(x, a)");
    row("Split 18", 18, "", "z, y = Split<axis=2, num_outputs=2>(x)");
    row("Pad 18", 18, ", int64[2] p = {1,2}, int64[1] a = {-2}", "y = Pad(x, p, \"\", a)");
    row("Resize 18", 18, ", int64[2] s = {7,3}", "y = Resize<axes=[3,2]>(x, \"\", \"\", s)");
    row("Mish", 18, "", "y = Mish(x)");
    row("AveragePool 19", 19, "", "y = AveragePool<kernel_shape=[2,2], dilations=[1,1]>(x)");
    row("Gelu", 20, "", "y = Gelu<approximate=\"tanh\">(x)");
    row("GroupNormalization 21", 21, ", float[4] s = {1,2,3,4}",
        "y = GroupNormalization<num_groups=2>(x, s, s)");
    row("RMSNormalization", 23, ", float[6] s = {1,2,3,4,5,6}", "y = RMSNormalization(x, s)");
    row("Attention", 23, "", "y = Attention<is_causal=1>(x, x, x)");
  }

  void opsKeepTheirMeaningFromOpsetToOpset() {
    QFETCH(int, own);
    QFETCH(QString, graph);
    const std::string original = savedText(graph, own);
    const TimelinePtr timeline = openModel(original, {});
    const ModulePtr imported = stageNamed(timeline, "import")->module;
    const NamedTensors inputs = inputsOfSizes(*imported, {{"n", 2}});
    const NamedTensors expected = onOrt(original, inputs);
    QCOMPARE(differenceOf(outputsOfRun("reference", imported, inputs, Progress::none()), expected),
             "");
    for (const int opset : {own, 11, 13, 17, 21}) {
      for (const size_t stage : {size_t{0}, timeline->defaultStage()}) {
        const QString fault = errorOf([&] {
          if (exported(timeline, opset, stage).opset != opset) fail("another opset");
          if (const QString difference = differenceOf(onOrt(pathOf("out.onnx"), inputs), expected);
              !difference.isEmpty())
            fail(difference.toStdString());
        });
        QVERIFY2(fault.isEmpty(),
                 qPrintable(QString("opset %1, stage %2: %3").arg(opset).arg(stage).arg(fault)));
      }
    }
  }

  // ONNX Runtime runs none of these, so the values are by the specification.
  void opsOfTheFirstOpsetsKeepTheirMeaning_data() {
    QTest::addColumn<int>("own");
    QTest::addColumn<QString>("body");
    QTest::addColumn<std::vector<double>>("expected");
    using Values = std::vector<double>;
    QTest::newRow("PRelu by channel") << 6 << "y = PRelu(x, k)" << Values{-10, -20, -300, 4};
    QTest::newRow("Add from an axis")
        << 6 << "y = Add<broadcast=1, axis=1>(x, k)" << Values{9, 8, 97, 104};
    QTest::newRow("Add at the end") << 6 << "y = Add<broadcast=1>(x, k)" << Values{9, 98, 7, 104};
    QTest::newRow("Concat's default axis")
        << 3 << "y = Concat(x, x)" << Values{-1, -2, -3, 4, -1, -2, -3, 4};
    QTest::newRow("Cast by name") << 5 << "i = Cast<to=\"INT32\">(x) y = Cast<to=\"FLOAT\">(i)"
                                  << Values{-1, -2, -3, 4};
    QTest::newRow("Pad's paddings")
        << 1 << "y = Pad<paddings=[0,0,0,1,0,0,0,0]>(x)" << Values{0, -1, -2, 0, -3, 4};
    QTest::newRow("Upsample by sides") << 1 << "y = Upsample<height_scale=1.0, width_scale=2.0>(x)"
                                       << Values{-1, -1, -2, -2, -3, -3, 4, 4};
    QTest::newRow("LpPool's float p") << 1 << "y = GlobalLpPool<p=1.0>(x)" << Values{3, 7};
    QTest::newRow("Reshape's attribute")
        << 4 << "y = Reshape<shape=[1,1,1,4]>(x)" << Values{-1, -2, -3, 4};
  }

  void opsOfTheFirstOpsetsKeepTheirMeaning() {
    QFETCH(int, own);
    QFETCH(QString, body);
    QFETCH(std::vector<double>, expected);
    const TimelinePtr timeline =
        openModel(savedText("(float[1,2,1,2] x) => (float[?,?,?,?] y) <float[2] k = {10, 100}> {" +
                                body + '}',
                            own),
                  {});
    const NamedTensors inputs{
        {"x", Tensor::fromDoubles(DType::F32, {1, 2, 1, 2}, std::vector<double>{-1, -2, -3, 4})}};
    QCOMPARE(
        outputsOfRun("reference", stageNamed(timeline, "import")->module, inputs, Progress::none())
            .at("y")
            .toDoubles(),
        expected);
    QVERIFY(exported(timeline, {}).opset >= 7);
    QCOMPARE(onOrt(pathOf("out.onnx"), inputs).at("y").toDoubles(), expected);
  }

  void whatAnOpsetCannotSayIsRefusedByName() {
    const auto refusalOf = [&](const char* graph, int own, int opset) {
      return errorOf([&] { exported(openModel(savedText(graph, own), {}), opset); });
    };
    QVERIFY(
        refusalOf(
            "(float[1,1,4,4] x, float[1,2,2,2] g) => (float[1,1,2,2] y) { y = GridSample(x, g) }",
            16, 13)
            .contains("GridSample 'y' cannot be written in opset 13"));
    QVERIFY(
        refusalOf("(float[2,3] x, int64[1] a) => (float[?,?] y) { y = ReduceMean(x, a) }", 18, 17)
            .contains("its axes must be constant"));
    QVERIFY(
        refusalOf(
            "(float[4] x) => (float[6] y) <int64[2] p = {1,1}> { y = Pad<mode=\"wrap\">(x, p) }",
            19, 17)
            .contains("wrap"));
    QVERIFY(refusalOf("(float[4] x) => (float[4] y) { y = Relu(x) }", 17, 9).contains("from 11"));
  }

  void aFoldThatWouldOverflowDeclines() {
    const StagePtr stage = stageNamed(
        openModel(sourcePath("tests/fixtures/exports/conv_f16_bn.onnx"), {}), "fold-batchnorm");
    QVERIFY(!stage->changed);
    QCOMPARE(stage->history.declined.at(0).reason, "the folded weights would overflow f16");
  }

  void corpusModelsAgreeInEachOpset_data() {
    QTest::addColumn<QString>("path");
    if (!hasCorpus()) QTest::newRow("none") << "";
    for (QDirIterator files(corpusPath("models").c_str(), {"*.onnx"}, QDir::Files,
                            QDirIterator::Subdirectories);
         files.hasNext();) {
      const QString path = files.next();
      QTest::newRow(qPrintable(path.section("/models/", 1))) << path;
    }
  }

  void corpusModelsAgreeInEachOpset() {
    REQUIRE_CORPUS();
    QFETCH(QString, path);
    PipelineOptions unused;
    NamedTensors given;
    if (path.contains("ppocr") || path.contains("yolox"))
      suitInputs(QTest::currentDataTag(), unused, given);
    const TimelinePtr timeline = openModel(path.toStdString(), {});
    const ModulePtr imported = stageNamed(timeline, "import")->module;
    const NamedTensors inputs = completeInputs(*imported, given, 0).tensors;
    const NamedTensors expected = onOrt(path.toStdString(), inputs);
    const int64_t own = imported->info().opsets.at("");
    for (const int64_t opset : {own, int64_t{13}, int64_t{17}}) {
      const QString refusal = errorOf([&] { exported(timeline, opset); });
      if (opset < own && refusal.contains("GridSample") &&
          refusal.contains("cannot be written in opset 13"))
        continue;
      QCOMPARE(refusal, "");
      QCOMPARE(differenceOf(onOrt(pathOf("out.onnx"), inputs), expected), "");
    }
  }
};

QTEST_GUILESS_MAIN(ExportTest)
#include "export_test.moc"
