#include <QApplication>
#include <QClipboard>
#include <QScrollBar>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/sources/onnx/import.h"
#include "core/platform/files.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/findings/findings_view.h"
#include "views/findings/fixes_view.h"
#include "views/graph/graph_view.h"
#include "views/tensors/heat_maps.h"
#include "views/tensors/tensors_view.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"

using namespace irscope;
using namespace irscope::test;

namespace {

constexpr int kUnknownColumn = 3;
/// As the `onnx` package counts them.
constexpr int kDetectorConvolutions = 20;

std::string detector() { return sourcePath("samples/detector.onnx"); }
std::string classifier() { return sourcePath("samples/classifier.onnx"); }

QString unknownsAfter(const Driver& user, const QString& pass) {
  return user.row("Passes", pass).siblingAtColumn(kUnknownColumn).data().toString();
}

int convolutionsRejectedFor(const Driver& user, const QString& rule) {
  const QStringList ops = user.column("Rejected", 1);
  const QStringList rules = user.column("Rejected", 2);
  int count = 0;
  for (qsizetype row = 0; row < ops.size(); ++row)
    count += ops[row] == "Conv" && rules[row] == rule;
  return count;
}

int boxesWhere(const Driver& user, const auto& test) {
  return static_cast<int>(std::ranges::count_if(user.bench.graph->canvas().diagram()->boxes, test));
}

}  // namespace

class ModelWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { applyTheme(ThemeChoice::Light); }

  void unboundParametersBreakOffloadAndARunAgrees() {
    Driver user;
    user.open({detector()});
    user.command("target vitis-pyxir");
    QCOMPARE(unknownsAfter(user, "import"), "");
    QCOMPARE(unknownsAfter(user, "dce"), "0");

    user.togglePass("bind-params");
    QVERIFY(unknownsAfter(user, "dce").toInt() > kDetectorConvolutions);
    user.clickCard(*user.bench.findings, "Slice", "Show");
    const NodeId slice = user.window.selection().node();
    QVERIFY(qstr(user.selectedName()).startsWith("stem/"));
    QCOMPARE(user.snapshot().module().node(slice).op, "Slice");
    QVERIFY(user.graphShows(slice) && user.textShows(slice));
    QCOMPARE(boxesWhere(user, std::mem_fn(&GraphBox::isOrigin)), 4);
    VERIFY_CONTAINS(user.inspectorText(), "It starts here");
    VERIFY_CONTAINS(user.inspectorText(), "Appears in infer-shapes");
    QCOMPARE(convolutionsRejectedFor(user, "dynamic-shape"), kDetectorConvolutions);

    user.togglePass("bind-params");
    QCOMPARE(unknownsAfter(user, "dce"), "0");
    QCOMPARE(convolutionsRejectedFor(user, "dynamic-shape"), 0);
    VERIFY_CONTAINS(Driver::textOf(*user.bench.findings), "Sigmoid");

    user.press(Qt::Key_F5);
    QVERIFY(user.column("Layers", 2).count("Concat") > 0);
    QCOMPARE(user.column("Layers", 0).count("✕"), 0);
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors), "Match: no node is at fault");
    user.clickRow("Layers", "stem/concat", 1);
    QCOMPARE(user.selectedName(), "stem/concat");
    const auto& heatMaps = user.find<HeatMaps>("Heat maps");
    QVERIFY(heatMaps.isVisible() && heatMaps.maps());
    const Plane first = heatMaps.maps()->front().plane;
    QCOMPARE(first.width, 64);                                    // every second of 128 columns
    QCOMPARE(first.values, heatMaps.maps()->at(1).plane.values);  // it only moves data

    QTest::keyClick(&user.find<QSpinBox>("Channel"), Qt::Key_Up);
    user.window.settle();
    QVERIFY(heatMaps.maps()->front().plane.values != first.values);
  }

  void graphTextAndInspectorShareOneSelection() {
    Driver user;
    user.open({detector()});
    user.command("target vitis-pyxir");
    user.command("do not group");
    user.clickInGraph(user.node("backbone/down32/conv"));
    QCOMPARE(user.selectedName(), "backbone/down32/conv");
    QVERIFY(user.textShows(user.node("backbone/down32/conv")));
    VERIFY_CONTAINS(user.inspectorText(), "strides [2, 2]");

    user.press(Qt::Key_Up);
    QCOMPARE(user.selectedName(), "backbone/down16/silu");
    user.press(Qt::Key_Home);
    user.clickInText(user.node("backbone/down32/sigmoid"));
    QVERIFY(user.graphShows(user.node("backbone/down32/sigmoid")));
    VERIFY_CONTAINS(user.inspectorText(), "Why it is not on vitis-pyxir");

    user.press(Qt::Key_Home, Qt::ControlModifier);
    user.press(Qt::Key_F, Qt::ControlModifier);
    user.type("CONCAT = CONCAT(");
    QCOMPARE(user.selectedName(), "stem/concat");
    user.press(Qt::Key_Escape);
    user.press(Qt::Key_C, Qt::ControlModifier);
    QCOMPARE(QApplication::clipboard()->text(), "concat = Concat(");
  }

  void steppingHoldsStillAroundTheSelection() {
    Driver user;
    user.open({detector()});
    user.clickButton(user.bench, "Hide idle");
    user.clickRow("Passes", "import");
    user.clickInGraph(user.node("spp/concat"));
    // At the very top, the text could not make up for lines that go.
    user.bench.text->area().verticalScrollBar()->setValue(20);
    const GraphCanvas& canvas = user.bench.graph->canvas();
    const auto onScreen = [&] {
      const NodeId node = user.window.selection().node();
      const size_t offset = user.snapshot().listing->definitionOf(node)->begin;
      return std::pair(canvas.toViewport(canvas.diagram()->boxOf(node)->rect.center()).toPoint(),
                       user.bench.text->area().pointOf(offset).y());
    };
    const auto start = onScreen();
    for (size_t stage = 1; stage <= user.snapshot().timeline().defaultStage(); ++stage) {
      user.press(Qt::Key_BracketRight);
      QCOMPARE(user.snapshot().place.stage, stage);
      QCOMPARE(user.selectedName(), "spp/concat");
      QCOMPARE(onScreen(), start);
    }
  }

  void removedOpsShowAsGhostsAndStruckLines() {
    Driver user;
    user.open({classifier()});
    user.command("do not group");
    user.clickRow("Passes", "import");
    const int64_t norms = user.snapshot().stage->counts.byOp.at("BatchNormalization");
    user.clickRow("Passes", "fold-batchnorm");
    const auto isGhost = [](const GraphBox& box) {
      return box.mark == Mark::Removed && box.title == "BatchNormalization";
    };
    QCOMPARE(boxesWhere(user, isGhost), norms);
    const TextRows& rows = user.bench.text->area().rows();
    int struck = 0;
    for (size_t row = 0; row < rows.size(); ++row)
      struck += rows[row].removed && qstr(rows[row].text()).contains("BatchNormalization(");
    QCOMPARE(struck, norms);

    user.choose("Compare with", "nothing");
    QCOMPARE(boxesWhere(user, isGhost), 0);
  }

  void aDynamicNodeLightsThePathToItsOrigin() {
    Driver user;
    user.open({detector()});
    user.togglePass("bind-params");
    user.clickInGraph(user.node("stem/conv"));
    const Emphasis& emphasis = user.bench.graph->canvas().emphasis();
    QVERIFY(emphasis.path.contains(user.node("stem/top_left/slice_rows")));
    QVERIFY(emphasis.path.contains(user.node("stem/concat")));
    QVERIFY(!emphasis.path.contains(user.node("stem/silu")));
    QVERIFY(emphasis.affected.contains(user.node("stem/silu")));
  }

  void aFixShowsItsEffectAppliesAndUndoes() {
    Driver user;
    user.open({detector()});
    user.togglePass("bind-params");
    const QString unknowns = unknownsAfter(user, "dce");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.findings), "dynamic ops " + unknowns + " → 0");
    user.clickCard(*user.bench.findings, "Slice", "Fix");
    QCOMPARE(unknownsAfter(user, "dce"), "0");

    user.showPanel("Fixes");
    user.clickButton(*user.bench.fixes, "Undo");
    user.clickTab("Browse");
    QCOMPARE(unknownsAfter(user, "dce"), unknowns);
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(unknownsAfter(user, "dce"), "0");
  }

  void clickingFixesReachesTheBestOffloadAndExportsIt_data() {
    QTest::addColumn<QString>("model");
    QTest::newRow("sample") << qstr(detector());
    QTest::newRow("yolox") << "";
  }

  void clickingFixesReachesTheBestOffloadAndExportsIt() {
    QFETCH(QString, model);
    if (model.isEmpty()) {
      REQUIRE_CORPUS();
      model = qstr(corpusPath("models/yolox_nano.onnx"));
    }
    Driver user;
    user.open({model.toStdString()});
    user.command("vitis-dpu");
    const qsizetype sigmoids = user.column("Rejected", 1).count("Sigmoid");
    QVERIFY(sigmoids > 10);
    user.showPanel("Fixes");
    QString offered;
    for (int fixes = 0; !Driver::textOf(*user.bench.fixes).contains("No known fix"); ++fixes) {
      QVERIFY(fixes < 8);
      offered += Driver::textOf(*user.bench.fixes);
      user.clickButton(*user.bench.fixes, "Apply");
    }
    VERIFY_CONTAINS(offered, "Exact: run both ways, the outputs match");
    VERIFY_CONTAINS(offered, "Approximate: run both ways, the outputs are off by");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.fixes), "100.0% of the MACs");
    QVERIFY(!user.column("Rejected", 2).contains("attribute"));
    QCOMPARE(user.column("Passes", 0).filter("fix:").size(),
             Driver::textOf(*user.bench.fixes).count("Applied: "));

    const QString path = folder_.filePath(QTest::currentDataTag() + QString(".onnx"));
    user.clickButton(*user.bench.fixes, "Export ONNX");
    user.answerDialog(path);
    QCOMPARE(runProgram({"run", path, "--engine", "ort"}).exitCode, 0);
    QVERIFY(!countOps(*importOnnx(path.toStdString())).byOp.contains("Slice"));

    user.clickCard(*user.bench.fixes, "SiLU", "Remove");
    QCOMPARE(user.column("Rejected", 1).count("Sigmoid"), sigmoids);
  }

  void allExactFixesAreOneStep() {
    Driver user;
    user.open({sourcePath("tests/fixtures/cases/reflect_pad_chain.onnx")});
    user.command("compare all targets");
    QCOMPARE(user.column("All targets", 0).size(), 10);
    QCOMPARE(user.row("All targets", "coreml-nn").siblingAtColumn(1).data(), "14");
    user.clickRow("All targets", "coreml-nn");
    QCOMPARE(user.column("Partitions", 0).size(), 14);
    user.showPanel("Fixes");
    user.clickButton(*user.bench.fixes, "All exact fixes");
    QCOMPARE(user.column("Partitions", 0).size(), 1);
    user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.column("Partitions", 0).size(), 14);
  }

  void sizesCanBePinned() {
    Driver user;
    user.open({classifier()});
    VERIFY_CONTAINS(user.inspectorText(), "f32[batch,");
    user.press(Qt::Key_D, Qt::ControlModifier);
    auto& batch = user.find<QSpinBox>("batch");
    QTest::keyClicks(&batch, "7");
    QTest::keyClick(&batch, Qt::Key_Return);
    user.window.settle();
    VERIFY_CONTAINS(user.inspectorText(), "f32[7,");
    QCOMPARE(user.snapshot().stage->counts.dynamic, 0);
  }

  void aStageExportsButNeverOverTheOpenModel() {
    Driver user;
    user.open({detector()});
    user.press(Qt::Key_E, Qt::ControlModifier);
    const std::string path = folder_.filePath("out.onnx").toStdString();
    user.answerDialog(qstr(path));
    QCOMPARE(countOps(*importOnnx(path)).byOp.at("Conv"), kDetectorConvolutions);

    user.open({path});
    user.window.document().exportStage(user.snapshot().place, path);
    user.window.settle();
    VERIFY_CONTAINS(user.window.error(), "this is the open file");
  }

  void aBadFileLeavesTheDocumentOpen() {
    Driver user;
    VERIFY_CONTAINS(Driver::textOf(user.window), "Drop a model");
    user.open({detector()});
    const std::string path = folder_.filePath("<b>empty.onnx").toStdString();
    writeFileAtomically(path, "");
    user.open({path});
    VERIFY_CONTAINS(user.window.error(), "<b>empty.onnx");
    QCOMPARE(user.snapshot().timeline().paths(), std::vector{detector()});
    user.clickRow("Passes", "import");
    QCOMPARE(user.snapshot().place.stage, 0);
  }

  void regionsCanBeEnteredAndLeft() {
    Driver user;
    user.open({sourcePath("tests/fixtures/cases/if_ranks_differ.onnx")});
    const NodeId branch = user.node("maybe_squeezed");
    const auto isSqueeze = [](const GraphBox& box) { return box.title == "Squeeze"; };
    QCOMPARE(boxesWhere(user, isSqueeze), 0);
    user.clickInGraph(branch, true);
    QCOMPARE(boxesWhere(user, isSqueeze), 1);
    user.press(Qt::Key_Backspace);
    QVERIFY(user.graphShows(branch));
  }

  void everyCorpusModelDrawsAllItsOps() {
    REQUIRE_CORPUS();
    Driver user;
    for (const QFileInfo& file : QDir(qstr(corpusPath("models"))).entryInfoList({"*.onnx"})) {
      user.open({file.filePath().toStdString()});
      QCOMPARE(user.window.error(), "");
      const Diagram& diagram = *user.bench.graph->canvas().diagram();
      QVERIFY2(!diagram.degraded, qPrintable(file.fileName()));
      const Module& module = user.snapshot().module();
      for (const Node* node : module.ungrouped(module.entry()->body()))
        QVERIFY2(!node->isOp() || diagram.boxOf(node->id), describe(*node).c_str());
    }
  }

 private:
  QTemporaryDir folder_;
};

QTEST_MAIN(ModelWindowTest)
#include "model_window_test.moc"
