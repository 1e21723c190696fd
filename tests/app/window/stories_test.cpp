// The three things that people come for, each walked as a new user would, at two sizes and in both
// themes. With IRSCOPE_SHOTS set to a folder, every step leaves a picture there.

#include <QDir>
#include <QPushButton>
#include <QTest>

#include "app/workbench/stage_area.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/findings/findings_view.h"
#include "views/findings/fixes_view.h"
#include "views/graph/graph_view.h"
#include "views/partitions/partitions_view.h"
#include "views/tensors/tensors_view.h"

using namespace irscope;
using namespace irscope::test;

namespace {

struct Subject {
  const char* name;
  QString path;
  bool isModel = true;
};

std::vector<Subject> subjects() {
  const auto corpus = [](const std::string& path) { return qstr(corpusPath(path)); };
  // `tests/bench/models.py` makes these.
  const QString made = qEnvironmentVariable("IRSCOPE_CACHE") + "/models/";
  return {{"net", qstr(sourcePath("tests/fixtures/modules/dynamo.onnx.gz"))},
          {"sample", qstr(sourcePath("samples/detector.onnx"))},
          {"decoder", made + "decoder/fp32.onnx"},
          {"whisper", made + "whisper.onnx"},
          {"resnet-qdq", made + "resnet18/qdq.onnx"},
          {"yolox", corpus("models/yolox_nano.onnx")},
          {"gpt2", corpus("models/gpt2_past.onnx")},
          {"yolox-relay", corpus("pasted/yolox_vitis_relay.txt"), false},
          {"resnet-relay", corpus("pasted/resnet50_vm_relay.txt"), false},
          {"nanotrack-relax", corpus("pasted/nanotrack_relax.txt"), false},
          {"maskrcnn-relay", corpus("pasted/maskrcnn_fp16_relay.txt"), false},
          {"mobilenet-mlir", corpus("pasted/mobilenetv2_iree_mlir.txt"), false}};
}

/// The first, or everything for the pictures, in all four looks; the others take turns.
void addRows(bool modelsOnly) {
  QTest::addColumn<QString>("path");
  QTest::addColumn<QSize>("size");
  QTest::addColumn<bool>("dark");
  int turn = 0;
  for (const Subject& subject : subjects()) {
    for (int look = 0; look < 4 && (subject.isModel || !modelsOnly); ++look) {
      if (turn > 0 && look != turn % 4 && !qEnvironmentVariableIsSet("IRSCOPE_SHOTS")) continue;
      const QSize size = look < 2 ? QSize(1366, 768) : QSize(2560, 1440);
      const bool dark = look % 2 == 1;
      QTest::addRow("%s-%d-%s", subject.name, size.width(), dark ? "dark" : "light")
          << subject.path << size << dark;
    }
    ++turn;
  }
}

/// A button that is squeezed, or pushed out of what holds it; empty if none is.
QString firstClippedButton(const QWidget& window) {
  for (const auto* button : window.findChildren<QAbstractButton*>()) {
    if (!button->isVisible() || button->visibleRegion().isEmpty()) continue;
    if (button->objectName() == "qt_toolbar_ext_button") return "the toolbar overflows";
    const bool isSqueezed =
        !button->text().isEmpty() && button->width() < button->sizeHint().width();
    if (isSqueezed || button->visibleRegion().boundingRect().width() < button->width())
      return button->text() + button->accessibleName();
  }
  return {};
}

class Walk : public Driver {
 public:
  Walk(const QString& path, QSize size) : size_(size) {
    window.resize(size);
    window.settle();
    open({path.toStdString()});
  }

  /// What is wrong with the window at this step; empty if nothing.
  QString look(const char* step) {
    if (const QString folder = qEnvironmentVariable("IRSCOPE_SHOTS"); !folder.isEmpty())
      window.grab().save(QDir(folder).filePath(qcat(QTest::currentDataTag(), '-', step, ".png")));
    if (window.size() != size_)
      return qcat(step, ": the window grew to ", window.width(), 'x', window.height());
    return window.error() + firstClippedButton(window);
  }

  double shareOfWindow(const QWidget& widget) const {
    if (!widget.isVisible()) return 0;
    return static_cast<double>(widget.width()) * widget.height() / size_.width() / size_.height();
  }

 private:
  QSize size_;
};

}  // namespace

#define START_WALK(user)                                            \
  QFETCH(QString, path);                                            \
  QFETCH(QSize, size);                                              \
  QFETCH(bool, dark);                                               \
  if (!QFileInfo::exists(path)) QSKIP("the file is not installed"); \
  applyTheme(dark ? ThemeChoice::Dark : ThemeChoice::Light);        \
  Walk user(path, size)

class StoriesTest : public QObject {
  Q_OBJECT

 private slots:
  void browsePasses_data() { addRows(false); }

  void browsePasses() {
    START_WALK(user);
    QCOMPARE(user.look("1-opened"), "");
    QCOMPARE_GE(user.shareOfWindow(*user.bench.stageArea), 0.7);
    const GraphCanvas& canvas = user.bench.graph->canvas();
    QCOMPARE_LE(canvas.diagram()->boxes.size(), 40);
    QCOMPARE_GE(canvas.camera().zoom, 0.75);
    const TimelinePtr timeline = user.window.document().timeline();
    user.command("stage 0");
    size_t changed = 0;
    for (size_t stage = 1; stage <= timeline->lastGraphStage(); ++stage) {
      if (!timeline->stage(stage, Progress::none())->changed) continue;
      for (int presses = 0; user.snapshot().place.stage < stage && presses < 10; ++presses)
        user.press(Qt::Key_BracketRight);
      QCOMPARE(user.snapshot().place.stage, stage);
      const auto& changes = user.snapshot().changes;
      if (changes && !changes->diff.removed.empty() && changed == 0) changed = stage;
    }
    if (changed == 0) {
      user.showPanel("Memory");
      QCOMPARE(user.look("2-memory"), "");
      return;
    }

    user.command(qcat("stage ", changed));
    QCOMPARE(user.snapshot().place.stage, changed);
    VERIFY_CONTAINS(user.inspectorText(), "Removed");
    QCOMPARE(user.look("2-changed"), "");
    if (timeline->can(Can::Run)) {
      user.press(Qt::Key_F11);
      QVERIFY(user.snapshot().rewrite());
      QCOMPARE(user.look("3-rewrite"), "");
      user.press(Qt::Key_F11, Qt::ShiftModifier);
    }
    const double zoom = user.bench.graph->canvas().camera().zoom;
    user.press(Qt::Key_Backslash, Qt::ControlModifier);
    QCOMPARE(user.look("4-side-by-side"), "");
    QCOMPARE(user.bench.graph->canvas().camera().zoom, zoom);
    QCOMPARE(user.bench.stageArea->baseGraph->canvas().camera().zoom, zoom);
    if (canvas.diagram()->boxes.size() <= 40)
      QCOMPARE_LE(user.bench.stageArea->baseGraph->canvas().diagram()->boxes.size(), 50);
    user.clickButton(user.bench, "removed");
    QCOMPARE(user.snapshot().place.stage, changed - 1);
    QVERIFY(user.graphShows(user.window.selection().node()));
  }

  void diagnoseAPartition_data() { addRows(false); }

  void diagnoseAPartition() {
    START_WALK(user);
    user.clickTab("Partition");
    if (!user.table("All targets").isVisible()) user.clickTab("All targets");
    QCOMPARE(user.look("5-targets"), "");
    user.clickRow("All targets", "vitis-dpu");
    user.clickButton(*user.bench.findings, "Show");
    QCOMPARE(user.look("5-finding"), "");

    user.clickTab("Blockers");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.partitions), "Predicted for vitis-dpu");
    user.clickRow("Blockers", user.column("Blockers", 0).front());
    const NodeId blocked = user.window.selection().node();
    QVERIFY(user.graphShows(blocked) && user.textShows(blocked));
    VERIFY_CONTAINS(user.inspectorText(), "Why it is not on vitis-dpu");
    QCOMPARE(user.look("6-blocker"), "");
    if (user.bench.docks.named("Fixes").isHidden() || !user.snapshot().timeline().can(Can::Run))
      return;

    user.clickTab("Fixes");
    if (Driver::textOf(*user.bench.fixes).contains("No known fix")) return;
    QCOMPARE(user.look("7-fixes"), "");
    const PipelineOptions before = user.snapshot().timeline().options();
    user.clickButton(*user.bench.fixes, "Apply");
    QVERIFY(user.snapshot().timeline().options() != before);
    QCOMPARE(user.look("8-fixed"), "");
  }

  void compareLayers_data() { addRows(true); }

  void compareLayers() {
    START_WALK(user);
    user.clickButton(user.bench, "Run");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors), "Match: no node is at fault");
    const QStringList layers = user.column("Layers", 1);
    user.clickRow("Layers", layers.at(layers.size() / 4), 1);
    QCOMPARE(user.look("9-layers"), "");
    QCOMPARE_GE(user.shareOfWindow(user.find<QWidget>("Tensor viewer")), 0.7);
    user.press(Qt::Key_Return);
    QVERIFY(user.bench.graph->isVisible() && user.graphShows(user.window.selection().node()));
    QCOMPARE(user.look("10-in-the-graph"), "");
  }
};

QTEST_MAIN(StoriesTest)
#include "stories_test.moc"
