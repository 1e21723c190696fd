#include <QTemporaryDir>
#include <QTest>

#include <ranges>

#include "core/compiler/ir/lookup.h"
#include "core/compiler/sources/onnx/export.h"
#include "core/compiler/timeline/lineage.h"
#include "core/platform/files.h"
#include "core/runtime/diagnosis/sentences.h"
#include "core/runtime/ort/worker.h"
#include "core/session/compare.h"
#include "core/session/open.h"
#include "core/toolchains/ort/transformers.h"
#include "tests/support/corpus_inputs.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

const Progress& none() { return Progress::none(); }

PipelineOptions withOrt(PipelineOptions options = {}) {
  options.toolchain.name = "ort";
  return options;
}

TimelinePtr openCase(const std::string& name, PipelineOptions options = {}) {
  return openModel(sourcePath("tests/fixtures/ort/" + name + ".onnx"), withOrt(std::move(options)));
}

QStringList changingStages(const Timeline& timeline) {
  QStringList names;
  for (size_t i = 1; i < timeline.size(); ++i)
    if (timeline.stage(i, none())->changed) names << timeline.headers()[i].name.c_str();
  return names;
}

}  // namespace

class OrtToolchainTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  /// In ONNX's text form, which ONNX Runtime cannot read itself.
  TimelinePtr openGraph(const std::string& graph) const {
    const std::string path = folder_.filePath(QTest::currentTestFunction()).toStdString() + ".onnx";
    writeFileAtomically(path, "<ir_version: 8, opset_import: [\"\" : 17]> g " + graph);
    return openModel(path, withOrt());
  }

 private slots:
  void aTransformerStandsWhereItFirstModifies() {
    const auto line = [](const char* name, int modified) {
      return cat("[I:onnxruntime:, graph_transformer.cc:15 Apply] GraphTransformer ", name,
                 " modified: ", modified, " with status: OK\n");
    };
    const std::vector<ort::Transformer> expected{{"C", false}, {"B", true}, {"A", true}};
    QCOMPARE(ort::transformersIn(line("A", 0) + line("C", 0) + line("B", 1) + line("A", 1) +
                                 line("C", 0) + line("B", 1)),
             expected);
  }

  /// ONNX Runtime leaves a rule-based transformer out once it has no rule left.
  void everyRuleIsKnownByItsRealName() {
    for (const char* group : {"Level1_RuleBasedTransformer", "Level2_RuleBasedTransformer"}) {
      const std::vector<std::string> rules = ort::rulesOf(group);
      const auto isRun = [&](const std::set<std::string>& skipped) {
        OrtWorker worker({});
        const std::string path = sourcePath("tests/fixtures/ort/div_mul_int.onnx");
        worker.load({.path = path,
                     .level = ort::Level::All,
                     .logs = true,
                     .config = {{"optimization.disable_specified_optimizers", join(skipped, ";")}}},
                    none());
        return worker.log().find(group) != std::string::npos;
      };
      QVERIFY(!isRun({rules.begin(), rules.end()}));
      QVERIFY(isRun({rules.begin() + 1, rules.end()}));
    }
  }

  void aFusedNodeLeadsBackToTheUsersNodes() {
    const TimelinePtr timeline = openCase("layernorm_pow4");
    QCOMPARE(changingStages(*timeline), QStringList{"LayerNormFusionL1"});
    const size_t index = timeline->findStage("LayerNormFusionL1");
    const ModulePtr model = timeline->stage(0, none())->module;
    const ModulePtr fused = timeline->stage(index, none())->module;
    const NodeId norm = findNode(*fused, "y");
    QCOMPARE(fused->node(norm).op, "LayerNormalization");
    const StageDiff diff = timeline->diff(index - 1, index, none());
    QCOMPARE(diff.added, std::vector{norm});
    QCOMPARE(diff.removed.size(), 9);
    QCOMPARE(lineageOf(*timeline, index, norm, index).sources, diff.removed);
    QCOMPARE(timeline->follow(findNode(*model, "Pow_2"), 0, timeline->size() - 1, none()), norm);
  }

  void aNodeThatStaysKeepsItsIdAndTakesInWhatWasFolded() {
    const TimelinePtr timeline = openCase("pad_maxpool");
    const size_t index = timeline->findStage("Level1_RuleBasedTransformer");
    const ModulePtr model = timeline->stage(0, none())->module;
    const NodeId pad = findNode(*model, "padded");
    const NodeId pool = findNode(*model, "y");
    const StageDiff diff = timeline->diff(0, index, none());
    QCOMPARE(diff.removed, std::vector{pad});
    QCOMPARE(diff.changed.size(), 1);
    QCOMPARE(timeline->follow(pad, 0, index, none()), pool);
    QCOMPARE(lineageOf(*timeline, index, pool, index).sources, (std::vector{pad, pool}));
  }

  void theLevelAndSinglePassesCanBeSwitchedOff() {
    const auto has = [](const TimelinePtr& timeline, const char* name) {
      return std::ranges::count(timeline->headers(), name, &StageHeader::name) > 0;
    };
    const TimelinePtr basic =
        openCase("layernorm_pow4", {.toolchain = {.options = {{"level", "basic"}}}});
    QVERIFY(has(basic, "ConstantFolding") && !has(basic, "ConvActivationFusion"));

    const TimelinePtr without =
        openCase("layernorm_pow4", {.skipped = {"LayerNormFusionL1", "Nonsense"}});
    QVERIFY(without->headers()[without->findStage("LayerNormFusionL1")].skipped);
    QCOMPARE(changingStages(*without), QStringList{"SimplifiedLayerNormFusion"});
    QCOMPARE(without->notices().size(), 1);
    QVERIFY(QString::fromStdString(without->notices()[0]).contains("'Nonsense'"));
  }

  void optionsOfOurPipelineAreRefused() {
    QVERIFY(errorOf([] {
              openCase("pad_maxpool", {.precision = DType::F16});
            }).contains("irscope's own pipeline"));
    QVERIFY(errorOf([] {
              openCase("pad_maxpool", {.toolchain = {.options = {{"level", "9"}}}});
            }).contains("all, extended, basic, off"));
    QVERIFY(errorOf([] {
              openCase("pad_maxpool", {.toolchain = {.options = {{"timeout", "soon"}}}});
            }).contains("number of seconds"));
  }

  void aModelThatItRefusesKeepsItsFirstStage() {
    const TimelinePtr timeline = openGraph("(float[2] x) => (float[2] y) { y = NoSuchOp(x) }");
    QCOMPARE(timeline->stage(0, none())->counts.ops, 1);
    const StagePtr last = timeline->stage(timeline->defaultStage(), none());
    QVERIFY(last->halted);
    QVERIFY2(QString::fromStdString(last->error).contains("NoSuchOp"), last->error.c_str());
  }

  void weightsInAnotherFileReachEveryStage() {
    const std::string path = folder_.filePath("apart.onnx").toStdString();
    const std::string weights = join(std::views::iota(0, 300), ",");
    const TimelinePtr whole =
        modelOfText("(float[300] x) => (float[300] y) <float[300] w = {" + weights +
                    "}> { n = Neg(w) t = Mul(x, n) y = Add(t, w) }");
    saveOnnx(stageNamed(whole, "import")->module, path, {.mostInlineBytes = 0});
    QVERIFY(pathExists(path + ".data"));
    const Diagnosis diagnosis =
        compare({.timeline = openModel(path, withOrt()), .settings = {.trials = {Trial::Mixed}}});
    QCOMPARE(firstMismatch(diagnosis.comparison), QString());
    QCOMPARE(changingStages(*diagnosis.request.a.timeline), QStringList{"ConstantFolding"});
  }

  /// The detector has layers whose channels do not fill a block.
  void blockedTensorsAreTurnedBack() {
    const TimelinePtr timeline = openModel(sourcePath("samples/detector.onnx"), withOrt());
    if (!changingStages(*timeline).contains("NchwcTransformer"))
      QSKIP("it has no blocked layout for this processor");
    const Comparison comparison =
        compare({.timeline = timeline, .settings = {.trials = {Trial::Mixed}}}).comparison;
    QCOMPARE(firstMismatch(comparison), QString());
    int64_t blocked = 0;
    for (const TensorComparison& tensor : comparison.tensors) {
      QVERIFY2(tensor.relativeError < 1e-4, tensor.name.c_str());
      blocked += tensor.reading == "NCHWc" ? 1 : 0;
    }
    QCOMPARE_GE(blocked, timeline->stage(0, none())->counts.byOp.at("Conv") / 2);
  }

  void corpusModelsStepThroughWithNoFalseAlarm_data() {
    QTest::addColumn<QString>("name");
    for (const char* name :
         {"attention_loop_opset24", "bert_toy", "gpt2_past", "llama_attention_functions",
          "micro_kws_fp32", "micro_kws_qdq", "micro_kws_qoperator", "mnist_opset7",
          "nanotrack_backbone", "nanotrack_head", "resnet8_fp16", "scan_lstm_cntk", "silero_vad",
          "tiny_llama_fp16/model", "yunet_n_dynamic"})
      QTest::newRow(name) << QString(name) + ".onnx";
  }

  void corpusModelsStepThroughWithNoFalseAlarm() {
    REQUIRE_CORPUS();
    QFETCH(QString, name);
    PipelineOptions options = withOrt();
    NamedTensors inputs;
    suitInputs(name, options, inputs);
    const TimelinePtr timeline = openModel(corpusPath("models/" + name.toStdString()), options);
    const StagePtr model = timeline->stage(0, none());
    const RunSpec reference{timeline, 0, engineNamed("ort")};
    for (size_t index = 1; index < timeline->size(); ++index) {
      const StagePtr stage = timeline->stage(index, none());
      const char* where = timeline->headers()[index].name.c_str();
      QVERIFY2(!stage->failed, stage->error.c_str());
      if (!stage->changed) continue;
      QVERIFY2(
          stage->module->info().invalidNodes.size() <= model->module->info().invalidNodes.size(),
          where);
      QVERIFY2(stage->counts.unknown == 0 || model->counts.unknown > 0, where);
      const RunSpec tested{timeline, index, reference.engine};
      const Diagnosis diagnosis = diagnose({.a = tested, .b = reference, .inputs = inputs}, {});
      QVERIFY2(diagnosis.comparison.matches(), cat(where, ": ", verdictOf(diagnosis)).c_str());
    }
  }
};

QTEST_GUILESS_MAIN(OrtToolchainTest)
#include "ort_toolchain_test.moc"
