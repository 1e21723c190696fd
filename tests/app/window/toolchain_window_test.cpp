#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QMessageBox>
#include <QTemporaryDir>
#include <QTest>

#include "core/session/workspace.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/pipeline/pipeline_editor.h"
#include "views/tensors/tensors_view.h"

using namespace irscope;
using namespace irscope::test;

namespace {

void openWithOrt(Driver& user, const QString& name) {
  user.open({sourcePath("tests/fixtures/ort/" + name.toStdString() + ".onnx")});
  user.choose("Toolchain", "ONNX Runtime");
}

}  // namespace

class ToolchainWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void findThePassLandsOnIt_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("pass");
    QTest::addColumn<QString>("culprit");
    QTest::newRow("pad") << "pad_maxpool" << "Level1_RuleBasedTransformer" << "Pad_Fusion";
    QTest::newRow("div") << "div_mul_int" << "Level1_RuleBasedTransformer" << "DivMulFusion";
    QTest::newRow("norm") << "layernorm_pow4" << "LayerNormFusionL1" << "LayerNormFusionL1";
  }

  void findThePassLandsOnIt() {
    QFETCH(QString, name);
    QFETCH(QString, pass);
    QFETCH(QString, culprit);
    Driver user;
    openWithOrt(user, name);
    QCOMPARE(user.find<QComboBox>("Toolchain").currentText(), "ONNX Runtime 1.24.2");
    user.press(Qt::Key_F5);
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors), "Mismatch");
    user.clickButton(*user.bench.tensors, "Find the pass");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors),
                    "disable_specified_optimizers = " + culprit);
    QCOMPARE(qstr(user.snapshot().header().name), pass);
    QVERIFY(user.snapshot().markOf(user.window.selection().node()) != Mark::None);

    user.clickButton(*user.bench.tensors, "Copy the option");
    VERIFY_CONTAINS(QApplication::clipboard()->text(), '"' + culprit);
    user.clickButton(*user.bench.tensors, "Switch it off");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors), "Match");
    QCOMPARE(user.snapshot().place.stage, user.snapshot().timeline().defaultStage());
  }

  void passesRulesAndTheLevelAreSwitchedAndUndone() {
    Driver user;
    openWithOrt(user, "layernorm_pow4");
    QCOMPARE(user.snapshot().stage->counts.ops, 1);
    user.togglePass("LayerNormFusionL1");
    QVERIFY(user.snapshot().stage->counts.byOp.contains("SimplifiedLayerNormalization"));
    user.clickTab("Pipeline");
    user.choose("Level", "basic");
    QCOMPARE(user.snapshot().stage->counts.ops, 9);
    user.clickBox("Rules", "Pad_Fusion");
    QVERIFY(user.snapshot().timeline().options().skipped.contains("Pad_Fusion"));
    while (user.window.document().history().canUndo()) user.press(Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(user.find<QComboBox>("Toolchain").currentText(), "irscope");
    VERIFY_CONTAINS(user.column("Passes", 0).join(' '), "fold-batchnorm");
  }

  void aBadInterpreterLeavesWhatWasOpen() {
    Driver user;
    openWithOrt(user, "pad_maxpool");
    user.pick("Toolchain", "ONNX Runtime from your Python…");
    // As in a virtual environment, it is a link, and has to be run under its own name.
    const QTemporaryDir folder;
    QVERIFY(QFile::link("/bin/true", folder.filePath("python")));
    user.answerDialog(folder.filePath("python"));
    VERIFY_CONTAINS(user.window.error(),
                    folder.filePath("python") + " could not load ONNX Runtime");
    QCOMPARE(user.find<QComboBox>("Toolchain").currentText(), "ONNX Runtime 1.24.2");
  }

  void aWorkspaceKeepsItsToolchainAndAsksBeforeItRunsAProgram() {
    Driver user;
    user.drop({sourcePath("tests/fixtures/workspaces/version2.irscope")});
    const auto* question = user.window.findChild<QMessageBox*>();
    QVERIFY(question != nullptr);
    VERIFY_CONTAINS(question->text(), "/nowhere/bin/python");
    QVERIFY(!user.window.document().timeline());
    user.clickButton(*question, "Use the bundled one");
    const PipelineOptions expected{.skipped = {"Pad_Fusion"},
                                   .toolchain = {"ort", "", {{"level", "basic"}}}};
    QVERIFY(user.snapshot().timeline().options() == expected);
    QCOMPARE(user.snapshot().header().name, "ConstantFolding");
    QCOMPARE(user.selectedName(), "padded");

    const QTemporaryDir folder;
    Workspace workspace = user.window.workbench().workspace();
    workspace.request.options.toolchain.python = "/some/python";
    writeWorkspace(folder.filePath("saved.irscope").toStdString(), workspace);
    const Workspace read = readWorkspace(folder.filePath("saved.irscope").toStdString());
    QVERIFY(read.request.options == expected);
    QCOMPARE(read.python, "/some/python");
  }
};

QTEST_MAIN(ToolchainWindowTest)
#include "toolchain_window_test.moc"
