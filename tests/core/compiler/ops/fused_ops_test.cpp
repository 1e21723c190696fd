#include <QTest>

#include "core/runtime/judge/evaluator.h"
#include "core/support/text.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// `ms.` and `nchwc.` stand for ONNX Runtime's domains.
QString inDomains(const std::string& graph) {
  return QString::fromStdString(graph)
      .replace("ms.", "com.microsoft.")
      .replace("nchwc.", "com.microsoft.nchwc.");
}

void addRow(const std::string& name, const std::string& graph, int opset = 21) {
  QTest::newRow(name.c_str()) << inDomains(graph) << opset;
}

void addLayerRows() {
  for (const char* activation :
       {R"("Relu")", R"("Sigmoid")", R"("Tanh")", R"("LeakyRelu", activation_params=[0.2])",
        R"("Clip", activation_params=[-1.0, 6.0])",
        R"("HardSigmoid", activation_params=[0.3, 0.4])"})
    addRow(cat("FusedConv ", activation),
           cat("(float[2,4,7,6] x, float[6,2,3,3] w, float[6] b, float[2,6,4,3] z) => (y) {"
               "y = ms.FusedConv<group=2, strides=[2,2], pads=[1,1,1,1], activation=",
               activation, ">(x, w, b, z) }"));
  addRow("FusedGemm", R"((float[7,3] a, float[5,7] b, float[5] c) => (y, z) {
    y = ms.FusedGemm<transA=1, transB=1, alpha=0.5, beta=2.0, activation="HardSigmoid", activation_alpha=0.1, activation_beta=0.3>(a, b, c)
    z = ms.FusedGemm<transA=1, transB=1, activation="LeakyRelu", activation_alpha=0.3>(a, b) })");
  addRow("FusedMatMul", R"((float[2,7,3] a, float[5,7] b) => (y) {
    y = ms.FusedMatMul<transA=1, transB=1, alpha=0.3>(a, b) })");
  addRow("FusedMatMul across batches", R"((float[4,2,3,7] a, float[5,2,3,7] b) => (y) {
    y = ms.FusedMatMul<transBatchA=1, transBatchB=1, transB=1>(a, b) })");
}

/// 32 channels are whole blocks on every processor.
void addBlockedRows() {
  addRow("reordering", R"((float[2,20,3,5] x, float[2,3,5,12] last) => (y, z, turned) {
    y = nchwc.ReorderInput(x)
    z = nchwc.ReorderInput<channels_last=1>(last)
    turned = nchwc.ReorderOutput<channels=20, channels_last=1>(y) })");
  addRow("blocked Conv", R"((float[2,64,5,4] x, float[64,32,3,3] w, float[64] b) => (y) {
    y = nchwc.Conv<group=2, pads=[1,0,1,0], activation="Relu">(x, w, b) })");
  addRow("blocked Conv of a plain image", R"((float[2,3,6,5] x, float[32,3,3,2] w) => (y) {
    y = nchwc.Conv<strides=[2,1]>(x, w) })");
  addRow("blocked depthwise Conv", R"((float[1,32,5,4] x, float[32,1,3,3] w) => (y) {
    y = nchwc.Conv<group=32, activation="Sigmoid">(x, w) })");
  addRow(
      "blocked Conv onto a far larger sum",
      R"((float[1,1024,3,3] x, float[32,1024,2,2] w, float[1,32,2,2] s) => (y) <float k = {1e6}> {
    z = Mul(s, k) y = nchwc.Conv(x, w, "", z) })");
  addRow("blocked pools", R"((float[2,32,7,6] x) => (a, b, c, d) {
    a = nchwc.MaxPool<kernel_shape=[3,2], strides=[2,2], ceil_mode=1>(x)
    b = nchwc.AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], count_include_pad=1>(x)
    c = nchwc.GlobalMaxPool(x)
    d = nchwc.GlobalAveragePool(x) })");
  addRow("blocked Upsample", R"((float[2,32,3,4] x) => (a, b, c) {
    a = nchwc.Upsample<scales=[1,1,3,2]>(x)
    b = nchwc.Upsample<scales=[1,1,2,3], mode="linear", coordinate_transformation_mode="half_pixel">(x)
    c = nchwc.Upsample<scales=[1,1,2,2], mode="linear", coordinate_transformation_mode="align_corners">(x) })");
}

void addTransformerRows() {
  addRow("Gelus", R"((float[3,5,16] x, float[16] bias) => (a, b, c, d, e) {
    a = ms.Gelu(x) b = ms.BiasGelu(x, bias) c = ms.FastGelu(x, bias) d = ms.QuickGelu(x)
    e = ms.QuickGelu<alpha=1.0>(x) })");
  addRow("layer norms before opset 17", R"((float[3,5,16] x, float[16] g, float[16] b) => (y, z) {
    y = LayerNormalization<epsilon=0.1>(x, g, b) z = SimplifiedLayerNormalization<epsilon=0.1>(x, g) })",
         12);
  for (const char* type : {"float", "float16"})
    addRow(cat("skip layer norms in ", type),
           QString(R"((%1[3,5,16] x, %1[3,5,16] s, %1[16] g, %1[16] b, %1[16] c) => (y, z, sum) {
      y = ms.SkipLayerNormalization<epsilon=0.1>(x, s, g, b, c)
      z, "", "", sum = ms.SkipSimplifiedLayerNormalization(x, s, g, c) })")
               .arg(type)
               .toStdString());
  addRow(
      "EmbedLayerNormalization",
      R"((float[9,8] words, float[5,8] places, float[2,8] segments, float[8] g, float[8] b) => (y, n, sum)
    <int32[2,3] ids = {8,0,3, 1,1,7}, int32[2,3] kinds = {0,0,1, 0,1,1}, int32[2,3] mask = {1,1,0, 1,1,1}> {
    y, n, sum = ms.EmbedLayerNormalization(ids, kinds, words, places, segments, g, b, mask) })");
  addRow("Attention with padding",
         R"((float[2,3,4] x, float[4,20] w, float[20] b, float[1,2,3,3] bias) => (y, z)
    <int32[2,3] mask = {1,1,0, 0,1,1}, int32[2] lengths = {1,3}> {
    y = ms.Attention<num_heads=2, qkv_hidden_sizes=[4,4,12]>(x, w, b, mask, "", bias)
    z = ms.Attention<num_heads=2, qkv_hidden_sizes=[8,8,4], scale=0.1>(x, w, b, lengths) })");
  addRow("Attention with a past",
         R"((float[2,3,4] x, float[4,12] w, float[12] b, float[2,2,2,5,2] past) => (y, present) {
    y, present = ms.Attention<num_heads=2, unidirectional=1>(x, w, b, "", past) })");
  addRow(
      "MultiHeadAttention across",
      R"((float[2,3,8] q, float[2,4,8] k, float[2,4,6] v, float[22] b) => (y) <int32[2,4] mask = {1,1,0,0, 1,1,1,1}> {
    y = ms.MultiHeadAttention<num_heads=2>(q, k, v, b, mask) })");
  addRow(
      "MultiHeadAttention with a past",
      R"((float[2,3,8] q, float[2,3,8] k, float[2,3,8] v, float[2,2,5,4] pk, float[2,2,5,4] pv) => (y, nk, nv) {
    y, nk, nv = ms.MultiHeadAttention<num_heads=2, unidirectional=1>(q, k, v, "", "", "", pk, pv) })");
}

void addQuantisedRows() {
  addRow(
      "GatherBlockQuantized",
      R"((uint8[5,16] table, float[5,2] s, uint8[5,1] z) => (y, shifted) <int64[1,3] ids = {4,0,-3}> {
    y = ms.GatherBlockQuantized<block_size=16, bits=4>(table, ids, s)
    shifted = ms.GatherBlockQuantized<block_size=16, bits=4>(table, ids, s, z) })");
  addRow(
      "DynamicQuantizeMatMul",
      R"((float[2,3,20] x, uint8[20,3] w, float[3] b) => (y) <float[3] s = {0.01,0.02,0.03}, uint8[3] z = {1,128,200}> {
    y = ms.DynamicQuantizeMatMul(x, w, s, z, b) })");
  addRow("MatMulIntegerToFloat",
         R"((uint8[2,3,20] x, uint8[20,3] w, float[3] b) => (y)
    <float xs = {0.05}, uint8 xz = {100}, float[3] s = {0.01,0.02,0.03}, uint8[3] z = {1,128,200}> {
    y = ms.MatMulIntegerToFloat(x, w, xs, s, xz, z, b) })");
  addRow("quantised images with their channels last",
         R"((uint8[1,6,7,4] x, uint8[2,4,3,3] w) => (y, p) <float s = {0.02}, uint8 z = {120},
      float ys = {0.2}, int32[2] b = {500, -900}> {
    y = ms.QLinearConv<channels_last=1>(x, s, z, w, s, z, ys, z, b)
    p = ms.NhwcMaxPool<kernel_shape=[2,3], strides=[2,1]>(x) })");
}

void addRowsWithoutDefinitions() {
  const std::string grid = "<float s = {0.02}, uint8 z = {120}>";
  addRow("QGemm", "(uint8[3,7] a, uint8[5,7] b) => (y, f) " + grid + R"({
    y = ms.QGemm<transB=1>(a, s, z, b, s, z, "", s, z) f = ms.QGemm<transB=1>(a, s, z, b, s, z) })");
  addRow("QLinear ops",
         "(uint8[2,6,7,4] x, uint8[2,1,7,4] o, bool[7,1] pick) => (a, b, c, d) " + grid + R"({
    a = ms.QLinearAveragePool<channels_last=1, kernel_shape=[2,3]>(x, s, z, s, z)
    b = ms.QLinearGlobalAveragePool<channels_last=1>(x, s, z, s, z)
    c = ms.QLinearConcat<axis=1>(s, z, x, s, z, o, s, z)
    d = ms.QLinearWhere(pick, o, s, z, x, s, z, s, z) })");
  addRow("QAttention",
         "(uint8[2,3,4] x, uint8[4,12] w, float[12] b, float[2,2,2,5,2] past) => (y, present) " +
             grid + R"({
    y, present = ms.QAttention<num_heads=2, unidirectional=1>(x, w, b, s, s, "", z, z, past) })");
  addRow(
      "DynamicQuantizeLSTM",
      R"((float[5,2,3] x, uint8[1,3,16] w, uint8[1,4,16] r) => (y, h, c) <float[1] s = {0.01}, uint8[1] z = {128}> {
    y, h, c = ms.DynamicQuantizeLSTM<hidden_size=4>(x, w, r, "", "", "", "", "", s, z, s, z) })");
}

void addDefinedRows() {
  QTest::addColumn<QString>("graph");
  QTest::addColumn<int>("opset");
  addLayerRows();
  addBlockedRows();
  addTransformerRows();
  addQuantisedRows();
}

/// A row's model with its types, and what ONNX Runtime makes of some inputs.
struct OrtRun {
  TimelinePtr timeline;
  ModulePtr module;
  NamedTensors inputs;
  std::vector<NamedTensor> outputs;

  explicit OrtRun(Trial trial = Trial::Mixed) {
    QFETCH(QString, graph);
    QFETCH(int, opset);
    timeline = modelOfText(graph.toStdString(), opset);
    module = stageNamed(timeline, "infer-shapes")->module;
    inputs = completeInputs(*module, {}, 0, trial, SizeGuess::Usual).tensors;
    outputs = outputsAt("import");
  }

  std::vector<NamedTensor> outputsAt(const std::string& stage) const {
    const auto engine = makeEngine(
        RunSpec{timeline, timeline->findStage(stage), engineNamed("ort")}, {.threads = 1});
    engine->run(inputs, Progress::none());
    return engine->outputs();
  }
};

NamedTensors inputsOf(const RunSpec& run) {
  return completeInputs(*moduleOf(run), {}, 0, Trial::Mixed, SizeGuess::Usual).tensors;
}

ModulePtr typed(const std::string& graph) {
  return stageNamed(modelOfText(inDomains(graph).toStdString()), "infer-shapes")->module;
}

Verdict verdictOn(const std::string& model, const std::string& reference) {
  return compareRuns(thorough(writtenAs(inDomains(model).toStdString()), writtenAs(reference)))
      .verdict;
}

}  // namespace

/// The ops that ONNX Runtime's optimiser makes, against its own kernels.
class FusedOpsTest : public QObject {
  Q_OBJECT

 private slots:
  void typesAreThoseOfARun_data() {
    addDefinedRows();
    addRowsWithoutDefinitions();
  }

  void typesAreThoseOfARun() {
    const OrtRun run;
    const std::vector<Value> results = run.module->resultsOf(run.module->entry()->body());
    QCOMPARE(results.size(), run.outputs.size());
    for (size_t i = 0; i < results.size(); ++i)
      QCOMPARE(run.module->type(results[i]).toString(), typeText(run.outputs[i].tensor));
  }

  void ortRunsOurExport_data() { typesAreThoseOfARun_data(); }

  void ortRunsOurExport() {
    const OrtRun run;
    const std::vector<NamedTensor> exported = run.outputsAt("dce");
    QCOMPARE(exported.size(), run.outputs.size());
    for (size_t i = 0; i < exported.size(); ++i)
      QVERIFY2(exported[i].tensor == run.outputs[i].tensor, exported[i].name.c_str());
  }

  void enginesAgreeWithOrt_data() { addDefinedRows(); }

  void enginesAgreeWithOrt() {
    QFETCH(QString, graph);
    QFETCH(int, opset);
    const TimelinePtr timeline = modelOfText(graph.toStdString(), opset);
    for (const auto& [stage, engine] : {std::pair{"import", "reference"}, {"fuse", "compiled"}}) {
      const ComparisonRequest request = againstOrt(timeline, stage, engineNamed(engine));
      QCOMPARE(plainDifference(request), "");
      const auto ours = makeEngine(request.a, {.threads = 1});
      ours->run(inputsOf(request.a), Progress::none());
      QVERIFY(ours->delegated().empty());
    }
  }

  void boundsHoldOrtsResults_data() { addDefinedRows(); }

  void boundsHoldOrtsResults() {
    for (const Trial trial : {Trial::Mixed, Trial::Positive, Trial::Zero, Trial::Wide}) {
      const OrtRun run(trial);
      const Schedule schedule = scheduleOf(*run.module, FusedGroups::Expand);
      const Evaluator evaluator(run.module, schedule, Progress::none());
      Estimates given;
      for (const auto& [name, value] : schedule.inputs)
        given[value] = Estimate::exactly(run.inputs.at(name));
      for (size_t i = 0; const auto& [name, value] : schedule.outputs) {
        const Slice slice = Slicer(*run.module, schedule).upstreamOf(value, [&](Value read) {
          return given.contains(read);
        });
        const Evaluation evaluation = evaluator.evaluate(slice, given, {});
        const Tensor& observed = run.outputs.at(i++).tensor;
        const std::string where = cat(name, " in the ", nameOf(trial), " trial");
        const Excess excess = excessOf(observed, evaluation.result);
        QVERIFY2(!excess && excess.unbounded == 0 && !evaluation.delegated, where.c_str());
        // The bound is of use too: it does not hold a result that is a twentieth too large.
        if (trial != Trial::Mixed || !isFloat(observed.dtype())) continue;
        const Tensor wrong = mapped(observed, [](double y) { return 1.05 * y; });
        QVERIFY2(excessOf(wrong, evaluation.result).count > 0, where.c_str());
      }
    }
  }

  void aWrongFusionIsAFault_data() {
    QTest::addColumn<QString>("plain");
    QTest::addColumn<QString>("right");
    QTest::addColumn<QString>("wrong");
    QTest::newRow("a slope")
        << "c = Conv(x, w) y = LeakyRelu<alpha=0.1>(c)"
        << R"(y = ms.FusedConv<activation="LeakyRelu", activation_params=[0.1]>(x, w))"
        << R"(y = ms.FusedConv<activation="LeakyRelu", activation_params=[0.101]>(x, w))";
    QTest::newRow("an approximation") << "y = Gelu(x)" << "y = ms.Gelu(x)" << "y = ms.FastGelu(x)";
    QTest::newRow("an epsilon") << "s = Add(r, r) y = LayerNormalization(s, g)"
                                << "y = ms.SkipLayerNormalization<epsilon=1e-5>(r, r, g)"
                                << "y = ms.SkipLayerNormalization<epsilon=1e-2>(r, r, g)";
  }

  void aWrongFusionIsAFault() {
    QFETCH(QString, plain);
    QFETCH(QString, right);
    QFETCH(QString, wrong);
    const auto model = [](const QString& ops) {
      return cat("(float[1,4,6,8] x, float[3,4,3,3] w, float[2,3,8] r, float[8] g) => (y) {",
                 ops.toStdString(), '}');
    };
    QCOMPARE(verdictOn(model(right), model(plain)), Verdict::Match);
    QCOMPARE(verdictOn(model(wrong), model(plain)), Verdict::Mismatch);
  }

  /// Our ONNX Runtime has no kernels for these on this processor, so their documents are the
  /// oracle.
  void opsWithoutAKernelMeanWhatTheirDocumentsSay_data() {
    QTest::addColumn<QString>("fused");
    QTest::addColumn<QString>("plain");
    QTest::newRow("SwiGLU")
        << "y = ms.SwiGLU<activation_alpha=1.5, activation_beta=1.0, limit=0.5>(x)"
        << R"(a = Constant<value_float=1.5>() one = Constant<value_float=1.0>()
              top = Constant<value_float=0.5>() low = Neg(top) p, q = Split<axis=-1, num_outputs=2>(x)
              g = Min(p, top) l = Clip(q, low, top) t = Mul(g, a) s = Sigmoid(t) m = Mul(g, s)
              u = Add(l, one) y = Mul(m, u))";
    QTest::newRow("NhwcFusedConv")
        << R"(y = ms.NhwcFusedConv<activation="HardSwish">(x, w, "", x))"
        << R"(t = Transpose<perm=[0,3,1,2]>(x) c = Conv(t, w) s = Add(c, t) h = HardSwish(s)
              y = Transpose<perm=[0,2,3,1]>(h))";
    QTest::newRow("FusedMatMulActivation")
        << R"(y = ms.FusedMatMulActivation<transB=1, activation="Softmax", activation_axis=2>(x, x))"
        << "t = Transpose<perm=[0,1,3,2]>(x) p = MatMul(x, t) y = Softmax<axis=2>(p)";
  }

  void opsWithoutAKernelMeanWhatTheirDocumentsSay() {
    QFETCH(QString, fused);
    QFETCH(QString, plain);
    const auto model = [](const QString& ops) {
      return modelOfText(
          inDomains(cat("(float[1,3,5,4] x, float[4,4,1,1] w) => (y) {", ops.toStdString(), '}'))
              .toStdString());
    };
    QCOMPARE(disagreement(thorough({model(fused), 0, engineNamed("reference")},
                                   {model(plain), 0, engineNamed("ort")})),
             "");
  }

  void sizesStayExpressions() {
    const ModulePtr module = typed(
        R"((float[n,s,8] x, float[8,24] w, float[24] b, float[2,n,2,p,4] past) => (y, present) {
      y, present = ms.Attention<num_heads=2>(x, w, b, "", past) })");
    const std::vector<Value> results = module->resultsOf(module->entry()->body());
    QCOMPARE(module->type(results[0]).toString(), "f32[n,s,8]");
    QVERIFY(module->type(results[1]).dims->at(3) == Dim::symbol("p") + Dim::symbol("s"));
  }

  void aBadNodeGivesAnError_data() {
    QTest::addColumn<QString>("op");
    QTest::addColumn<QString>("reason");
    QTest::newRow("channels") << "nchwc.ReorderOutput<channels=40>(x)" << "cannot take 40 channels";
    QTest::newRow("half a block") << "nchwc.GlobalMaxPool(x)" << "in blocks of";
    QTest::newRow("weights") << "nchwc.Conv(x, w)" << "cannot be read as";
    QTest::newRow("scales") << "nchwc.Upsample<scales=[2,2]>(x)" << "its scales are [2,2]";
    QTest::newRow("rank") << "nchwc.ReorderInput(r)" << "must have rank 4";
    QTest::newRow("parameters") << R"(ms.FusedConv<activation="Clip">(x, w))" << "too few for Clip";
    QTest::newRow("sum") << R"(ms.FusedConv(x, w, "", x))" << "must be [1,2,5,5]";
    QTest::newRow("heads") << "ms.Attention(r, m)" << "its num_heads is 0";
    QTest::newRow("widths") << "ms.Attention<num_heads=1, qkv_hidden_sizes=[4,4,9]>(r, m)"
                            << "has no 9 columns from 8 on";
    QTest::newRow("halves") << "ms.SwiGLU(x)" << "has no two halves";
  }

  void aBadNodeGivesAnError() {
    QFETCH(QString, op);
    QFETCH(QString, reason);
    const std::string graph =
        cat("(float[1,3,5,5] x, float[2,3,1,1] w, float[1,2,4] r, float[4,12] m) => (y) { y = ",
            op.toStdString(), '}');
    const RunSpec run{modelOfText(inDomains(graph).toStdString()), 0, engineNamed("reference")};
    const QString error =
        errorOf([&] { makeEngine(run, {.threads = 1})->run(inputsOf(run), Progress::none()); });
    QVERIFY2(error.contains(reason), qPrintable(error));
  }
};

QTEST_GUILESS_MAIN(FusedOpsTest)
#include "fused_ops_test.moc"
