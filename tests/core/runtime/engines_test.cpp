#include <QDirIterator>
#include <QTest>

#include "core/runtime/inputs/inputs.h"
#include "core/session/open.h"
#include "tests/support/corpus_inputs.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

ModulePtr lastStageOf(const TimelinePtr& timeline) {
  return timeline->stage(timeline->lastGraphStage(), Progress::none())->module;
}

Tensor integers(Shape shape, const std::vector<int64_t>& values, DType dtype = DType::I64) {
  return Tensor::fromInts(dtype, std::move(shape), values);
}

/// The stages and engines on which a model of ordinary layers has to run by itself.
void addNativeRows(const char* name, const std::string& path, int tensors) {
  const auto add = [&](const char* variant, const char* stage, const EngineKind* engine, bool bound,
                       int least) {
    QTest::addRow("%s %s", name, variant)
        << QString::fromStdString(path) << stage << engine << bound << least;
  };
  add("as imported", "import", engineNamed("compiled"), true, tensors);
  add("by default", "", engineNamed("compiled"), true, tensors / 2);
  add("fused", "fuse", engineNamed("compiled"), true, tensors / 4);
  add("unbound", "fuse", engineNamed("compiled"), false, tensors / 4);
  add("on reference", "fuse", engineNamed("reference"), true, tensors / 2);
  add("exported", "fuse", engineNamed("ort"), true, tensors / 2);
}

}  // namespace

class EnginesTest : public QObject {
  Q_OBJECT

 private slots:
  void everyLayerAgreesWithOrt_data() {
    QTest::addColumn<QString>("path");
    QTest::addColumn<QString>("stage");
    QTest::addColumn<const EngineKind*>("engine");
    QTest::addColumn<bool>("bindsParameters");
    QTest::addColumn<int>("leastTensors");
    // The counts are those of the files' ops.
    addNativeRows("detector", sourcePath("samples/detector.onnx"), 77);
    addNativeRows("classifier", sourcePath("samples/classifier.onnx"), 24);
    addNativeRows("yolox_nano", corpusPath("models/yolox_nano.onnx"), 369);
    addNativeRows("nanotrack_head", corpusPath("models/nanotrack_head.onnx"), 89);
    addNativeRows("nanotrack_backbone", corpusPath("models/nanotrack_backbone.onnx"), 105);
    addNativeRows("mnist", corpusPath("models/mnist_opset7.onnx"), 12);
  }

  void everyLayerAgreesWithOrt() {
    QFETCH(QString, path);
    QFETCH(QString, stage);
    QFETCH(const EngineKind*, engine);
    QFETCH(bool, bindsParameters);
    QFETCH(int, leastTensors);
    REQUIRE_FILE(path);
    PipelineOptions options;
    if (!bindsParameters) options.skipped = {"bind-params"};
    const TimelinePtr timeline = openTimeline({path.toStdString()}, options);
    const ComparisonRequest request = againstOrt(timeline, stage.toStdString(), engine);
    const Comparison comparison = compareRuns(request);
    QCOMPARE(firstMismatch(comparison), "");
    QCOMPARE(plainDifference(request, comparison.sizeGuess), "");
    QCOMPARE_GE(std::ssize(comparison.tensors), leastTensors);
    QVERIFY(comparison.delegated.empty());
  }

  void anyModelAgreesWithOrt_data() {
    QTest::addColumn<QString>("path");
    for (const std::string& folder : {sourcePath("tests/fixtures/cases"), corpusPath("models")}) {
      const QDir root(QString::fromStdString(folder));
      for (QDirIterator files(root.path(), {"*.onnx"}, QDir::Files, QDirIterator::Subdirectories);
           files.hasNext();) {
        const QString path = files.next();
        QTest::newRow(qPrintable(root.relativeFilePath(path))) << path;
      }
    }
    if (!hasCorpus()) QTest::newRow("the corpus") << QString::fromStdString(corpusPath("models"));
  }

  void anyModelAgreesWithOrt() {
    QFETCH(QString, path);
    REQUIRE_FILE(path);
    PipelineOptions options;
    NamedTensors inputs;
    suitInputs(QTest::currentDataTag(), options, inputs);
    const TimelinePtr timeline = openTimeline({path.toStdString()}, options);
    for (const auto& [stage, engine] : {std::pair{"import", engineNamed("compiled")},
                                        {"fuse", engineNamed("compiled")},
                                        {"fuse", engineNamed("ort")}}) {
      ComparisonRequest request = againstOrt(timeline, stage, engine);
      request.inputs = inputs;
      QCOMPARE(disagreement(request), "");
    }
  }

  void threadsShareTheWork() {
    ComparisonRequest request =
        againstOrt(openTimeline({sourcePath("samples/detector.onnx")}, {}), "import");
    request.threads = 3;
    QCOMPARE(disagreement(request), "");
  }

  void plansFollowTheSizesOfEachRun() {
    const ModulePtr module = lastStageOf(modelOfText(R"((float[n] x) => (float[k] y) {
      where = NonZero(x)
      shape = Shape(x)
      size = Cast<to=1>(shape)
      places = Cast<to=1>(where)
      shifted = Add(places, size)
      flat = Constant<value_ints=[-1]>()
      y = Reshape(shifted, flat) })"));
    const auto engine = makeEngine(engineNamed("compiled"), module, {.threads = 1});
    const auto run = [&](const std::vector<int64_t>& x) {
      engine->run({{"x", integers({std::ssize(x)}, x, DType::F32)}}, Progress::none());
      return engine->outputs()[0].tensor.toInts();
    };
    QCOMPARE(run({0, 1, 1}), (Shape{4, 5}));
    QCOMPARE(run({1, 0, 0}), Shape{3});
    QCOMPARE(run({0, 0, 0}), Shape{});
    // As many elements as the first time, but the size of x is a constant of the plan.
    QCOMPARE(run({0, 1, 1, 0}), (Shape{5, 6}));

    const double compiled = engine->compileMilliseconds();
    QCOMPARE(run({1, 1, 0}), (Shape{3, 4}));
    QCOMPARE(engine->compileMilliseconds(), compiled);
  }

  void watchingChangesNothing() {
    const ModulePtr module = lastStageOf(openTimeline({sourcePath("samples/detector.onnx")}, {}));
    const NamedTensors inputs = completeInputs(*module, {}, 0).tensors;
    const auto engine = makeEngine(engineNamed("compiled"), module, {.threads = 1});
    engine->run(inputs, Progress::none());
    const Tensor unwatched = engine->outputs()[0].tensor;

    std::vector<std::string> seen;
    engine->start(inputs, {{"stem/sigmoid", "stem/silu"},
                           [&](const std::string& name, const Tensor&) { seen.push_back(name); }});
    while (engine->advance(Progress::none())) continue;
    QCOMPARE(seen, std::vector<std::string>{"stem/silu"});
    QVERIFY(engine->outputs()[0].tensor == unwatched);
  }

  void aCancelledRunCanStartAgain() {
    const ModulePtr module = lastStageOf(openTimeline({sourcePath("samples/detector.onnx")}, {}));
    const NamedTensors inputs = completeInputs(*module, {}, 0).tensors;
    for (const EngineKind* kind : {engineNamed("compiled"), engineNamed("reference")}) {
      const auto engine = makeEngine(kind, module, {.threads = 1});
      engine->run(inputs, Progress::none());
      const Tensor expected = engine->outputs()[0].tensor;

      Progress progress([&](double fraction, std::string_view) {
        if (fraction > 0.5) progress.cancel();
      });
      QVERIFY_THROWS_EXCEPTION(Cancelled, engine->run(inputs, progress));
      engine->run(inputs, Progress::none());
      QVERIFY(engine->outputs()[0].tensor == expected);
    }
  }

  void anIndexOutOfRangeNamesTheNode() {
    const ModulePtr module =
        lastStageOf(modelOfText("(float[3] x, int64[1] i) => (y) { [pick] y = Gather(x, i) }"));
    const NamedTensors inputs = completeInputs(*module, {{"i", integers({1}, {3})}}, 0).tensors;
    for (const EngineKind* kind :
         {engineNamed("compiled"), engineNamed("reference"), engineNamed("ort")}) {
      const QString error =
          errorOf([&] { makeEngine(kind, module)->run(inputs, Progress::none()); });
      QVERIFY2(error.contains("'pick'"), qPrintable(error));
    }
  }
};

QTEST_GUILESS_MAIN(EnginesTest)
#include "engines_test.moc"
