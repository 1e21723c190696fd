#include <QApplication>
#include <QClipboard>
#include <QDir>
#include <QHeaderView>
#include <QTemporaryDir>
#include <QTest>

#include <filesystem>

#include "core/compiler/sources/onnx/export.h"
#include "core/platform/files.h"
#include "core/session/open.h"
#include "tests/app/window/driver.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/findings/findings_view.h"
#include "views/findings/fixes_view.h"
#include "views/graph/diagram/box_style.h"
#include "views/graph/graph_view.h"
#include "views/graph/node_search.h"
#include "views/inspector/inspector.h"
#include "views/partitions/partitions_view.h"
#include "views/tensors/tensors_view.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_list.h"

using namespace irscope;
using namespace irscope::test;

namespace {

constexpr auto kHeader = "<ir_version: 10, opset_import: [\"\": 21]> main ";

std::string net() { return sourcePath("tests/fixtures/modules/dynamo.onnx.gz"); }

GraphCanvas& canvasOf(const Driver& user) { return user.window.workbench().graph->canvas(); }

const GraphBox* boxTitled(const Driver& user, const QString& title) {
  const auto& boxes = canvasOf(user).diagram()->boxes;
  const auto found = std::ranges::find(boxes, title, &GraphBox::title);
  return found == boxes.end() ? nullptr : &*found;
}

void clickAt(Driver& user, QPointF scenePoint) {
  QTest::mouseClick(canvasOf(user).viewport(), Qt::LeftButton, {},
                    canvasOf(user).toViewport(scenePoint).toPoint());
  user.window.settle();
}

QPointF nextArrowOf(const QRectF& row) {
  const QRectF stepper = BoxStyle::stepperRect(row);
  return {stepper.right() - 8, stepper.center().y()};
}

const BoxGroup& copyOnShow(const Driver& user) {
  return *std::ranges::find_if(canvasOf(user).diagram()->groups, [](const BoxGroup& group) {
    return group.isOpen && group.box && group.stepsThrough;
  });
}

void clickHeader(Driver& user, const QString& table, int column) {
  QHeaderView& header = *user.table(table).header();
  QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                    {header.sectionViewportPosition(column) + header.sectionSize(column) / 2, 8});
  user.window.settle();
}

}  // namespace

class FirstScreenTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private slots:
  void aModelOpensWithASummaryAndNoTarget() {
    Driver user;
    user.open({net()});
    QVERIFY(!user.snapshot().timeline().options().target);
    QVERIFY(!user.snapshot().changes);
    // Each layer multiplies 3 rows by four 16×16 weights, and twice by 5 keys of 16.
    const QString findings = Driver::textOf(*user.bench.findings);
    VERIFY_CONTAINS(findings, qcat(metric(6 * (4 * 3 * 256 + 2 * 3 * 5 * 16)), " MACs"));
    VERIFY_CONTAINS(findings, "8 inputs and 8 outputs");
    QVERIFY(!findings.contains("vitis"));
    QVERIFY(!user.bench.fixes->isVisible() && !user.bench.partitions->isVisible());
    QVERIFY(user.table("Passes").isRowHidden(user.row("Passes", "fold-batchnorm").row(), {}));
  }

  void aLogThatNamesItsTargetAndTheSampleGetOne() {
    Driver user;
    user.clickButton(user.find<QWidget>("Samples"), "detector.onnx");
    QCOMPARE(user.snapshot().timeline().options().target->name, "vitis-dpu");
    const std::string relay = sourcePath("samples/dumps/stem_relay.log");
    user.drop({relay});
    QVERIFY(!user.snapshot().timeline().options().target);
    QApplication::clipboard()->setText("mod = partition_for_vitis_ai(mod)\n" +
                                       qstr(MappedFile::open(relay)->bytes()));
    user.press(Qt::Key_V, Qt::ControlModifier);
    QCOMPARE(user.snapshot().timeline().options().target->name, "vitis-pyxir");
  }

  void theStepperShowsOneLayerAndKeepsWhatIsOpen() {
    Driver user;
    user.open({net()});
    clickAt(user, boxTitled(user, "layers × 6")->rect.bottomLeft() + QPointF(20, -8));
    VERIFY_CONTAINS(user.inspectorText(), "layers × 6");
    VERIFY_CONTAINS(user.inspectorText(), "net.py:48");
    clickAt(user, nextArrowOf(boxTitled(user, "layers × 6")->rect));
    QCOMPARE(copyOnShow(user).title, "layers.0");
    QVERIFY(boxTitled(user, "layers.1 … 5") && boxTitled(user, "SiLU"));

    clickAt(user, boxTitled(user, "attn")->rect.topRight() + QPointF(-14, 13));
    QVERIFY(boxTitled(user, "attention") && boxTitled(user, "rotary embedding"));
    const auto arrow = [&] {
      const BoxGroup& copy = copyOnShow(user);
      return nextArrowOf(BoxStyle::tabRect(canvasOf(user).diagram()->boxes[*copy.box], copy.tab));
    };
    canvasOf(user).reveal(QRectF(arrow(), QSizeF(1, 1)));
    const QPointF before = canvasOf(user).toViewport(arrow());
    clickAt(user, arrow());
    QCOMPARE(copyOnShow(user).title, "layers.1");
    QCOMPARE(canvasOf(user).toViewport(arrow()).toPoint(), before.toPoint());
    QCOMPARE(labelOf(*canvasOf(user).diagram()->nodeOf(*boxTitled(user, "o_proj"))),
             "layers.1.attn.o_proj");
  }

  void aSearchLeadsToTheModuleAndItsCode() {
    QDir::setCurrent(qstr(sourcePath("tests/fixtures/modules")));
    Driver user;
    user.open({net()});
    const auto count = [&](const QString& query) {
      return searchNodes(user.snapshot(), query, Progress::none()).size();
    };
    QCOMPARE(count("class:Linear"), 24);
    QCOMPARE(count("net.py:21"), 6);
    QCOMPARE(count("source:nonzero op:nonzero"), 1);

    user.press(Qt::Key_Slash);
    user.type("layers.4.attn.k_proj");
    user.press(Qt::Key_Return);
    QCOMPARE(copyOnShow(user).title, "layers.4");
    QVERIFY(user.bench.inspector->isVisible());
    for (const char* words : {"model.layers.4.attn.k_proj (Linear)", "net.py:23, in forward",
                              "24 weights = torch.softmax", "called from net.py:34"})
      VERIFY_CONTAINS(user.inspectorText(), words);
  }

  void quantisersAreMarks() {
    const std::string path = folder_.filePath("qdq.onnxtxt").toStdString();
    writeFileAtomically(path, kHeader + std::string(R"((float[1,2] x) => (y)
      <int8[2,2] w = {1,2,3,4}, float s = {0.5}, uint8 z = {128}> {
      q = QuantizeLinear(x, s, z) d = DequantizeLinear(q, s, z)
      v = DequantizeLinear(w, s) y = MatMul(d, v) })"));
    Driver user;
    user.open({path});
    QCOMPARE(canvasOf(user).diagram()->boxes.size(), 3);
    QCOMPARE(canvasOf(user).diagram()->links.front().quantisedTo, "u8");
    QCOMPARE(boxTitled(user, "MatMul")->lines.front().text, "⟨2×2⟩i8");
    user.clickInGraph(user.node("y"));
    VERIFY_CONTAINS(user.inspectorText(), "from u8; scale 0.5; zero point 128");
    user.press(Qt::Key_Q);
    QCOMPARE(canvasOf(user).diagram()->boxes.size(), 6);
  }

  void theTextIsBriefInTheViewAlone() {
    const std::string name = "/a/very/long/path/of/scopes/Mul_output_0";
    const std::string path = folder_.filePath("long.onnxtxt").toStdString();
    writeFileAtomically(path, cat(kHeader, "(float[2] x) => (y) <float k = {0.5}> { \"", name,
                                  "\" = Mul(x, k) y = Relu(\"", name, "\") }"));
    Driver user;
    user.open({path});
    const QString text = qstr(user.snapshot().listing->text());
    VERIFY_CONTAINS(text, "of/scopes/Mul = Mul(%x, 0.5)");
    QVERIFY(!text.contains("const") && !text.contains(qstr(name)));
    user.press(Qt::Key_F, Qt::ControlModifier);
    user.type("/a/very/long");
    QCOMPARE(user.selectedName(), name);
    user.clickInGraph(user.node("y"));
    QCOMPARE(user.bench.text->area().markedText(), qcat("%y = Relu(%", name, ") : f32[2]"));
  }

  void theInspectorSaysWhatChanged() {
    Driver user;
    user.window.open(
        {.paths = {net()}, .options = {.precision = DType::F16}, .stage = "mixed-precision"});
    user.window.settle();
    user.window.selection().select(user.node("layers.3.fc"));
    user.window.settle();
    VERIFY_CONTAINS(user.inspectorText(), "type: f32[1,3,16] → f16[1,3,16]");
  }

  void aClosedBoxShowsItsShareAndItsWorstError() {
    Driver user;
    user.open({net()});
    user.command("target vitis-dpu");
    const auto look = [&] {
      return canvasOf(user).scene()->picture().lookOf(*boxTitled(user, "layers × 6"));
    };
    QStringList rejected = user.column("Rejected", 0).filter("layers.");
    rejected.removeDuplicates();
    QVERIFY(!rejected.isEmpty());
    QCOMPARE(look().judged - look().offloaded, rejected.size());
    user.press(Qt::Key_F5);
    user.clickTab("Browse");
    double worst = 0;
    for (const auto& [node, error] : user.window.selection().overlay()->values)
      if (qstr(labelOf(user.snapshot().module().node(node))).startsWith("layers."))
        worst = std::max(worst, error);
    user.press(Qt::Key_E, Qt::ShiftModifier);
    QVERIFY(worst > 0);
    QCOMPARE(look().value, worst);
  }

  void passesAndStatisticsSort() {
    Driver user;
    user.open({sourcePath("samples/classifier.onnx")});
    user.showPanel("Statistics");
    clickHeader(user, "Statistics", 1);
    clickHeader(user, "Statistics", 1);
    const QStringList ops = user.column("Statistics", 1);
    QVERIFY(ops.front().toInt() < ops.back().toInt());
    clickHeader(user, "Passes", 2);
    user.clickRow("Passes", "fold-batchnorm");
    QCOMPARE(user.snapshot().header().name, "fold-batchnorm");
    QVERIFY(user.table("Passes").isRowHidden(user.row("Passes", "inline-functions").row(), {}));
  }

  void weightsThatAreCutShortGiveAMessageAndAReload() {
    const std::string path = folder_.filePath("big.onnx").toStdString();
    const ModulePtr module =
        stageNamed(modelOfText("(float[1,256] x) => (y) <int64[2] n = {256, 256}> { "
                               "w = ConstantOfShape<value = float[1] {2}>(n) y = MatMul(x, w) }"))
            ->module;
    saveOnnx(module, path, {.mostInlineBytes = 0});
    Driver user;
    user.open({path});
    user.command("target nnapi");
    const TimelinePtr whole = user.window.document().timeline();
    std::filesystem::resize_file(path + ".data", 0);
    // Before the watcher has told of it.
    user.press(Qt::Key_F5);
    QVERIFY(!Driver::textOf(*user.bench.tensors).contains("Match"));
    QTRY_VERIFY_WITH_TIMEOUT(user.window.document().timeline() != whole, 60'000);
    user.window.settle();
    VERIFY_CONTAINS(user.window.error() + Driver::textOf(*user.bench.findings), "big.onnx.data");
    QCOMPARE(user.window.document().timeline()->options().target->name, "nnapi");

    saveOnnx(module, path, {.mostInlineBytes = 0});
    user.command("reload");
    user.press(Qt::Key_F5);
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors), "Match");
  }

  void eachModeKeepsItsArrangement() {
    const QString preferences = folder_.filePath("modes.ini");
    {
      Driver user(preferences);
      user.open({net()});
      user.clickTab("Partition");
      user.showPanel("Statistics");
      user.clickTab("Browse");
      QVERIFY(!user.table("Statistics").isVisible());
      user.window.close();
    }
    Driver user(preferences);
    user.open({net()});
    user.clickTab("Partition");
    QVERIFY(user.table("Statistics").isVisible() && !user.bench.passes->isVisible());
  }

  void frozenPreferencesOpenWhole_data() {
    QTest::addColumn<QString>("file");
    QTest::newRow("1") << "window1_arranged.ini";
    QTest::newRow("2") << "window2.ini";
  }

  /// In both, Memory is on the left and Passes is closed.
  void frozenPreferencesOpenWhole() {
    QFETCH(QString, file);
    QFile::copy(qstr(sourcePath("tests/fixtures/workspaces/")) + file, folder_.filePath(file));
    Driver user(folder_.filePath(file));
    user.open({net()});
    QVERIFY(theme().dark && !user.bench.passes->isVisible());
    Dock& memory = user.bench.docks.named("Memory");
    QVERIFY(memory.view()->isVisible());
    QCOMPARE(user.bench.dockWidgetArea(&memory), Qt::LeftDockWidgetArea);
  }
};

QTEST_MAIN(FirstScreenTest)
#include "first_screen_test.moc"
