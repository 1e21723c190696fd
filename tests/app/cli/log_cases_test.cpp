#include <QTemporaryDir>
#include <QTest>

#include "core/platform/files.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope::test;

namespace {

QString smallLog(const std::string& name) {
  return QString::fromStdString(sourcePath("tests/fixtures/logs/" + name));
}

/// Too large to be kept with the tests.
QString largeLog(const std::string& name) {
  return QString::fromStdString(corpusPath("../cases/logs/" + name));
}

QJsonObject reportOf(const QStringList& arguments) {
  return runProgram(arguments + QStringList{"--json"}).json;
}

/// The values of one key, as text.
QStringList each(const QJsonValue& entries, const char* key) {
  QStringList values;
  for (const auto& entry : entries.toArray())
    values << entry.toObject()[key].toVariant().toString();
  return values;
}

int sumOf(const QJsonValue& counts) {
  int sum = 0;
  for (const auto& count : counts.toObject()) sum += count.toInt();
  return sum;
}

}  // namespace

/// The answers are those of the shared cases/README.md, or can be read in the logs.
class LogCasesTest : public QObject {
  Q_OBJECT

 private slots:
  void theBatchIsTheOnlyOriginAmongDispatches() {
    for (const char* stage : {"0", "1"})
      QCOMPARE(each(reportOf({"shapes", smallLog("dispatch_batch_dim.log"), "--stage",
                              stage})["origins"],
                    "cause"),
               QStringList{"input"});
  }

  void aListPassesItsSizesOn() {
    QCOMPARE(each(reportOf({"shapes", smallLog("cat_of_dynamic_list.mlir")})["origins"], "node"),
             QStringList{"%a"});
  }

  void aFailureNamesItsPassAndOp() {
    const ProgramResult result = runProgram({"stages", smallLog("fail.log"), "--json"});
    QCOMPARE(result.exitCode, 0);
    const QJsonValue failure = result.json["failure"];
    QCOMPARE(failure["stage"].toInt(), 14);
    QCOMPARE(failure["node"].toString(), "%1");
    QCOMPARE(failure["op"].toString(), "onnx.MyCustomOp");
    QVERIFY(failure["message"].toString().startsWith("failed to legalize operation"));
    QVERIFY(runProgram({"stages", smallLog("fail.log")}).out.contains("fail.mlir:3:8"));
    QVERIFY(reportOf({"stages", smallLog("triton_before.log")}).value("failure").isNull());
  }

  void aConvolutionBecomesTheOneWithItsLocation() {
    const QString log = smallLog("torch_to_linalg.log");
    for (const auto& [before, after] :
         {std::pair("%8", "%23"), std::pair("%10", "%34"), std::pair("%12", "%45")}) {
      const QJsonValue forwards =
          reportOf({"history", log, "--stage", "0", "--node", before})["steps"][1]["nodes"][0];
      QCOMPARE(forwards["node"].toString(), after);
      QCOMPARE(forwards["op"].toString(), "linalg.conv_2d_nchw_fchw");
      QVERIFY(forwards["dynamic"].toBool());
      const QJsonValue backwards =
          reportOf({"history", log, "--stage", "1", "--node", after})["steps"][0]["nodes"][0];
      QCOMPARE(backwards["node"].toString(), before);
    }
  }

  void attributesOfArgumentsAreAChange() {
    QCOMPARE(each(reportOf({"stages", smallLog("arg_attrs_no_change.log")})["stages"], "changed"),
             (QStringList{"true", "true"}));
  }

  void anOnnxOperatorHasItsKind() {
    const QJsonObject kinds{{"Conv", 3}, {"Relu", 2}, {"Sigmoid", 1}};
    const QJsonArray stages =
        reportOf({"stages", smallLog("tiny.mlir"), smallLog("tiny_first_dumps.log")})["stages"]
            .toArray();
    QCOMPARE(stages.size(), 3);
    for (const QJsonValue stage : stages) {
      QCOMPARE(stage["kinds"].toObject(), kinds);
      QCOMPARE(sumOf(stage["ops"]), 6);
    }
  }

  void aDumpFromBeforeIsTheWorkOfThePassAhead() {
    const QString log = smallLog("triton_before.log");
    const QJsonValue stages = reportOf({"stages", log})["stages"];
    QCOMPARE(stages[2]["pass"].toString(), "TritonGPUAccelerateMatmul");
    QCOMPARE(sumOf(stages[2]["ops"]) - sumOf(stages[1]["ops"]), 4);
    QVERIFY(stages[0]["pass"].isNull());
    QVERIFY(runProgram({"find", log, "--op", "ttg.convert_layout"})
                .out.contains("TritonGPUAccelerateMatmul: 2 → 6"));
  }

  void opsAndTextAreCountedInEachStage() {
    const QString log = smallLog("torch_to_linalg.log");
    const QJsonObject lowered = reportOf({"find", log, "--op", "linalg.conv_2d_nchw_fchw"});
    QCOMPARE(lowered["first"].toInt(), 1);
    QCOMPARE(lowered["last"].toInt(), 1);
    QCOMPARE(each(lowered["stages"], "count"), QStringList{"3"});
    QCOMPARE(each(reportOf({"find", log, "--op", "Conv"})["stages"], "count"), QStringList(2, "3"));
    QCOMPARE(each(reportOf({"find", log, "--text", "aten.relu"})["stages"], "count"),
             QStringList{"2"});
    QVERIFY(reportOf({"find", log, "--op", "linalg.conv_2d"}).value("first").isNull());
    QCOMPARE(runProgram({"find", log}).exitCode, 2);
  }

  void twoTargetsPartWhereTheDeviceIsResolved() {
    REQUIRE_CORPUS();
    const QStringList diff{"diff", largeLog("tiny_generic.log.gz"), largeLog("tiny_avx2.log.gz")};
    QCOMPARE(reportOf(diff + QStringList{"--all-stages"})["first_divergence"].toObject(),
             (QJsonObject{{"name", "ResolveDeviceAliasesPass"}, {"stage_a", 32}, {"stage_b", 32}}));
    QVERIFY(runProgram(diff).out.contains("only the last stages"));
  }

  void eachConvolutionReachesItsDispatchAndLlvm() {
    REQUIRE_CORPUS();
    // Dispatch 0 pads the input.
    for (const auto& [node, kernel] :
         {std::pair("%10", "tiny$async_dispatch_1_conv_Dx8x16x16x3x3x3_f32"),
          std::pair("%16", "tiny$async_dispatch_2_conv_Dx8x16x16x8x3x3_f32"),
          std::pair("%22", "tiny$async_dispatch_3_conv_Dx8x16x16x8x3x3_f32")}) {
      const QJsonObject history =
          reportOf({"history", largeLog("tiny_locations.log.gz"), "--node", node});
      QVERIFY2(history["kernels"].toArray().contains(kernel), node);
      QVERIFY(std::ranges::any_of(history["steps"].toArray(), [&](const QJsonValue& step) {
        return step["nodes"][0]["op"].toString().startsWith("llvm.") &&
               step["nodes"][0]["function"] == kernel;
      }));
    }
  }

  void anFxGraphWithoutTypesPassesNoGate() {
    const QString graph = smallLog("export_graph.txt");
    const QJsonObject report = reportOf({"stages", graph});
    QCOMPARE(report["format"].toString(), "fx");
    QCOMPARE(report["stages"][0]["kinds"]["Conv"].toInt(), 1);
    QCOMPARE(runProgram({"shapes", graph, "--max-dynamic", "0"}).exitCode, 1);
  }

  void textWithNoOpIsAnError() {
    const QTemporaryDir folder;
    const QString path = folder.filePath("empty.txt");
    for (const char* text : {"graph():\n    %x : oh dear\n", "HloModule m\nENTRY e {\n???\n}\n"}) {
      irscope::writeFileAtomically(path.toStdString(), text);
      const ProgramResult result = runProgram({"shapes", path, "--max-dynamic", "0"});
      QCOMPARE(result.exitCode, 2);
      QVERIFY2(result.err.contains("empty.txt"), qPrintable(result.err));
    }
  }

  void symbolsOfPyTorchHaveTheirCauses_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<QString>("stage");
    QTest::addColumn<QString>("input");
    QTest::newRow("export") << "export_print.txt" << "0" << "x";
    QTest::newRow("dynamo") << "torch_logs.txt" << "graph_code" << "L_x_";
    QTest::newRow("aot") << "torch_logs.txt" << "aot_graphs" << "arg3_1";
    QTest::newRow("inductor") << "torch_logs.txt" << "post_grad_graphs" << "arg3_1";
  }

  void symbolsOfPyTorchHaveTheirCauses() {
    QFETCH(QString, file);
    QFETCH(QString, stage);
    QFETCH(QString, input);
    QMap<QString, QString> causes;
    for (const QJsonValue origin :
         reportOf({"shapes", smallLog(file.toStdString()), "--stage", stage})["origins"].toArray())
      causes[origin["node"].toString()] = origin["cause"].toString();
    QCOMPARE(causes, (QMap<QString, QString>{{input, "input"}, {"nonzero", "data"}}));
  }

  void inductorsLogIsATimelineWithItsReasons() {
    REQUIRE_CORPUS();
    const QString log = largeLog("inductor.log");
    QCOMPARE(
        each(reportOf({"stages", log})["stages"], "name"),
        (QStringList{"graph_code", "aot_graphs", "post_grad_graphs", "fusion", "output_code"}));
    QVERIFY(runProgram({"stages", log}).out.contains("no shared data"));
    QCOMPARE(reportOf({"history", log, "--node", "conv2d"})["kernels"].toArray(),
             QJsonArray{"extern_kernels.convolution"});
    QCOMPARE(reportOf({"history", log, "--node", "relu"})["kernels"].toArray(),
             QJsonArray{"cpp_fused_relu_2"});
  }

  void aTorchScriptGraphIsRead() {
    const QJsonObject report = reportOf({"stages", smallLog("torch_jit_graph.txt")});
    QCOMPARE(report["format"].toString(), "torchscript");
    QCOMPARE(report["stages"][0]["kinds"].toObject(), (QJsonObject{{"Conv", 1}, {"Relu", 1}}));
  }
};

QTEST_GUILESS_MAIN(LogCasesTest)
#include "log_cases_test.moc"
