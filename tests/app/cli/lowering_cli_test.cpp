#include <QTest>

#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope::test;

class LoweringCliTest : public QObject {
  Q_OBJECT

 private slots:
  void commandsStopOrAskWhereSizesAreOpen() {
    const QString model = sourcePath("samples/classifier.onnx").c_str();
    const auto lastStage = [](const ProgramResult& result) {
      return result.json["stages"].toArray().last()["name"].toString();
    };
    const ProgramResult open = runProgram({"stages", model, "--json"});
    QCOMPARE(open.exitCode, 0);
    QCOMPARE(lastStage(open), "fuse");
    QCOMPARE(lastStage(runProgram({"stages", model, "--dim", "batch=2", "--json"})), "assembly");

    const ProgramResult memory = runProgram({"memory", model});
    QCOMPARE(memory.exitCode, 2);
    QVERIFY2(memory.err.contains("batch") && memory.err.contains("--dim"), qPrintable(memory.err));
    QVERIFY(runProgram({"memory", model, "--dim", "batch=2", "--json"})
                .json["explicit_allocation"]
                .toBool());
  }

  void commandsOnGraphsTakeALoweredStageForTheLastGraph() {
    const QString model = sourcePath("samples/detector.onnx").c_str();
    for (const char* command : {"run", "compare", "shapes", "memory", "diff"}) {
      const ProgramResult result = runProgram({command, model, "--stage", "assembly"});
      QVERIFY2(result.exitCode == 0, qPrintable(command + result.err));
    }
    const ProgramResult other =
        runProgram({"run", model, "--stage", "assembly", "--engine", "ort"});
    QCOMPARE(other.exitCode, 2);
    QVERIFY(other.err.contains("only the compiled engine"));
  }
};

QTEST_GUILESS_MAIN(LoweringCliTest)
#include "lowering_cli_test.moc"
