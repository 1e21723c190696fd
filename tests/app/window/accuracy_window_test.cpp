#include <QDialog>
#include <QDir>
#include <QLineEdit>
#include <QPushButton>
#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/sources/onnx/export.h"
#include "core/platform/files.h"
#include "core/runtime/formats/npy.h"
#include "tests/app/window/driver.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "views/accuracy/cost_chart.h"
#include "views/common/table.h"
#include "views/tensors/plots.h"

using namespace irscope;
using namespace irscope::test;

namespace {

const QWidget& panelOf(Driver& user) { return *user.bench.docks.named("Accuracy").view(); }

void measure(Driver& user, const std::map<QString, QString>& fields) {
  user.clickButton(panelOf(user), "Measure…");
  auto* dialog = panelOf(user).findChild<QDialog*>();
  for (auto* field : dialog->findChildren<QLineEdit*>())
    if (fields.contains(field->accessibleName()))
      QTest::keyClicks(field, fields.at(field->accessibleName()));
  user.clickButton(*dialog, "Measure");
  user.returnToWindow();
}

const Histograms& histogramsOf(Driver& user) {
  for (const QWidget* widget : panelOf(user).findChildren<QWidget*>())
    if (const auto* page = dynamic_cast<const Histograms*>(widget)) return *page;
  throw std::runtime_error("the panel has no histograms");
}

}  // namespace

class AccuracyWindowTest : public QObject {
  Q_OBJECT

  QString saveModel(const QString& name, const std::string& rest) const {
    writeFileAtomically(
        folder_.filePath(name).toStdString(),
        exportOnnx(importOnnxText(
            R"(<ir_version: 10, opset_import: ["": 21]> main (float[1,2] x) => (float[1,3] y) )" +
            rest)));
    return folder_.filePath(name);
  }

  QTemporaryDir folder_;
  QString model_;
  QString reference_;
  QString samples_ = folder_.filePath("samples");

 private slots:
  /// Under the scale that its first column needs, the others lose their fractions.
  void initTestCase() {
    reference_ = saveModel(
        "float.onnx", "<float[2,3] w = {127,2.4,1.4, 0,3.4,2.4}> { [layer] y = MatMul(x, w) }");
    model_ =
        saveModel("int8.onnx", R"(<int8[2,3] q = {127,2,1, 0,3,2}, float s = {1}, int8 z = {0}> {
      w = DequantizeLinear(q, s, z) [layer] y = MatMul(x, w) })");
    QDir().mkdir(samples_);
    for (const auto& [name, first] :
         {std::pair("/a.npy", 0.01), std::pair("/b.npy", 0.0), std::pair("/c.npy", 0.02)})
      writeFileAtomically(
          (samples_ + name).toStdString(),
          serialiseNpy(Tensor::fromDoubles(DType::F32, {1, 2}, std::array{first, 1.0})));
    writeFileAtomically((samples_ + "/cut.npy").toStdString(), "\x93NUMPY");
  }

  void fromTheRankingToAnExport() {
    Driver user;
    user.open({model_.toStdString()});
    user.press(Qt::Key_A, Qt::ControlModifier | Qt::ShiftModifier);
    measure(user, {{"Float model", reference_}, {"Samples", samples_}, {"Error budget, %", "1"}});
    VERIFY_CONTAINS(Driver::textOf(panelOf(user)), "On 3 samples");
    QCOMPARE(user.column("Quantised parts", 0), QStringList{"layer"});
    VERIFY_CONTAINS(user.column("Quantised parts", 3).at(0), "outlier channels");
    const ValueGrid grid = histogramsOf(user).plots().at(0).grid.value();
    QCOMPARE((std::array{grid.low, grid.high, grid.step}), (std::array{-128.0, 127.0, 1.0}));

    user.clickTab("Samples");
    QCOMPARE(user.column("Scored samples", 0).at(0), "b.npy");
    // Both errors are 0.4, and the reference is (0, 3.4, 2.4).
    QCOMPARE(user.column("Scored samples", 1).at(0), "13.59%");
    VERIFY_CONTAINS(user.column("Scored samples", 0).at(3), "cut.npy");
    user.clickRow("Scored samples", "c.npy");
    QCOMPARE(histogramsOf(user).plots().at(0).series.at(0).summary.high, double{0.02F * 2 + 3});

    user.clickTab("Remedies");
    VERIFY_CONTAINS(Driver::textOf(panelOf(user)), "within the budget of 1.00%");
    auto& chart = user.find<CostChart>("Error against size");
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.pointOf(1).toPoint());
    QCOMPARE(user.table("Remedies").chosenRow(), 1U);
    user.clickButton(panelOf(user), "Export…");
    user.answerDialog(folder_.filePath("better.onnx"));
    const ProgramResult after = runProgram(
        {"accuracy", folder_.filePath("better.onnx"), reference_, "--dataset", samples_, "--json"});
    QVERIFY(after.json["relative_error"].toDouble(1) < 0.01);
  }

  void aMissingFileIsNamed() {
    Driver user;
    user.open({model_.toStdString()});
    user.showPanel("Accuracy");
    measure(user, {{"Float model", reference_}, {"Samples", folder_.filePath("nowhere")}});
    VERIFY_CONTAINS(Driver::textOf(panelOf(user)), "nowhere: there is no such file or folder");
  }

  /// The manual's story. `tests/bench/models.py resnet18` makes its files.
  void resNetOnPhotographs() {
    const QString made = qEnvironmentVariable("IRSCOPE_CACHE") + "/models/resnet18/";
    if (!QFile::exists(made + "qdq.onnx")) QSKIP("ResNet-18 has not been made");
    Driver user;
    user.window.resize(1500, 900);
    user.open({(made + "qdq.onnx").toStdString()});
    user.showPanel("Accuracy");
    measure(user, {{"Float model", made + "fp32.onnx"},
                   {"Samples", made + "photos"},
                   {"Error budget, %", "3.5"}});
    user.clickRow("Quantised parts", user.column("Quantised parts", 0).at(1));
    QCOMPARE(user.selectedName().c_str(), user.column("Quantised parts", 0).at(1));
    for (const char* tab : {"Parts", "Samples", "Remedies"}) {
      user.clickTab(tab);
      if (const QString shots = qEnvironmentVariable("IRSCOPE_SHOTS"); !shots.isEmpty())
        user.window.grab().save(shots + "/accuracy-" + tab + ".png");
    }
    VERIFY_CONTAINS(Driver::textOf(panelOf(user)), "within the budget of 3.50%");
  }
};

QTEST_MAIN(AccuracyWindowTest)
#include "accuracy_window_test.moc"
