#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QStyleHints>
#include <QTabBar>
#include <QTemporaryDir>
#include <QTest>

#include "app/common/application.h"
#include "app/window/welcome_page.h"
#include "app/workbench/dock.h"
#include "core/platform/files.h"
#include "core/session/workspace.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/findings/findings_view.h"
#include "views/inspector/inspector.h"
#include "views/memory/memory_view.h"
#include "views/timeline/pass_list.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string detector() { return sourcePath("samples/detector.onnx"); }
std::string mlirLog() { return sourcePath("samples/dumps/conv_mlir.log"); }

Dock& dock(const Driver& user, const QString& name) { return user.find<Dock>(name + " panel"); }

std::vector<ListedCommand> commandsOf(const Driver& user) {
  return listCommands(user.window.findChild<QMenuBar*>()->actions());
}

}  // namespace

class FrameWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void init() { applyTheme(ThemeChoice::Light); }

  void everySampleOpensFromTheWelcomePage() {
    QCOMPARE(bundledSamples().size(), 8);
    QVERIFY(!applicationIcon().pixmap(64).isNull());
    Driver user;
    for (const Sample& sample : bundledSamples()) {
      const QString name = QFileInfo(sample.path).fileName();
      user.clickButton(user.find<QWidget>("Samples"), name);
      QCOMPARE(user.window.windowTitle(), name + " — irscope");
      QVERIFY(user.snapshot().stage->counts.ops > 0);
      user.press(Qt::Key_W, Qt::ControlModifier);
    }
  }

  void eachTabKeepsItsOwnPlace() {
    Driver user;
    user.drop({detector()});
    user.clickRow("Passes", "bind-params");
    user.clickInGraph(user.node("stem/conv"));
    user.drop({mlirLog()});
    const auto& tabs = user.find<QTabBar>("Documents");
    QCOMPARE(tabs.count(), 2);
    QCOMPARE(user.snapshot().timeline().format(), "mlir");
    const size_t stage = user.snapshot().place.stage;
    user.clickButton(user.window.workbench(), "Hide idle");
    user.press(Qt::Key_BracketLeft);
    QCOMPARE(user.snapshot().place.stage, stage - 1);

    user.drop({sourcePath("samples/absent.onnx")});
    VERIFY_CONTAINS(user.window.error(), "absent.onnx");
    QCOMPARE(tabs.count(), 2);

    user.press(Qt::Key_Tab, Qt::ControlModifier);
    QCOMPARE(user.snapshot().header().name, "bind-params");
    QCOMPARE(user.selectedName(), "stem/conv");
    user.press(Qt::Key_W, Qt::ControlModifier);
    QCOMPARE(user.snapshot().place.stage, stage - 1);
    user.clickButton(tabs, "Close the tab (Ctrl+W)");
    VERIFY_CONTAINS(Driver::textOf(user.window), "Drop a model");
  }

  void backAndForwardRetraceStagesAndNodes() {
    Driver user;
    user.open({detector()});
    const std::string first = user.snapshot().header().name;
    user.clickInGraph(user.node("stem/conv"));
    user.clickRow("Passes", "import");
    user.clickInGraph(user.node("stem/concat"));
    const auto here = [&] { return qcat(user.snapshot().header().name, ' ', user.selectedName()); };

    user.press(Qt::Key_Left, Qt::AltModifier);
    QCOMPARE(here(), "import stem/conv");
    user.press(Qt::Key_Left, Qt::AltModifier);
    QCOMPARE(here(), qcat(first, " stem/conv"));
    user.press(Qt::Key_Right, Qt::AltModifier);
    user.press(Qt::Key_Right, Qt::AltModifier);
    QCOMPARE(here(), "import stem/concat");

    user.press(Qt::Key_Left, Qt::AltModifier);
    user.clickInGraph(user.node("stem/silu"));
    user.press(Qt::Key_Right, Qt::AltModifier);
    QCOMPARE(here(), "import stem/silu");
  }

  void panelsThemeAndRecentFilesAreRemembered() {
    const QString preferences = folder_.filePath("window.ini");
    {
      Driver user(preferences);
      user.open({detector()});
      user.clickButton(dock(user, "Passes"), "Close Passes");
      user.showPanel("Memory");
      user.bench.addDockWidget(Qt::LeftDockWidgetArea, &dock(user, "Memory"));
      user.command("theme dark");
      QVERIFY(theme().dark);
      user.window.close();
    }
    applyTheme(ThemeChoice::Light);
    Driver user(preferences);
    QVERIFY(theme().dark);
    user.clickButton(user.find<QWidget>("Recent"), "detector.onnx");
    QVERIFY(!user.bench.passes->isVisible());
    QVERIFY(user.bench.docks.named("Memory").view()->isVisible() &&
            user.bench.findings->isVisible());
    QCOMPARE(user.bench.dockWidgetArea(&dock(user, "Memory")), Qt::LeftDockWidgetArea);

    user.command("reset the panels");
    QVERIFY(user.bench.passes->isVisible() &&
            !user.bench.docks.named("Memory").view()->isVisible());
    user.press(Qt::Key_B, Qt::ControlModifier);
    QVERIFY(!user.bench.passes->isVisible() && !user.bench.findings->isVisible());
    user.press(Qt::Key_B, Qt::ControlModifier);
    QVERIFY(user.bench.passes->isVisible() && user.bench.findings->isVisible());
  }

  void preferencesOfVersionOneAreReadAndDamagedOnesIgnored() {
    const Preferences frozen =
        readPreferences(qstr(sourcePath("tests/fixtures/workspaces/window1.ini")));
    QCOMPARE(frozen.theme, ThemeChoice::Dark);
    QCOMPARE(frozen.recentFiles, (QStringList{"/models/a.onnx", "/logs/b.log"}));

    const QString damaged = folder_.filePath("damaged.ini");
    writeFileAtomically(damaged.toStdString(), "version=1\narrangement=nonsense\ntheme=mauve\n");
    Driver user(damaged);
    user.open({detector()});
    QVERIFY(user.bench.passes->isVisible() && user.bench.findings->isVisible());
  }

  void thePaletteReachesCommandsAndStages() {
    Driver user;
    user.open({detector()});
    user.command("fold-constants");
    QCOMPARE(user.snapshot().header().name, "fold-constants");
    user.command("target nnapi");
    QCOMPARE(user.snapshot().timeline().options().target->name, "nnapi");
    user.drop({mlirLog()});
    QCOMPARE(user.snapshot().timeline().options().target->name, "nnapi");
    user.press(Qt::Key_K, Qt::ControlModifier);
    QVERIFY(user.column("Commands", 0).contains("Reload"));
    QVERIFY(!user.column("Commands", 0).contains("Run and Compare"));
  }

  void helpListsEveryKeyAndNoKeyServesTwice() {
    Driver user;
    user.open({detector()});
    user.press(Qt::Key_F1);
    const QStringList listed = user.column("Shortcuts", 1);
    QMap<QKeySequence, QString> owners;
    for (const ListedCommand& command : commandsOf(user)) {
      for (const QKeySequence& key : command.action->shortcuts()) {
        QVERIFY2(listed.contains(command.text), qPrintable(command.text));
        QVERIFY2(owners.value(key, command.text) == command.text,
                 qPrintable(key.toString() + ": " + owners[key] + " and " + command.text));
        owners[key] = command.text;
      }
    }
    QCOMPARE(owners[Qt::Key_F5], "Run and Compare");
  }

  void everyControlHasANameForScreenReaders() {
    Driver user;
    user.open({detector()});
    for (const Dock* panel : user.bench.docks.all()) {
      user.command(panel->objectName());
      for (const QWidget* widget : user.window.findChildren<QWidget*>()) {
        const auto* button = qobject_cast<const QAbstractButton*>(widget);
        const bool isControl = button || qobject_cast<const QComboBox*>(widget) ||
                               qobject_cast<const Table*>(widget) ||
                               qobject_cast<const QLineEdit*>(widget);
        if (!isControl || !widget->isVisible() || widget->objectName().startsWith("qt_") ||
            qobject_cast<const QLineEdit*>(widget->parent()))
          continue;
        QVERIFY2(!widget->accessibleName().isEmpty() || (button && !button->text().isEmpty()),
                 qPrintable(panel->objectName() + ": " + widget->metaObject()->className()));
      }
    }
  }

  void aSingleStageNeedsNoPassListButTheNextTabHasIt() {
    Driver user;
    user.drop({sourcePath("samples/dumps/dense_hlo.txt")});
    QVERIFY(!user.bench.passes->isVisible());
    user.drop({mlirLog()});
    QVERIFY(user.window.workbench().passes->isVisible());
    QVERIFY(user.window.workbench().passes->width() >= 260);
  }

  void theThemeFollowsTheSystemUntilOneIsChosen() {
    QStyleHints* system = QGuiApplication::styleHints();
    applyTheme(ThemeChoice::System);
    emit system->colorSchemeChanged(Qt::ColorScheme::Dark);
    QVERIFY(theme().dark);
    applyTheme(ThemeChoice::Light);
    emit system->colorSchemeChanged(Qt::ColorScheme::Dark);
    QVERIFY(!theme().dark);
  }

  void aWindowThatChangesThemeLooksLikeOneOpenedInIt() {
    const auto darkAfter = [](ThemeChoice first) {
      Driver user;
      applyTheme(first);
      user.open({sourcePath("samples/detector.onnx")});
      applyTheme(ThemeChoice::Dark);
      user.window.settle();
      return user.window.grab().toImage();
    };
    const QImage switched = darkAfter(ThemeChoice::Light);
    QCOMPARE(switched, darkAfter(ThemeChoice::Dark));
  }

  void namesFromAFileStayPlainText() {
    const QString markup = "<img src=x><b>bold</b>";
    const QString path = folder_.filePath("<u>a&b.mlir");
    writeFileAtomically(path.toStdString(),
                        cat("// -----// IR Dump After ", markup.toStdString(), " //----- //", R"(
func.func @main(%arg0: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "x.<i>op"(%arg0) {note = "<h1>"} : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
)"));
    Driver user;
    user.open({path.toStdString()});
    user.clickInGraph(user.node("%0"));
    VERIFY_CONTAINS(user.inspectorText(), "x.<i>op");
    VERIFY_CONTAINS(Driver::textOf(user.window), "<b>bold");
    for (const QLabel* label : user.window.findChildren<QLabel*>())
      QVERIFY2(!label->text().contains('<') || label->textFormat() == Qt::PlainText,
               qPrintable(label->text()));
    VERIFY_CONTAINS(user.table("Passes").model()->index(0, 0).data(Qt::ToolTipRole).toString(),
                    "&lt;b&gt;bold");
    const auto& tabs = user.find<QTabBar>("Documents");
    QCOMPARE(tabs.tabText(0), "<u>a&&b.mlir");
    VERIFY_CONTAINS(tabs.tabToolTip(0), "&lt;u&gt;");
  }

  void aWorkspaceReopensAfterItsFolderHasMoved() {
    const QDir mine(folder_.filePath("mine"));
    QVERIFY(mine.mkpath("models"));
    QVERIFY(QFile::copy(qstr(detector()), mine.filePath("models/net.onnx")));
    QVERIFY(QFile::copy(qstr(sourcePath("resources/targets/vitis-dpu.toml")),
                        mine.filePath("npu.toml")));
    PipelineOptions saved;
    {
      Driver user;
      user.window.open(
          {.paths = {mine.filePath("models/net.onnx").toStdString()},
           .options = {.target = loadTarget(mine.filePath("npu.toml").toStdString())}});
      user.window.settle();
      user.clickCard(*user.bench.findings, "Sigmoid", "Fix");
      user.togglePass("cse");
      user.clickRow("Passes", "fold-constants");
      user.clickInGraph(user.node("spp/concat"));
      user.press(Qt::Key_S, Qt::ControlModifier);
      user.answerDialog(mine.filePath("case"));
      saved = user.snapshot().timeline().options();
    }
    QVERIFY(QDir().rename(mine.path(), folder_.filePath("theirs")));

    Driver colleague;
    colleague.drop({folder_.filePath("theirs/case.irscope").toStdString()});
    QCOMPARE(colleague.window.error(), "");
    PipelineOptions read = colleague.snapshot().timeline().options();
    QCOMPARE(read.target->name, "vitis-dpu");
    read.target = saved.target;
    QVERIFY(read == saved && !read.fixes.empty());
    QCOMPARE(colleague.snapshot().header().name, "fold-constants");
    QCOMPARE(colleague.selectedName(), "spp/concat");
    QVERIFY(colleague.graphShows(colleague.node("spp/concat")));
  }

  void aWorkspaceHoldsPastedText() {
    Driver user;
    QApplication::clipboard()->setText(qstr(MappedFile::open(mlirLog())->bytes()));
    user.press(Qt::Key_V, Qt::ControlModifier);
    user.press(Qt::Key_BracketLeft);
    const std::string text = user.snapshot().listing->text();
    user.press(Qt::Key_S, Qt::ControlModifier);
    user.answerDialog(folder_.filePath("pasted.irscope"));
    user.press(Qt::Key_W, Qt::ControlModifier);
    user.clickButton(user.find<QWidget>("Recent"), "pasted.irscope");
    QCOMPARE(user.snapshot().listing->text(), text);
  }

  void aWorkspaceOfVersionOneStillOpens() {
    Driver user;
    user.drop({sourcePath("tests/fixtures/workspaces/version1.irscope")});
    QCOMPARE(user.window.error(), "");
    const Workspace workspace = user.bench.workspace();
    const PipelineOptions& options = workspace.request.options;
    QCOMPARE(options.target->name, "nnapi");
    QVERIFY((options == PipelineOptions{.pins = {.dims = {{"batch", 2}}},
                                        .skipped = {"cse"},
                                        .target = options.target,
                                        .fixes = {"matmul-as-conv"},
                                        .channelsLast = true,
                                        .precision = DType::F16,
                                        .keptInF32 = {"Softmax"}}));
    const Position& position = workspace.request.position;
    QCOMPARE(cat(position.stage, ' ', position.base, ' ', position.node),
             "fold-batchnorm import stem/conv");
    QVERIFY(position.sideBySide);
    QCOMPARE(workspace.seed, 7);
    QStringList inputFiles;
    for (const auto& [name, path] : workspace.inputFiles)
      inputFiles << qcat(name, name.empty() ? "" : "=", path);
    QCOMPARE(inputFiles,
             QStringList{"images=" + qstr(sourcePath("tests/fixtures/tensors/f32.npy"))});
  }

  void aBadWorkspaceIsDiagnosed_data() {
    QTest::addColumn<QString>("json");
    QTest::addColumn<QString>("words");
    const QString start = R"({"format": "irscope workspace", "version": )";
    QTest::newRow("cut off") << start + "1,\n\n\"files\": [" << "bad.irscope: line 3";
    QTest::newRow("other JSON") << "[1]" << "not a workspace";
    QTest::newRow("later") << start + "5}" << "version 5";
    QTest::newRow("no files") << start + "1}" << "'files' should name a file";
    QTest::newRow("file gone") << start + R"(1, "files": ["gone.onnx"]})" << "gone.onnx";
    QTest::newRow("type") << start + R"(1, "pins": {"dims": {"n": "two"}}})" << "'pins.dims.n'";
    QTest::newRow("seed") << start + R"(1, "fixes": ["a"], "inputs": {"seed": -1}})"
                          << "'inputs.seed'";
    QTest::newRow("pass") << start + R"(1, "pipeline": {"passes": ["nap"]}, "files": [)" + '"' +
                                 qstr(detector()) + "\"]}"
                          << "no pass 'nap'";
  }

  void aBadWorkspaceIsDiagnosed() {
    QFETCH(QString, json);
    QFETCH(QString, words);
    const std::string path = folder_.filePath("bad.irscope").toStdString();
    writeFileAtomically(path, json.toStdString());
    Driver user;
    user.drop({mlirLog()});
    user.drop({path});
    VERIFY_CONTAINS(user.window.error(), words);
    QCOMPARE(user.snapshot().timeline().paths(), std::vector{mlirLog()});
  }

 private:
  QTemporaryDir folder_;
};

QTEST_MAIN(FrameWindowTest)
#include "frame_window_test.moc"
