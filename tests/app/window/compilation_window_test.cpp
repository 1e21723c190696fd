#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTest>
#include <QTextBlock>

#include "core/support/text.h"
#include "tests/app/window/driver.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/timeline/pass_cells.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string smallLog(const std::string& name) { return sourcePath("tests/fixtures/logs/" + name); }

std::string functionOf(const std::string& name, const std::vector<std::string>& ops) {
  std::string text = cat("func.func @", name, "(%0: tensor<4xf32>) -> tensor<4xf32> {\n");
  for (size_t index = 0; index < ops.size(); ++index)
    text += cat("  %", index + 1, " = math.", ops[index], " %", index, " : tensor<4xf32>\n");
  return cat(text, "  return %", ops.size(), " : tensor<4xf32>\n}\n");
}

std::string dumpOf(const std::string& pass, const std::string& ir) {
  return cat("// -----// IR Dump After ", pass, " //----- //\n", ir);
}

/// Two passes run on each of two functions, between two passes on the module.
std::string nestedLog(const std::string& lowered) {
  const auto moduleOf = [](const std::string& f, const std::string& g) {
    return cat("module {\n", f, g, "}\n");
  };
  const std::string f = functionOf("f", {"exp", "sin", "sin", "sin"});
  const std::string g = functionOf("g", {lowered});
  return dumpOf("Import", moduleOf(functionOf("f", {"exp", "log"}), functionOf("g", {"tan"}))) +
         dumpOf("Trim", functionOf("f", {"exp"})) + dumpOf("Grow", f) +
         dumpOf("Trim", functionOf("g", {"tan", "cos"})) + dumpOf("Grow", g) +
         dumpOf("Finish", moduleOf(functionOf("f", {"exp", "sin"}), g));
}

std::string selectedOp(Driver& user) {
  return user.snapshot().module().node(user.node(user.selectedName())).op;
}

}  // namespace

class CompilationWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { applyTheme(ThemeChoice::Light); }

  void aFailedLogOpensOnTheOpWithTheDiagnostic() {
    Driver user;
    user.open({smallLog("fail.log")});
    QCOMPARE(user.snapshot().place.stage, 14);
    QCOMPARE(user.selectedName(), "%1");
    VERIFY_CONTAINS(user.inspectorText(), "failed to legalize operation");

    user.clickLink("fail.mlir:3");
    VERIFY_CONTAINS(user.find<QPlainTextEdit>("Source file").textCursor().block().text(),
                    "onnx.MyCustomOp");
  }

  void theSelectionSurvivesALowering() {
    Driver user;
    user.open({smallLog("torch_to_linalg.log")});
    user.clickRow("Passes", "SetStrictSymbolicShapesPass");
    user.clickInText(user.node("%10"));
    VERIFY_CONTAINS(user.inspectorText(), "became linalg.conv_2d_nchw_fchw");
    user.press(Qt::Key_F8);
    QCOMPARE(user.selectedName(), "%34");
    VERIFY_CONTAINS(user.inspectorText(), "Introduced by ConvertTorchToLinalg");
    user.press(Qt::Key_F8, Qt::ShiftModifier);
    QCOMPARE(user.selectedName(), "%10");
    user.press(Qt::Key_BracketRight);
    QCOMPARE(user.selectedName(), "%34");
  }

  void passesOnOneFunctionFold() {
    const Scratch folder;
    Driver user;
    user.open({folder.write("a.log", nestedLog("cos"))});
    QCOMPARE(user.column("Passes", NameColumn),
             (QStringList{"Import", "2 nested pipelines", "f", "Trim", "Grow", "g", "Trim", "Grow",
                          "Finish"}));
    user.clickRow("Passes", "f");
    QCOMPARE(user.column("Passes", NameColumn),
             (QStringList{"Import", "2 nested pipelines", "f", "g", "Trim", "Grow", "Finish"}));
    QCOMPARE(user.column("Passes", ChangeColumn)[2], "+2");
  }

  void theListFiltersAndSortsByChange() {
    const Scratch folder;
    Driver user;
    user.open({folder.write("a.log", nestedLog("cos"))});
    const QHeaderView& header = *user.table("Passes").header();
    QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                      {header.sectionViewportPosition(ChangeColumn) + 20, 8});
    user.window.settle();
    QCOMPARE(user.column("Passes", ChangeColumn).first(2), (QStringList{"+3", "−2"}));

    QTest::keyClicks(&user.find<QWidget>("Search the stages"), "trim");
    user.window.settle();
    QCOMPARE(user.column("Passes", NameColumn), QStringList(2, "Trim"));
  }

  void aSearchListsThePassesThatChangeTheCount() {
    const Scratch folder;
    Driver user;
    user.open({folder.write("a.log", nestedLog("cos"))});
    user.press(Qt::Key_F, Qt::ControlModifier | Qt::AltModifier);
    user.type("math.sin");
    QTRY_COMPARE(user.column("Passes", HitsColumn), (QStringList{"3", "1"}));
    user.clickRow("Passes", "Grow");
    QCOMPARE(user.snapshot().place.stage, 2);
    QCOMPARE(selectedOp(user), "math.sin");
  }

  void twoLogsOpenWhereTheyPart() {
    const Scratch folder;
    Driver user;
    user.open({folder.write("a.log", nestedLog("cos"))});
    user.press(Qt::Key_D, Qt::ControlModifier | Qt::ShiftModifier);
    user.answerDialog(qstr(folder.write("b.log", nestedLog("erf"))));
    VERIFY_CONTAINS(Driver::textOf(user.find<QWidget>("Two compilations")),
                    "They first differ at Grow: stage 4 of both.");
    QCOMPARE(user.table("Aligned passes").chosenRow(), std::optional<size_t>(4));
  }

  void anExportedProgramSaysWhereItsSizesStart() {
    Driver user;
    user.open({smallLog("export_print.txt")});
    user.clickInGraph(user.node("linear"));
    VERIFY_CONTAINS(user.inspectorText(), "linear.py:134");
    user.clickLink("nonzero");
    QCOMPARE(user.selectedName(), "nonzero");
  }
};

QTEST_MAIN(CompilationWindowTest)

#include "compilation_window_test.moc"
