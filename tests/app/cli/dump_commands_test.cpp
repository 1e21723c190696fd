#include <QTest>

#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope::test;

namespace {

QString sample(const std::string& name) {
  return QString::fromStdString(sourcePath("samples/" + name));
}

QStringList opsIn(const QJsonValue& entries) {
  QStringList ops;
  for (const auto& entry : entries.toArray()) ops << entry.toObject()["op"].toString();
  return ops;
}

}  // namespace

class DumpCommandsTest : public QObject {
  Q_OBJECT

 private slots:
  void diffOfTwoStages() {
    const ProgramResult result = runProgram(
        {"diff", sample("dumps/stem_relay.log"), "--stage", "DynamicToStatic", "--json"});
    QCOMPARE(result.exitCode, 0);
    QCOMPARE(opsIn(result.json["removed"]), QStringList(2, "dyn.strided_slice"));
    QCOMPARE(opsIn(result.json["added"]), QStringList(2, "strided_slice"));
    QCOMPARE(opsIn(result.json["changed"]),
             (QStringList{"concatenate", "nn.conv2d", "nn.relu", "nn.max_pool2d"}));
  }

  void diffFromAnEarlierStage() {
    const ProgramResult result = runProgram({"diff", sample("dumps/conv_mlir.log"), "--from", "0"});
    QVERIFY2(result.out.contains("0 ops added, 1 removed, 0 changed"), qPrintable(result.out));
  }

  void diffOfTwoModels() {
    const auto model = [](const char* name) {
      return QString::fromStdString(sourcePath("tests/fixtures/cases/")) + name;
    };
    const ProgramResult result = runProgram(
        {"diff", model("pad_maxpool.onnx"), model("pad_maxpool_miscompiled.onnx"), "--json"});
    QCOMPARE(opsIn(result.json["removed"]), QStringList{"Pad"});
    QCOMPARE(opsIn(result.json["added"]), QStringList{});
    QCOMPARE(opsIn(result.json["changed"]), QStringList{"MaxPool"});
  }

  void diffNeedsTwoOfSomething() {
    const ProgramResult result = runProgram({"diff", sample("dumps/dense_hlo.txt")});
    QCOMPARE(result.exitCode, 2);
    QVERIFY(result.err.contains("second file"));
  }

  void memory() {
    const QJsonObject report =
        runProgram({"memory", sample("dumps/mlp_relay_vm.txt"), "--json"}).json;
    QCOMPARE(report["buffers"].toInt(), 4);
    QCOMPARE(report["total_bytes"].toInt(), 2176);
    QCOMPARE(report["peak_live_bytes"].toInt(), 2048);
    QCOMPARE(report["planned_bytes"].toInt(), 2048);
  }

  void memoryOfAModelGrowsWithItsBatch() {
    const auto peakAt = [](const char* pin) {
      return runProgram({"memory", sample("classifier.onnx"), "--dim", pin, "--json"})
          .json["peak_live_bytes"]
          .toInt();
    };
    QVERIFY(peakAt("batch=1") > 0);
    QCOMPARE(peakAt("batch=3"), 3 * peakAt("batch=1"));
  }

  void textWithoutIrIsBadInput() {
    const ProgramResult result =
        runProgram({"stages", QString::fromStdString(sourcePath("environment.yml"))});
    QCOMPARE(result.exitCode, 2);
    QVERIFY(result.err.contains("environment.yml: no IR found"));
  }

  void noConvolutionOfThePastedYoloxIsOffloaded() {
    REQUIRE_CORPUS();
    const QString dump = QString::fromStdString(corpusPath("pasted/yolox_vitis_relay.txt"));
    const QJsonObject report =
        runProgram({"partition", dump, "--target", "vitis-pyxir", "--json"}).json;
    QStringList rejected;
    for (const auto& entry : report["rejected"].toArray())
      if (const QJsonObject why = entry.toObject();
          why["op"] == "nn.conv2d" && why["rule"] == "dynamic-shape")
        rejected << why["node"].toString();
    QCOMPARE(rejected.size(), 113);
    QCOMPARE(rejected.removeDuplicates(), 0);
  }
};

QTEST_GUILESS_MAIN(DumpCommandsTest)
#include "dump_commands_test.moc"
