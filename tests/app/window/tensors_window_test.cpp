#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDir>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>
#include <QToolButton>

#include <csignal>
#include <numeric>

#include "core/compiler/sources/onnx/export.h"
#include "core/compiler/sources/onnx/import.h"
#include "core/platform/files.h"
#include "core/runtime/formats/tensor_files.h"
#include "tests/app/window/driver.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/profile/profile_view.h"
#include "views/tensors/channel_grid.h"
#include "views/tensors/error_chart.h"
#include "views/tensors/heat_maps.h"
#include "views/tensors/plots.h"
#include "views/tensors/tensors_view.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string caseModel(const std::string& name) {
  return sourcePath("tests/fixtures/cases/" + name + ".onnx");
}

void clickAt(Driver& user, QWidget& widget, QPoint point) {
  QTest::mouseClick(&widget, Qt::LeftButton, {}, point);
  user.window.settle();
}

/// The dialog starts in the open model's folder.
void compareWith(Driver& user, const QString& fileName) {
  user.showPanel("Tensors");
  auto& box = user.find<QComboBox>("Stage of run B");
  QTest::keyClick(&box, Qt::Key_Space);
  QTest::keyClick(box.view(), Qt::Key_End);
  for (int row = box.count() - 1; row > box.findText("Another model…"); --row) {
    QTest::keyClick(box.view(), Qt::Key_Up);
  }
  QTest::keyClick(box.view(), Qt::Key_Return);
  user.answerDialog(fileName);
  user.clickButton(*user.bench.tensors, "Run");
}

/// Of the menu that a button of the panel opens.
void chooseFromMenu(Driver& user, const QString& button, const QString& item) {
  user.clickButton(*user.bench.tensors, button);
  auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
  const QList<QAction*> actions = menu ? menu->actions() : QList<QAction*>();
  for (QAction* action : actions) {
    if (action->text().contains(item))
      return clickAt(user, *menu, menu->actionGeometry(action).center());
  }
  throw std::runtime_error("no menu offers " + item.toStdString());
}

/// The ONNX Runtime worker that this process has started; 0 while there is none.
int ourOrtWorker() {
  const auto contentsOf = [](const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll().trimmed() : QByteArray();
  };
  for (const QString& thread :
       QDir("/proc/self/task").entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
    for (const QByteArray& child :
         contentsOf("/proc/self/task/" + thread + "/children").split(' ')) {
      if (!child.isEmpty() && contentsOf("/proc/" + child + "/comm") == "irscope-ort")
        return child.toInt();
    }
  }
  return 0;
}

}  // namespace

class TensorsWindowTest : public QObject {
  Q_OBJECT

  std::string path(const QString& name) const { return folder_.filePath(name).toStdString(); }

  std::string saveModel(const QString& name, const std::string& graph) const {
    writeFileAtomically(
        path(name),
        exportOnnx(importOnnxText("<ir_version: 10, opset_import: [\"\": 21]> main " + graph)));
    return path(name);
  }

  /// Begins a run that never ends, without waiting for it.
  void startEndlessRun(Driver& user, const QString& engine) const {
    user.open(
        {saveModel("endless.onnx", R"((float[4] x) => (float[4] y) { go = Constant<value=bool{1}>()
      y = Loop<body=g(int64 i, bool c, float[4] v) => (bool d, float[4] w) { d = Identity(c) w = Neg(v) }>("", go, x) })")});
    user.showPanel("Tensors");
    user.choose("Engine of run A", engine);
    QTest::keyClick(&user.window, Qt::Key_F5);
  }

  /// What the table of layers says while it has none.
  static QString placeholderOf(const Driver& user) {
    return user.table("Layers").accessibleDescription();
  }

  QTemporaryDir folder_;

 private slots:
  void twoModelsLayersAreComparedAndTheDamageIsSeen() {
    Driver user;
    user.open({caseModel("boxes_scores_int8")});
    compareWith(user, "boxes_scores_fp32.onnx");
    QCOMPARE(placeholderOf(user), "");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors), "channels 4, 5, 6 are all zero");
    QCOMPARE(user.selectedName(), "y");
    QCOMPARE(user.row("Layers", "joined", 1).siblingAtColumn(2).data(), "only in A");
    const auto& colours = user.window.selection().overlay()->values;
    QCOMPARE(colours.at(user.node("unit")) < 1e-6 && colours.at(user.node("y")) > 1e-3, true);

    // The maps open on a lost channel, and tell the values under the cursor.
    auto& maps = user.find<HeatMaps>("Heat maps");
    QCOMPARE_GE(user.find<QSpinBox>("Channel").value(), 4);
    QCOMPARE(maps.maps()->at(0).plane.values, std::vector<double>(100));
    clickAt(user, maps, maps.imageRect(1).topLeft() + QPoint(2, 2));
    VERIFY_CONTAINS(user.find<QLabel>("Readout").text(),
                    ",0,0]   A 0   B " + valueText(maps.maps()->at(1).plane.at(0, 0)));
    user.press(Qt::Key_Plus);
    QCOMPARE_LT(maps.view().width(), 1);
    user.press(Qt::Key_0);
    QCOMPARE(maps.view().width(), 1);

    user.clickTab("Channels");
    auto& grid = user.find<ChannelGrid>("Channels");
    QCOMPARE(grid.tiles().size(), 7);
    for (size_t tile = 0; tile < 3; ++tile) QCOMPARE(grid.tiles()[tile].channel, 4 + tile);
    user.clickButton(*user.bench.tensors, "Worst first");
    clickAt(user, grid, grid.tileRect(1).center());
    QVERIFY(maps.isVisible());
    QCOMPARE(user.find<QSpinBox>("Channel").value(), 1);

    user.clickTab("Histogram");
    const auto& plots = user.find<Histograms>("Histograms").plots();
    QCOMPARE(plots.size(), 2);
    QCOMPARE(plots[0].series[0].summary.finite, 700);
    QCOMPARE_GE(plots[0].series[0].counts[0], 300);  // the three channels of zeros
    user.clickTab("Scatter");
    const std::vector<int64_t>& counts = user.find<Scatter>("Scatter").counts();
    QCOMPARE(std::accumulate(counts.begin(), counts.end(), int64_t{0}), 700);

    user.clickTab("Numbers");
    user.choose("Axis of the rows", "axis 1");
    user.choose("Side to show", "A");
    const QAbstractItemModel& numbers = *user.find<QTableView>("Numbers").model();
    QCOMPARE(numbers.rowCount(), 7);
    QCOMPARE(numbers.index(5, 0).data(), "0");
    auto& table = user.find<QTableView>("Numbers");
    table.setFocus();
    QTest::keyClick(&table, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(&table, Qt::Key_C, Qt::ControlModifier);
    QCOMPARE(QGuiApplication::clipboard()->text().count('\n'), 7);

    chooseFromMenu(user, "Save the tensor", "Save B");
    user.answerDialog(qstr(path("b.npy")));
    QCOMPARE_GT(readTensor(path("b.npy")).at(699), 0);
    chooseFromMenu(user, "Save the tensor", "PNG");
    user.answerDialog(qstr(path("picture.png")));
    QVERIFY(!QImage(qstr(path("picture.png"))).isNull());

    // The chart and the graph each select a layer in the other.
    auto& chart = user.find<ErrorChart>("Error against depth");
    clickAt(user, chart, chart.pointOf(0).toPoint());
    QCOMPARE(user.selectedName(), "unit");
    user.clickTab("Browse");
    user.clickInGraph(user.node("boxes"));
    user.clickTab("Compare");
    QCOMPARE(user.table("Layers").currentIndex().siblingAtColumn(1).data(), "boxes");

    chooseFromMenu(user, "Save the comparison", "HTML");
    user.answerDialog(qstr(path("report.html")));
    QVERIFY(MappedFile::open(path("report.html"))->bytes().find("channels 4, 5, 6") !=
            std::string_view::npos);
    chooseFromMenu(user, "Save the comparison", "Reproducer");
    user.answerDialog(qstr(path("case")));
    QCOMPARE(countOps(*importOnnx(path("case/model.onnx"))).byOp.at("QuantizeLinear"), 1);
  }

  void anOverflowIsBisectedAndCured() {
    Driver user;
    user.window.open(
        {.paths = {caseModel("fp16_variance_overflow")}, .options = {.precision = DType::F16}});
    user.window.settle();
    Workbench& bench = user.window.workbench();
    user.press(Qt::Key_F5);
    VERIFY_CONTAINS(Driver::textOf(*bench.tensors), "Pow 'square' overflows fp16");
    user.clickButton(*bench.tensors, "Find the pass");
    VERIFY_CONTAINS(Driver::textOf(*bench.tensors), "The first bad pass is mixed-precision");
    QCOMPARE(user.snapshot().header().name, "mixed-precision");
    QCOMPARE(user.selectedName(), "square");

    user.clickButton(*bench.tensors, "Keep in fp32");
    QCOMPARE(user.snapshot().timeline().options().keptInF32.size(), 3);
    VERIFY_CONTAINS(Driver::textOf(*bench.tensors), "Match: no node is at fault");
  }

  void aFaultInALoopIsShownByIteration() {
    // The sums are x, 2x and 3x. A bound of 2.5 first bites in the last iteration.
    const auto save = [&](const QString& name, const std::string& top) {
      return saveModel(name, R"((float[4] x) => (float[4] y) <int64 n = {3}, bool go = {1},
        float top = {)" + top + R"(}, float[4] ones = {1, 1, 1, 1}> { start = Sub(x, x)
        [walk] y = Loop<body = g(int64 i, bool c, float[4] v) => (bool d, float[4] w) {
          d = Identity(c) sum = Add(v, ones) w = Min(sum, top) }>(n, go, start) })");
    };
    save("right.onnx", "9.0");
    Driver user;
    user.open({save("wrong.onnx", "2.5")});
    compareWith(user, "right.onnx");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors),
                    "Min 'w' in iteration 2 of Loop 'walk' is at fault");
    QCOMPARE(user.selectedName(), "w");
    const auto& maps = user.find<HeatMaps>("Heat maps");
    QCOMPARE(maps.maps()->at(0).plane.values, std::vector(4, 2.5));
    QCOMPARE(maps.maps()->at(1).plane.values, std::vector(4, 3.0));
    user.choose("Tensor", "w, iteration 1");
    QCOMPARE(maps.maps()->at(0).plane.values, std::vector(4, 2.0));
  }

  void inputsComeFromTheDialogAndWeightsNeedNoRun() {
    Driver user;
    user.open({saveModel(
        "scaled.onnx",
        R"((float[1,3,2,2] x) => (float[1,3,2,2] y) <float[3,1,1] w = {255.0, 2.0, 3.0}> { y = Mul(x, w) })")});
    user.clickInGraph(user.node("y"));
    user.clickTab("Compare");
    const auto& maps = user.find<HeatMaps>("Heat maps");
    QCOMPARE(maps.maps()->at(0).plane.values, (std::vector<double>{255, 2, 3}));

    const auto give = [&](const std::string& file) {
      user.clickButton(*user.bench.tensors, "Inputs");
      auto& field = user.find<QLineEdit>("Input x");
      QTest::keyClick(&field, Qt::Key_A, Qt::ControlModifier);
      QTest::keyClicks(&field, qstr(sourcePath("tests/fixtures/tensors/" + file)));
      QTest::keyClick(&field, Qt::Key_Return);
      user.returnToWindow();
      user.clickButton(*user.bench.tensors, "Run");
    };
    give("f32.npy");
    VERIFY_CONTAINS(placeholderOf(user), "must be f32[1,3,2,2], but f32[2,3,2] was given");
    give("corners.png");
    QCOMPARE(user.find<QSpinBox>("Channel").value(), 0);
    QCOMPARE(maps.maps()->at(0).plane.at(0, 0), 255);  // red, at the top left
    QCOMPARE(maps.maps()->at(0).plane.at(0, 1), 0);
  }

  void aRunCanBeCancelled() {
    Driver user;
    startEndlessRun(user, "compiled");
    QTRY_VERIFY_WITH_TIMEOUT(user.find<QWidget>("Cancel").isVisible(), 60'000);
    user.clickButton(user.window, "Cancel");
    VERIFY_CONTAINS(placeholderOf(user), "cancelled");
  }

  void aCrashOfOnnxRuntimeIsAMessage() {
    if (!QFile::exists(qcat("/proc/self/task/", QCoreApplication::applicationPid(), "/children"))) {
      QSKIP("this kernel does not list a process's children");
    }
    Driver user;
    startEndlessRun(user, "ONNX Runtime");
    // After A's crash, B runs too, to tell which side fails.
    const auto hasEnded = [&] {
      if (const int worker = ourOrtWorker()) ::kill(worker, SIGKILL);
      return placeholderOf(user).contains("ONNX Runtime");
    };
    QVERIFY(QTest::qWaitFor(hasEnded, 60'000));
    VERIFY_CONTAINS(placeholderOf(user), "ONNX Runtime crashed");
  }

  void theProfileListsSortsAndColoursKernels() {
    Driver user;
    user.open({sourcePath("samples/detector.onnx")});
    user.press(Qt::Key_F5, Qt::ShiftModifier);
    QVERIFY(user.bench.profile->isVisible());
    QCOMPARE(user.column("Kernels", 2).filter("Conv").size(), 20);
    const QModelIndex conv = user.row("Kernels", "backbone/down32/conv", 1);
    // It has a rate. On a busy machine that may round to 0.0.
    QVERIFY(!conv.siblingAtColumn(7).data().toString().isEmpty());
    user.clickRow("Kernels", "backbone/down32/conv", 1);
    QCOMPARE(user.selectedName(), "backbone/down32/conv");
    QCOMPARE_GT(user.window.selection().overlay()->values.at(user.node("backbone/down32/conv")), 0);

    QHeaderView& header = *user.table("Kernels").header();
    clickAt(user, *header.viewport(), {header.sectionViewportPosition(5) + 20, 8});
    std::vector<double> shares;
    for (const QString& share : user.column("Kernels", 5))
      shares.push_back(share.chopped(1).toDouble());
    QVERIFY(shares.front() != shares.back());
    QVERIFY(std::ranges::is_sorted(shares) || std::ranges::is_sorted(shares, std::greater()));

    user.clickButton(*user.bench.profile, "Colour the graph");
    QVERIFY(!user.window.selection().overlay());
  }
};

QTEST_MAIN(TensorsWindowTest)
#include "tensors_window_test.moc"
