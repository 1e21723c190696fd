#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/platform/files.h"
#include "core/session/compare.h"
#include "core/session/export.h"
#include "core/session/open.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

FixPass lyingFix() {
  const auto dropRelu = [](const Match& match) {
    return match.replace({}, [&] { return match.root().operand(0); });
  };
  return {.id = "drop-relu",
          .title = "Drop every Relu",
          .pass = patternPass({}, "", {{"drop-relu", "Relu", dropRelu}})};
}

const FixRegistration kLyingFix{lyingFix};

}  // namespace

/// The command line and the window both ask these.
class RequestsTest : public QObject {
  Q_OBJECT

 private slots:
  void anExactFixThatChangesTheOutputsIsNotExported() {
    const QTemporaryDir folder;
    const TimelinePtr fixed = modelOfText("(float[8] x) => (float[8] y) { t = Relu(x) y = Sin(t) }")
                                  ->withOptions({.fixes = {"drop-relu"}});
    ExportRequest request{fixed, fixed->defaultStage(), folder.filePath("out.onnx").toStdString()};
    QVERIFY(
        QString::fromStdString(exportStage(request).refusal).contains("should keep the values"));
    QVERIFY(!pathExists(request.path));
    request.checksFixes = false;
    QCOMPARE(exportStage(request).refusal, "");
    QVERIFY(pathExists(request.path));
  }

  void aSecondModelGetsTheOptionsOfTheFirst() {
    const std::string path = sourcePath("tests/fixtures/cases/pad_maxpool.onnx");
    const PipelineOptions options{.skipped = {"cse"}, .channelsLast = true};
    const Diagnosis diagnosis = compare(
        {.timeline = openModel(path, options), .stage = "convert-layout", .otherModel = path});
    const RunSpec& other = diagnosis.request.b;
    QVERIFY(other.timeline->options() == options);
    QCOMPARE(other.timeline->headers()[other.stage].name, "convert-layout");
  }
};

QTEST_GUILESS_MAIN(RequestsTest)
#include "requests_test.moc"
