#include <QComboBox>
#include <QDir>
#include <QFileDialog>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/sources/onnx/import.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/findings/findings_view.h"
#include "views/graph/graph_view.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string bakedSequence() { return sourcePath("tests/fixtures/sizes/baked_sequence.onnx"); }

}  // namespace

class SizesWindowTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private slots:
  void aFindingStatesTheBakedSizeAndFreesIt() {
    Driver user;
    user.open({bakedSequence()});
    user.clickCard(*user.bench.findings, "runs only if seq == 10", "Show");
    QCOMPARE(user.selectedName(), "heads");
    user.clickCard(*user.bench.findings, "runs only if seq == 10", "Fix");
    QVERIFY(!Driver::textOf(*user.bench.findings).contains("runs only if"));
  }

  void thePinDialogRefusesASizeThatBreaksAConstraint() {
    Driver user;
    user.open({bakedSequence()});
    user.press(Qt::Key_D, Qt::ControlModifier);
    auto& field = user.find<QSpinBox>("seq");
    QTest::keyClicks(&field, "12");
    QTest::keyClick(&field, Qt::Key_Return);
    QVERIFY(field.isVisible());
    VERIFY_CONTAINS(Driver::textOf(*field.window()), "Reshape 'heads' needs");
    field.selectAll();
    QTest::keyClicks(&field, "10");
    QTest::keyClick(&field, Qt::Key_Return);
    user.returnToWindow();
    QCOMPARE(user.snapshot().timeline().options().pins.dims.at("seq"), 10);
  }

  void theOpsetIsChosenInTheExportDialog() {
    Driver user;
    user.open({bakedSequence()});
    user.press(Qt::Key_E, Qt::ControlModifier);
    auto* types = user.window.findChild<QFileDialog*>()->findChild<QComboBox*>("fileTypeCombo");
    for (int step = 0; step < 3; ++step) QTest::keyClick(types, Qt::Key_Down);
    const QString path = folder_.filePath("out.onnx");
    user.answerDialog(path);
    QCOMPARE(importOnnx(path.toStdString())->info().opsets.at(""), 13);
  }

  void theModelIsSplitAtTheSelectedTensor() {
    Driver user;
    user.open({bakedSequence()});
    user.clickInGraph(user.node("heads"));
    user.command("split the model");
    const QTemporaryDir parts;
    user.answerDialog(parts.path());
    QCOMPARE(QDir(parts.path()).entryList(QDir::Files),
             (QStringList{"baked_sequence_part1.onnx", "baked_sequence_part2.onnx"}));
  }

  void aTypedFolderIsChosenThoughItsNameBeginsWithAnothers() {
    const QTemporaryDir folder;
    for (const char* name : {"models", "p", "parts"}) QVERIFY(QDir(folder.path()).mkdir(name));
    const QString model = folder.filePath("models/model.onnx");
    QVERIFY(QFile::copy(qstr(bakedSequence()), model));
    Driver user;
    user.open({model.toStdString()});
    user.clickInGraph(user.node("heads"));
    user.command("split the model");
    user.answerDialog(folder.filePath("parts"));
    QCOMPARE(QDir(folder.filePath("parts")).entryList(QDir::Files),
             (QStringList{"model_part1.onnx", "model_part2.onnx"}));
  }
};

QTEST_MAIN(SizesWindowTest)
#include "sizes_window_test.moc"
