#include <QApplication>
#include <QMenu>
#include <QScrollBar>
#include <QSlider>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QTest>

#include "app/workbench/stage_area.h"
#include "core/compiler/passes/framework/pass.h"
#include "core/platform/files.h"
#include "core/support/error.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/findings/findings_view.h"
#include "views/graph/graph_view.h"
#include "views/memory/memory_chart.h"
#include "views/memory/memory_view.h"
#include "views/pipeline/pipeline_editor.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"
#include "views/timeline/rewrite_bar.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// In the classifier: the stem's, two in each block, and the second block's shortcut.
constexpr int kNorms = 6;

std::string detector() { return sourcePath("samples/detector.onnx"); }
std::string classifier() { return sourcePath("samples/classifier.onnx"); }

int64_t countOf(Driver& user, const std::string& op) {
  const auto& counts = user.snapshot().stage->counts.byOp;
  return counts.contains(op) ? counts.at(op) : 0;
}

QString rewriteOnShow(const Driver& user) {
  const RewriteBar& bar = *user.bench.stageArea->rewriteBar;
  return bar.isVisible() ? Driver::textOf(bar) : QString();
}

DType dtypeOf(Driver& user, const std::string& name) {
  return user.snapshot().module().node(user.node(name)).results.front().type.dtype;
}

}  // namespace

class PipelineWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { applyTheme(ThemeChoice::Light); }

  void aPassIsSteppedOneRewriteAtATime() {
    Driver user;
    user.open({classifier()});
    user.clickRow("Passes", "fold-batchnorm");
    user.press(Qt::Key_F11);
    for (int done = 1; done <= kNorms; ++done, user.press(Qt::Key_Period)) {
      VERIFY_CONTAINS(rewriteOnShow(user), qcat("Rewrite ", done, " of "));
      VERIFY_CONTAINS(rewriteOnShow(user), qstr(user.snapshot().rewrite()->rule));
      VERIFY_CONTAINS(rewriteOnShow(user), "BatchNormalization");
      QCOMPARE(countOf(user, "BatchNormalization"), kNorms - done);
      QCOMPARE(user.snapshot().module().node(user.window.selection().node()).op, "Conv");
      QVERIFY(user.graphShows(user.window.selection().node()));
    }
    QTest::keyClick(&user.find<QSlider>("Rewrites made"), Qt::Key_Home);
    user.window.settle();
    QCOMPARE(countOf(user, "BatchNormalization"), kNorms);
    user.press(Qt::Key_F10);
    user.press(Qt::Key_F10);
    user.press(Qt::Key_Comma);
    QCOMPARE(countOf(user, "BatchNormalization"), kNorms - 1);

    user.press(Qt::Key_F11, Qt::ShiftModifier);
    QCOMPARE(rewriteOnShow(user), "");
    QCOMPARE(countOf(user, "BatchNormalization"), 0);
    user.press(Qt::Key_Left, Qt::AltModifier);
    QCOMPARE(countOf(user, "BatchNormalization"), kNorms - 1);
  }

  void runningOnStopsWhereTheSelectedNodeChanges() {
    Driver user;
    user.open({classifier()});
    user.clickRow("Passes", "infer-shapes");
    user.clickInGraph(user.node("block1/b/norm"));
    user.press(Qt::Key_F8);
    QCOMPARE(user.snapshot().header().name, "fold-batchnorm");
    VERIFY_CONTAINS(rewriteOnShow(user), "block1/b/norm");
    QCOMPARE(countOf(user, "BatchNormalization"), kNorms - 3);  // It is the third.
    QCOMPARE(user.snapshot().module().node(user.window.selection().node()).op, "Conv");
  }

  void theInspectorTellsLineageAndRefusals() {
    Driver user;
    user.open({classifier()});
    user.clickRow("Passes", "import");
    user.clickInGraph(user.node("stem/norm"));
    VERIFY_CONTAINS(user.inspectorText(), "Becomes replaced by");
    user.clickRow("Passes", "dce");
    VERIFY_CONTAINS(user.inspectorText(), "Comes from stem/conv Conv stem/norm BatchNormalization");
    user.clickLink("stem/norm");
    QCOMPARE(user.snapshot().header().name, "import");

    user.togglePass("bind-params");
    VERIFY_CONTAINS(user.inspectorText().section("Why not?", 1), "constant");

    user.open({detector()});
    user.clickRow("Passes", "fuse");
    QVERIFY(!user.snapshot().stage->history.declined.empty());
    const Declined boundary = user.snapshot().stage->history.declined.front();
    user.clickInGraph(boundary.node);
    VERIFY_CONTAINS(user.inspectorText().section("Why not?", 1), qstr(boundary.reason));
  }

  void twoStagesScrollTogether() {
    Driver user;
    user.open({classifier()});
    user.command("stage dce");
    user.choose("Compare with", "import");
    user.press(Qt::Key_Backslash, Qt::ControlModifier);
    const StageArea& area = *user.bench.stageArea;
    QVERIFY(area.baseGraph->isVisible() && !area.text->isVisible());
    const GraphCanvas& left = area.baseGraph->canvas();

    QCOMPARE(left.diagram()->snapshot->header().name, "import");

    const NodeId relu = user.node("block2/relu");
    user.clickInGraph(relu);
    QVERIFY(left.visibleRect().contains(left.diagram()->boxOf(relu)->rect.center()));
    const double zoom = left.camera().zoom;
    user.press(Qt::Key_Plus);
    QVERIFY(left.camera().zoom > zoom);
    QVERIFY(left.visibleRect().contains(left.diagram()->boxOf(relu)->rect.center()));

    user.window.resize(1600, 560);
    user.clickTab("Text");
    QVERIFY(area.baseText->isVisible() && !area.graph->isVisible());
    const NodeId pool = user.node("stem/pool");
    const auto heightIn = [&](const TextView& view) {
      return view.area().pointOf(view.area().rows().listing().definitionOf(pool)->begin).y();
    };
    area.text->area().verticalScrollBar()->setValue(0);
    area.text->area().verticalScrollBar()->setValue(
        static_cast<int>(*area.text->area().rows().rowOf(pool)));
    user.window.settle();
    QVERIFY(area.baseText->area().rows().rowOf(pool) != area.text->area().rows().rowOf(pool));
    QCOMPARE(heightIn(*area.baseText), heightIn(*area.text));

    user.press(Qt::Key_Backslash, Qt::ControlModifier);
    QVERIFY(area.graph->isVisible() && area.text->isVisible() && !area.baseText->isVisible());
  }

  void statisticsGiveMacsAndBytesForEachStage() {
    Driver user;
    user.window.open({.paths = {classifier()}, .options = {.pins = {.dims = {{"batch", 1}}}}});
    user.window.settle();
    user.showPanel("Statistics");
    user.clickRow("Statistics", "dce");
    QCOMPARE(user.snapshot().header().name, "dce");
    // Output pixels × filters × (channels × window) for the six convolutions, then the dense layer.
    const int macs =
        32 * 32 * 16 * 27 + 2 * (16 * 16 * 16 * 144) + 8 * 8 * 32 * (144 + 288 + 16) + 320;
    const auto exactly = [&](const QString& stage, int column) {
      const QString tip =
          user.row("Statistics", stage).siblingAtColumn(column).data(Qt::ToolTipRole).toString();
      return tip.section('>', 1).section('<', 0, 0).toInt();
    };
    QCOMPARE(exactly("dce", 2), macs);
    // Each folded normalisation gives up four floats a channel, and leaves a bias.
    QCOMPARE(exactly("dynamic-to-static", 3) - exactly("dce", 3), (3 * 16 + 3 * 32) * 3 * 4);
    user.clickRow("Statistics", "fuse");
    QVERIFY(exactly("fuse", 4) < exactly("dce", 4));
  }

  void layoutAndPrecisionAreSwitches() {
    Driver user;
    user.open({classifier()});
    user.clickTab("Pipeline");
    user.choose("Precision", "fp16");
    QCOMPARE(dtypeOf(user, "head/softmax"), DType::F16);
    user.clickBox("Keep in fp32", "Softmax");
    QCOMPARE(dtypeOf(user, "head/softmax"), DType::F32);
    user.clickInGraph(user.node("stem/pool"));
    user.clickBox("Keep in fp32", "stem/pool");
    QCOMPARE(dtypeOf(user, "stem/pool"), DType::F32);
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(dtypeOf(user, "stem/pool"), DType::F16);

    user.choose("Layout", "NHWC");
    VERIFY_CONTAINS(user.inspectorText(), "[batch,16,16,16]");
    user.clickInGraph(user.node("block2/relu"));
    VERIFY_CONTAINS(user.inspectorText(), "[batch,8,8,32]");
  }

  void passesCanBeRemovedMovedAddedSavedAndLoaded() {
    Driver user;
    user.open({classifier()});
    user.clickTab("Pipeline");
    const QStringList usual = user.column("Passes", 0);
    user.clickRow("Order", "fold-batchnorm");
    user.clickButton(*user.bench.pipeline, "Remove the pass");
    QVERIFY(!user.column("Passes", 0).contains("fold-batchnorm"));
    user.clickRow("Order", "dce");
    user.clickButton(*user.bench.pipeline, "Run it earlier");
    user.clickButton(*user.bench.pipeline, "Add a pass");
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    QVERIFY(menu);
    const auto actions = menu->actions();
    QTest::mouseClick(
        menu, Qt::LeftButton, {},
        menu->actionGeometry(*std::ranges::find(actions, "canonicalize", &QAction::text)).center());
    user.returnToWindow();
    const QStringList edited = user.column("Passes", 0);
    VERIFY_CONTAINS(edited.join(' '), "canonicalize dce canonicalize cse");

    const QString path = folder_.filePath("mine.toml");
    user.clickButton(*user.bench.pipeline, "Save");
    user.answerDialog(path);
    user.command("presets default");
    QCOMPARE(user.column("Passes", 0), usual);
    user.clickButton(*user.bench.pipeline, "Load");
    user.answerDialog(path);
    QCOMPARE(user.column("Passes", 0), edited);

    writeFileAtomically(path.toStdString(), "version = 1\npasses = 3\n");
    user.clickButton(*user.bench.pipeline, "Load");
    user.answerDialog(path);
    VERIFY_CONTAINS(user.window.error(), "mine.toml");
    QCOMPARE(user.column("Passes", 0), edited);

    for (const PipelinePreset& preset : pipelinePresets()) {
      user.command("presets " + qstr(preset.name));
      QCOMPARE(user.window.error(), "");
      QVERIFY(user.snapshot().timeline().options().passes == loadPipeline(preset.name).passes);
    }
  }

  void aNodeLeadsToItsLoopsCodeAndAssembly() {
    Driver user;
    user.open({classifier()});
    QCOMPARE(user.row("Passes", "assembly").siblingAtColumn(1).data(), "");
    user.clickInGraph(user.node("head/softmax"));
    user.clickLink("Loops");
    QVERIFY(user.snapshot().stage->needsPins);
    QCOMPARE(user.row("Passes", "select-kernels").data(Qt::AccessibleDescriptionRole),
             "needs sizes");
    user.clickButton(*user.bench.stageArea, "Pin sizes");
    QTest::keyClicks(&user.find<QSpinBox>("batch"), "2");
    QTest::keyClick(&user.find<QSpinBox>("batch"), Qt::Key_Return);
    user.returnToWindow();
    QCOMPARE(user.snapshot().header().name, "lower-loops");
    QVERIFY(!user.snapshot().stage->failed);
    QVERIFY(user.textShows(user.window.selection().node()));

    user.open({detector()});
    user.clickInGraph(user.node("stem/sigmoid"));
    for (const auto& [link, level] : {std::pair("Loops", Level::Loops),
                                      {"LLVM", Level::Llvm},
                                      {"Assembly", Level::Assembly},
                                      {"Graph", Level::Graph}}) {
      user.clickLink(link);
      QCOMPARE(user.snapshot().header().level, level);
      QVERIFY2(user.textShows(user.window.selection().node()), link);
    }
    QCOMPARE(user.selectedName(), "stem/sigmoid");
  }

  void theMemoryPlanIsLinkedToTheGraph() {
    Driver user;
    user.open({detector()});
    user.showPanel("Memory");
    const Timeline& timeline = user.snapshot().timeline();
    const MemoryReport plan =
        analyzeMemory(*timeline.stage(timeline.findStage("plan-memory"), Progress::none())->module);
    VERIFY_CONTAINS(Driver::textOf(*user.bench.docks.named("Memory").view()),
                    qcat(plan.buffers.size(), " buffers"));
    auto& chart = user.find<MemoryChart>("Buffer lifetimes");
    const auto largest = std::ranges::max_element(plan.buffers, {}, &Buffer::bytes);
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.rectOf(*largest).center().toPoint());
    user.window.settle();
    QVERIFY(user.graphShows(user.window.selection().node()));

    user.open({classifier()});
    VERIFY_CONTAINS(Driver::textOf(*user.bench.docks.named("Memory").view()), "batch");
    user.clickButton(*user.bench.docks.named("Memory").view(), "Pin sizes");
    QVERIFY(user.find<QSpinBox>("batch").isVisible());
  }

  void aFailedPassShowsItsErrorAndEarlierStagesStayUsable() {
    const Pass broken{"broken", "", [](Rewriter&, const Progress&) { fail("out of ideas"); }};
    Driver user;
    user.window.open(
        {.paths = {detector()}, .options = {.customPasses = {std::make_shared<Pass>(broken)}}});
    user.window.settle();
    QCOMPARE(user.row("Passes", "broken").data(Qt::AccessibleDescriptionRole), "failed");
    QCOMPARE(user.row("Passes", "dce").data(Qt::AccessibleDescriptionRole), "");
    user.clickCard(*user.bench.findings, "broken", "Show");
    QCOMPARE(user.snapshot().header().name, "broken");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.stageArea), "out of ideas");
    user.press(Qt::Key_BracketLeft);
    QVERIFY(!Driver::textOf(*user.bench.stageArea).contains("out of ideas"));
    user.clickInGraph(user.node("stem/conv"));
    VERIFY_CONTAINS(user.inspectorText(), "kernel_shape");
  }

 private:
  QTemporaryDir folder_;
};

QTEST_MAIN(PipelineWindowTest)
#include "pipeline_window_test.moc"
