#include <QFileInfo>
#include <QTemporaryDir>
#include <QTest>

#include <fstream>

#include "core/compiler/sources/onnx/export.h"
#include "core/compiler/sources/onnx/import.h"
#include "core/session/open.h"
#include "core/support/text.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "tests/core/compiler/passes/equivalence.h"
#include "tests/core/compiler/passes/random_graph.h"
#include "tests/support/corpus_inputs.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

/// Every stage of a whole model, exported and run on ONNX Runtime.
class StagesTest : public QObject {
  Q_OBJECT

 private slots:
  void everyStageGivesTheOriginalsOutputs_data() {
    QTest::addColumn<QString>("path");
    QTest::addColumn<bool>("isSmooth");
    const auto add = [](const std::string& path, bool isSmooth) {
      QTest::newRow(path.substr(path.rfind('/') + 1).c_str())
          << QString::fromStdString(path) << isSmooth;
    };
    for (const char* name :
         {"samples/detector", "samples/classifier", "tests/fixtures/cases/pad_maxpool",
          "tests/fixtures/cases/reflect_pad_chain", "tests/fixtures/cases/resize_float_scales"})
      add(sourcePath(cat(name, ".onnx")), true);
    for (const char* name :
         {"bert_toy", "gpt2_past", "gtcrn_stream", "llama_attention_functions", "micro_kws_fp32",
          "micro_kws_qdq", "micro_kws_qoperator", "mnist_opset7", "nanotrack_backbone",
          "nanotrack_head", "ppocr_v3_det", "resnet8_fp16", "scan_lstm_cntk", "silero_vad",
          "tiny_llama_fp16/model", "yolox_nano", "yunet_n_dynamic", "basic_pitch_nmp",
          "attention_loop_opset24"})
      add(corpusPath(cat("models/", name, ".onnx")), true);
    // They sort or select by score, so one rounding can reorder their outputs.
    for (const char* name : {"deimv2_atto", "yolact_postprocess_nms"})
      add(corpusPath(cat("models/", name, ".onnx")), false);
  }

  void everyStageGivesTheOriginalsOutputs() {
    QFETCH(QString, path);
    QFETCH(bool, isSmooth);
    REQUIRE_FILE(path);
    PipelineOptions options{.target = loadTarget("nnapi"), .channelsLast = true};
    NamedTensors given;
    suitInputs(path.section("/models/", -1), options, given);
    const TimelinePtr pinned = openTimeline({path.toStdString()}, options);
    const Original original(pinned, given);
    options.pins = {};
    QCOMPARE(original.faultOfAnyStage(*pinned->withOptions(options)), "");
    QCOMPARE(original.faultOfAnyStage(*pinned->withOptions({.pins = pinned->options().pins})), "");

    // f16 has 11 bits and bf16 has 8; a hundred layers lose about six of them.
    for (const auto& [dtype, tolerance] : {std::pair{DType::F16, 0x1p-5}, {DType::BF16, 0x1p-2}}) {
      options.precision = dtype;
      const StagePtr lowered = stageNamed(pinned->withOptions(options));
      QCOMPARE(lowered->error, "");
      const QString fault = original.faultOf(lowered->module, tolerance);
      QVERIFY2(fault.isEmpty() || (!isSmooth && fault.contains(" is off by ")), qPrintable(fault));
    }
  }

  void randomGraphsSurviveRandomPipelines() {
    std::vector<std::string> names;
    for (const KnownPass& pass : knownPasses()) names.push_back(pass.name);
    const int trials = qEnvironmentVariableIntValue("IRSCOPE_TRIALS");
    for (int seed = 0; seed < std::max(trials, 60); ++seed) {
      std::mt19937 random(seed);
      const std::string graph = randomGraph(random, 14);
      PipelineOptions options{.channelsLast = random() % 2 == 0};
      if (random() % 2 == 0) options.target = loadTarget(random() % 2 == 0 ? "nnapi" : "vitis-dpu");
      if (seed % 3 != 0) {
        options.passes = {"bind-params", "infer-shapes"};
        options.passes->resize(std::min<size_t>(random() % 6, 2));
        for (int i = 0; i < 14; ++i) options.passes->push_back(names[random() % names.size()]);
      }
      const TimelinePtr timeline = modelOfText(graph)->withOptions(options);
      const Original original(timeline);
      const StagePtr last = timeline->stage(timeline->lastGraphStage(), Progress::none());
      const QString context =
          QString::fromStdString(cat(" (seed ", seed, ")\n", pipelineText(options, "p"), graph));
      QVERIFY2(!last->failed, qPrintable(last->error.c_str() + context));
      if (!original.faultOf(last->module).isEmpty())
        QFAIL(qPrintable(original.faultOfAnyStage(*timeline) + context));
      const QString ours = original.faultOn(engineNamed("compiled"), last->module);
      QVERIFY2(ours.isEmpty(), qPrintable(ours + context));
    }
  }

  void randomGraphsKeepAnEmptyBatch() {
    int compared = 0;
    for (int seed = 0; seed < std::max(qEnvironmentVariableIntValue("IRSCOPE_TRIALS"), 40);
         ++seed) {
      std::mt19937 random(seed);
      const std::string graph = randomGraph(random, 6, "n");
      const TimelinePtr timeline = modelOfText(graph);
      std::optional<Original> original;
      const NamedTensors empty{{"x", Tensor(DType::F32, {0, 3, 7, 6})}};
      // ONNX Runtime refuses an empty batch in some ops.
      if (!errorOf([&] { original.emplace(timeline, empty); }).isEmpty()) continue;
      ++compared;
      const ModulePtr last = timeline->stage(timeline->lastGraphStage(), Progress::none())->module;
      const QString fault =
          original->faultOf(last) + original->faultOn(engineNamed("compiled"), last);
      QVERIFY2(fault.isEmpty(), qPrintable(fault + cat(" (seed ", seed, ")\n", graph).c_str()));
    }
    QVERIFY(compared >= 20);
  }

  void largeWeightsGoToAFileOfTheirOwn() {
    const TimelinePtr timeline = openTimeline({sourcePath("samples/detector.onnx")}, {});
    const ModulePtr module = stageNamed(timeline)->module;
    const QTemporaryDir folder;
    const std::string path = folder.filePath("big.onnx").toStdString();
    saveOnnx(module, path, {.mostInlineBytes = 1000});
    QVERIFY(QFileInfo(folder.filePath("big.onnx.data")).size() > QFileInfo(path.c_str()).size());
    QCOMPARE(Original(openTimeline({path}, {})).faultOf(module, 0), "");

    const std::string other = folder.filePath("other.onnx").toStdString();
    std::ofstream(other + ".data") << "someone else's";
    QVERIFY(
        errorOf([&] { saveOnnx(module, other, {.mostInlineBytes = 1000}); }).contains("exists"));
  }
};

QTEST_GUILESS_MAIN(StagesTest)
#include "stages_test.moc"
