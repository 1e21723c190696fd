#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/ir/printer.h"
#include "core/compiler/passes/framework/pass.h"
#include "core/compiler/timeline/lineage.h"
#include "core/session/open.h"
#include "core/support/error.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

const Progress& kNone = Progress::none();

/// The first BatchNorm can fold; the second cannot, as `d` has another user.
TimelinePtr twoNorms() {
  return modelOfText(R"((float[1,1,4,4] x) => (y) <float[1,1,1,1] w = {2}, float[1] s = {3}> {
    c = Conv(x, w)
    n = BatchNormalization(c, s, s, s, s)
    d = Conv(n, w)
    m = BatchNormalization(d, s, s, s, s)
    y = Add(m, d) })");
}

NodeId importedId(const TimelinePtr& timeline, const std::string& name) {
  const std::vector<const Node*> nodes = timeline->stage(0, kNone)->module->allNodes();
  return (*std::ranges::find(nodes, name, &Node::name))->id;
}

}  // namespace

/// Stages, stepping, lineage, and pipelines as files.
class HistoryTest : public QObject {
  Q_OBJECT

 private slots:
  void steppingShowsEachRewriteInTurn() {
    const TimelinePtr timeline = openTimeline({sourcePath("samples/classifier.onnx")},
                                              {.channelsLast = true, .precision = DType::F16});
    for (const char* pass : {"fold-batchnorm", "convert-layout", "mixed-precision"}) {
      const size_t index = timeline->findStage(pass);
      const std::vector<Rewrite>& rewrites = timeline->stage(index, kNone)->history.rewrites;
      QVERIFY(rewrites.size() > 2);
      QCOMPARE(timeline->afterRewrites(index, 0, kNone), timeline->stage(index - 1, kNone)->module);
      for (size_t i = 0; i < rewrites.size(); ++i) {
        const ModulePtr before = timeline->afterRewrites(index, i, kNone);
        const ModulePtr after = timeline->afterRewrites(index, i + 1, kNone);
        QVERIFY(after->info().invalidNodes.empty());
        for (const NodeId id : rewrites[i].matched) QVERIFY(before->find(id));
        for (const NodeId id : rewrites[i].erased) QVERIFY(!after->find(id));
        for (const NodeId id : rewrites[i].created)
          QVERIFY(!before->find(id) &&
                  (after->find(id) || std::ranges::count(rewrites[i].erased, id) > 0));
      }
    }
  }

  void lineageRunsBothWays() {
    const TimelinePtr timeline = twoNorms();
    const size_t last = timeline->defaultStage();
    const Lineage ofNorm = lineageOf(*timeline, 0, importedId(timeline, "n"), last);
    QCOMPARE(ofNorm.heirs.size(), 1);
    QCOMPARE(stageNamed(timeline)->module->node(ofNorm.heirs[0]).op, "Conv");
    QCOMPARE(ofNorm.future.at(0).rule, "batchnorm-into-conv");
    QCOMPARE(ofNorm.future.at(0).effect, Effect::Replaced);

    const Lineage ofConv = lineageOf(*timeline, last, ofNorm.heirs[0], last);
    QCOMPARE(ofConv.sources, (std::vector{importedId(timeline, "c"), importedId(timeline, "n")}));
    QCOMPARE(ofConv.past.at(0).effect, Effect::Created);
    QCOMPARE(timeline->follow(importedId(timeline, "n"), 0, last, kNone), ofNorm.heirs[0]);
  }

  void aPatternSaysWhyItDeclined() {
    const TimelinePtr timeline = twoNorms();
    const auto refusals = whyNot(*timeline, importedId(timeline, "m"), timeline->defaultStage());
    QCOMPARE(refusals.at(0).stage, timeline->findStage("fold-batchnorm"));
    QCOMPARE(refusals.at(0).reason, "the Conv's result has other users");
  }

  void runsOnToTheNextChange() {
    const TimelinePtr timeline = twoNorms();
    const RewritePlace from{timeline->findStage("fold-constants"), 0};
    const auto place = nextChange(*timeline, importedId(timeline, "m"), from, timeline->size());
    QVERIFY(place == (RewritePlace{timeline->findStage("decompose"), 0}));
    QVERIFY(!nextChange(*timeline, importedId(timeline, "m"), {place->stage, 1}, timeline->size()));
  }

  void changedOptionsRecomputeOnlyWhatFollows() {
    const TimelinePtr plain = twoNorms();
    const TimelinePtr lowered = plain->withOptions({.precision = DType::F16});
    QCOMPARE(stageNamed(lowered, "dce"), stageNamed(plain, "dce"));
    QVERIFY(stageNamed(lowered, "mixed-precision")->changed);
    QVERIFY(!stageNamed(plain, "mixed-precision")->changed);
  }

  void aFailedPassLeavesTheEarlierStages() {
    const auto broken =
        std::make_shared<Pass>("broken", "", [](Rewriter&, const Progress&) { fail("no luck"); });
    const TimelinePtr timeline = twoNorms()->withOptions({.customPasses = {broken}});
    QCOMPARE(stageNamed(timeline, "broken")->error, "broken failed: no luck");
    QVERIFY(stageNamed(timeline, "dce")->failed);
    QVERIFY(!stageNamed(timeline, "canonicalize")->failed);
    QCOMPARE(stageNamed(timeline, "broken")->module, stageNamed(timeline, "canonicalize")->module);
  }

  void theFrozenPipelineOpensWhole() {
    const PipelineOptions options =
        loadPipeline(sourcePath("tests/fixtures/formats/pipeline_1.toml"));
    QCOMPARE(join(*options.passes, " "),
             "bind-params infer-shapes canonicalize convert-layout mixed-precision fuse");
    QCOMPARE(join(options.skipped, " "), "canonicalize");
    QCOMPARE(join(options.fixes, " "), "split-maxpool");
    QCOMPARE(options.target->name, "frozen");
    QVERIFY(options.channelsLast);
    QCOMPARE(options.precision, DType::BF16);
    QCOMPARE(join(options.keptInF32, " "), "Softmax head/conv");
  }

  void aSavedPipelineReadsBack() {
    PipelineOptions saved = loadPipeline(sourcePath("tests/fixtures/formats/pipeline_1.toml"));
    saved.keptInF32.insert("a \"quoted\"\\name\nwith 日本語");
    const QTemporaryDir folder;
    const std::string path = folder.filePath("p.toml").toStdString();
    PipelineOptions read = parsePipeline(pipelineText(saved, path), path);
    QCOMPARE(read.target->name, "frozen");
    read.target = saved.target;
    QVERIFY(read == saved);
  }

  void everyPresetRuns() {
    QCOMPARE(pipelinePresets().size(), 5);
    for (const PipelinePreset& preset : pipelinePresets()) {
      const TimelinePtr timeline =
          openTimeline({sourcePath("samples/detector.onnx")}, loadPipeline(preset.name));
      QCOMPARE(timeline->stage(timeline->lastGraphStage(), kNone)->error, "");
    }
  }

  void pipelinesAsPeopleTypeThem() {
    const PipelineOptions options = parsePipeline(
        "\xEF\xBB\xBF"
        "format = 1\r\nprecision\u00A0= \u201CFP16\u201D\r\nskipped = 'cse'\r\n",
        "p.toml");
    QCOMPARE(options.precision, DType::F16);
    QVERIFY(options.skipped.contains("cse"));
  }

  void aBadPipelineNamesItsLineAndKey() {
    const auto errorIn = [](const char* text) {
      return errorOf([&] { parsePipeline(text, "p.toml"); });
    };
    QVERIFY(errorIn("format = 1\npasses = ['cse',\n 'fold']")
                .startsWith("p.toml:3: passes: there is no pass 'fold'"));
    QVERIFY(errorIn("format = 1\nlayuot = 'nhwc'")
                .startsWith("p.toml:2: layuot: there is no such key"));
    QVERIFY(errorIn("format = 1\nprecision = 'int8'").startsWith("p.toml:2: precision:"));
    QVERIFY(errorIn("format = 2\nnew = 1").contains("needs a newer irscope"));
    QVERIFY(errorIn("passes = []").contains("starts with format = 1"));
  }
};

QTEST_GUILESS_MAIN(HistoryTest)
#include "history_test.moc"
