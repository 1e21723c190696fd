#include <QDir>
#include <QFile>
#include <QJsonArray>
#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/sources/onnx/export.h"
#include "core/platform/files.h"
#include "core/runtime/formats/tensor_files.h"
#include "tests/support/checks.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope;
using namespace irscope::test;

namespace {

QString ortCase(const QString& name) {
  return sourcePath("tests/fixtures/ort/").c_str() + name + ".onnx";
}

QString readAll(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QString();
}

QString firstFailure(const QJsonObject& report) {
  for (const auto& stage : report["stages"].toArray())
    if (stage.toObject()["failed"].toBool())
      return stage.toObject()["name"].toString() + ": " + stage.toObject()["error"].toString();
  return {};
}

}  // namespace

class OrtCliTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  QString script(const QString& name, const QString& text) const {
    return writeScript(folder_.filePath(name), text);
  }

  static QString python() { return QStandardPaths::findExecutable("python"); }

  /// An interpreter whose onnxruntime is tests/fixtures/ort/fake.
  QString fakePython() const {
    return script("fake", QString("PYTHONPATH='%1' exec '%2' -B \"$@\"")
                              .arg(sourcePath("tests/fixtures/ort/fake").c_str(), python()));
  }

  QString saved(const QString& name, const std::string& graph) const {
    const QString path = folder_.filePath(name + ".onnx");
    saveOnnx(stageNamed(modelOfText(graph), "import")->module, path.toStdString());
    return path;
  }

  /// Our export has a newer opset, which several of ONNX Runtime's rules pass over.
  QString inOpset17(const QString& name, const QString& graph) const {
    const QString path = folder_.filePath(name + ".onnx");
    const std::string text = R"(<ir_version: 8, opset_import: ["" : 17]> g )" + graph.toStdString();
    writeFileAtomically(path.toStdString(), text);
    return path;
  }

  QString doubling(const QString& name) const {
    return saved(name, "(float[2] x) => (float[2] y) { y = Add(x, x) }");
  }

 private slots:
  void aMiscompileNamesItsPassAndItsCure_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("pass");
    QTest::addColumn<QString>("rule");
    QTest::addColumn<QString>("cure");
    QTest::addColumn<int>("ops");
    const char* rules = "Level1_RuleBasedTransformer";
    QTest::newRow("pad") << "pad_maxpool" << rules << "Pad_Fusion" << "Pad_Fusion" << 2;
    QTest::newRow("div") << "div_mul_int" << rules << "DivMulFusion" << "DivMulFusion" << 2;
    QTest::newRow("norm") << "layernorm_pow4" << "LayerNormFusionL1" << ""
                          << "LayerNormFusionL1;SimplifiedLayerNormFusion" << 9;
  }

  void aMiscompileNamesItsPassAndItsCure() {
    QFETCH(QString, name);
    QFETCH(QString, pass);
    QFETCH(QString, rule);
    QFETCH(QString, cure);
    QFETCH(int, ops);
    const QString part = folder_.filePath(name);
    const ProgramResult result = runProgram({"compare", ortCase(name), "--toolchain", "ort",
                                             "--bisect", "--reproducer", part, "--json"});
    QCOMPARE(result.exitCode, 1);
    QCOMPARE(result.json["verdict"], "mismatch");
    QCOMPARE(result.json["toolchain"]["version"], "1.24.2");
    QCOMPARE(result.json["direct_run"]["within_tolerance"], false);
    QCOMPARE(result.json["first_divergence"]["pass"], pass);
    QCOMPARE(result.json["first_divergence"]["rewrite"].toString(), rule);
    QCOMPARE(result.json["first_divergence"]["matched"].toArray().size(), ops);
    QCOMPARE(result.json["avoid"]["value"], cure);
    QCOMPARE(result.json["avoid"]["verified"], true);

    const QString option = result.json["avoid"]["key"].toString() + '=' + cure;
    QCOMPARE(
        runProgram({"compare", ortCase(name), "--toolchain", "ort", "--toolchain-option", option})
            .exitCode,
        0);

    // The reproducer goes wrong by itself, and its saved outputs are what our interpreter computes.
    const QString model = part + "/model.onnx";
    QCOMPARE(runProgram({"compare", model, "--toolchain", "ort", "--inputs", part + "/inputs.npz",
                         "--json"})
                 .json["verdict"],
             "mismatch");
    QCOMPARE(runProgram({"compare", model, "--engine", "reference", "--against",
                         part + "/test_data_set_0"})
                 .exitCode,
             0);
    VERIFY_CONTAINS(readAll(part + "/report.md"), cure);
    QCOMPARE(
        QProcess::execute(python(), {"-c", "import ast, sys; ast.parse(open(sys.argv[1]).read())",
                                     part + "/reproduce.py"}),
        0);
  }

  void aModelThatTheOptimiserBreaksIsAMismatch_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("rule");
    QTest::newRow("at load")
        << R"((float[1,1,4,4] x) => (float[1,1,9,9] y) <int64[8] p = {0,0,3,3,0,0,3,3}> {
      r = Relu(x) s = Sin(r) t = Pad(s, p) u = MaxPool<kernel_shape = [2,2]>(t) y = Cos(u) })"
        << "Pad_Fusion";
    QTest::newRow("in the run") << R"((float[3,8] x, float[8,5] w) => (float[3,5] y) {
      s = Sin(x) t = Transpose<perm = [0,1]>(s) u = Gemm(t, w) y = Cos(u) })"
                                << "GemmTransposeFusion";
  }

  void aModelThatTheOptimiserBreaksIsAMismatch() {
    QFETCH(QString, graph);
    QFETCH(QString, rule);
    const QString part = folder_.filePath(rule);
    const ProgramResult result =
        runProgram({"compare", inOpset17(rule, graph), "--toolchain", "ort", "--bisect",
                    "--reproducer", part, "-o", part + ".html", "--json"});
    QVERIFY2(result.exitCode == 1, qPrintable(result.err));
    QCOMPARE(result.json["verdict"], "mismatch");
    QCOMPARE(result.json["first_divergence"]["rewrite"], rule);
    QCOMPARE(result.json["avoid"]["verified"], true);
    VERIFY_CONTAINS(readAll(part + "/report.md"), "makes a model fail");
    const ProgramResult printed = runProgram({"print", part + "/model.onnx"});
    QCOMPARE(printed.exitCode, 0);
    QVERIFY(!printed.out.contains("Cos"));
  }

  void aWrongNormIsFoundInHalfPrecisionToo() {
    const QString model = inOpset17(
        "half",
        R"((float16[4,4] x, float16[4] g) => (float16[4,4] y) <float16 p = {17408}, float16 e = {168}> {
      m = ReduceMean<axes = [-1]>(x) d = Sub(x, m) q = Pow(d, p) v = ReduceMean<axes = [-1]>(q)
      a = Add(v, e) s = Sqrt(a) n = Div(d, s) t = Mul(n, g) y = Add(t, g) })");
    QCOMPARE(runProgram({"compare", model, "--toolchain", "ort", "--json"}).json["verdict"],
             "mismatch");
  }

  void randomOutputsBlameNoPass() {
    for (const char* op : {"RandomNormalLike(x)", "Dropout(x, r, on)"}) {
      const QString model =
          inOpset17("random", QString("(float[64] x) => (float[64] y) <float r = {0.5}, bool on = "
                                      "{1}> { t = %1 y = Identity(t) }")
                                  .arg(op));
      const QJsonObject report =
          runProgram({"compare", model, "--toolchain", "ort", "--bisect", "--json"}).json;
      QCOMPARE(report["verdict"], "inconclusive");
      QVERIFY(report["avoid"].isNull());
    }
  }

  void aCureHoldsForEveryPassWhateverTheStage() {
    const QJsonObject report =
        runProgram({"compare", ortCase("layernorm_pow4"), "--toolchain", "ort", "--skip-pass",
                    "ConstantFolding", "--against", "1", "--stage", "LayerNormFusionL1", "--bisect",
                    "--json"})
            .json;
    QCOMPARE(report["avoid"]["value"],
             "ConstantFolding;LayerNormFusionL1;SimplifiedLayerNormFusion");
  }

  void aComparisonWithoutTheOptimiserSaysSo() {
    const ProgramResult result =
        runProgram({"compare", ortCase("pad_maxpool"), "--against", "ort"});
    QCOMPARE(result.exitCode, 0);
    VERIFY_CONTAINS(result.out, "ONNX Runtime 1.24.2 ran with its optimiser off");
    VERIFY_CONTAINS(result.out, "--toolchain ort");
  }

  void toolchainsAreListedWithTheirVersions() {
    QCOMPARE(runProgram({"toolchains", "--json"}).json["toolchains"][1]["version"], "1.24.2");
    QCOMPARE(runProgram({"toolchains", "--json", "--python", fakePython()})
                 .json["toolchains"][1]["version"],
             "0.0.1");
    QCOMPARE(runProgram({"toolchains", "--json", "--python", "/no/python"})
                 .json["toolchains"][1]["available"],
             false);
  }

  void theUsersPythonIsFedAndAnswers() {
    const QString inputs = folder_.filePath("x.npz");
    const QString outputs = folder_.filePath("y.npz");
    writeTensors(inputs.toStdString(),
                 {{"x", Tensor::fromDoubles(DType::F32, {2}, std::array{1.5, -4.0})}});
    const ProgramResult result =
        runProgram({"run", doubling("plain"), "--toolchain", "ort", "--python", fakePython(),
                    "--inputs", inputs, "--output", outputs, "--json"});
    QCOMPARE(result.json["engine_version"], "0.0.1");
    QCOMPARE(readTensors(outputs.toStdString()).at("y").toDoubles(), (std::vector{3.0, -8.0}));
  }

  void anInterpreterThatIsNoGoodIsNamed() {
    const auto errorWith = [&](const QString& interpreter) {
      const ProgramResult result =
          runProgram({"stages", ortCase("pad_maxpool"), "--toolchain", "ort", "--python",
                      interpreter, "--toolchain-option", "timeout=2"});
      return result.exitCode == 2 && result.err.contains(interpreter) ? result.err : QString();
    };
    VERIFY_CONTAINS(errorWith("/no/python"), "No such file");
    VERIFY_CONTAINS(errorWith(script("bare", QString("exec '%1' -S \"$@\"").arg(python()))),
                    "has no package onnxruntime");
    VERIFY_CONTAINS(errorWith(script("other", "exit 3")), "exit status 3");
    VERIFY_CONTAINS(errorWith(script("asleep", "sleep 600")), "within 2 s");
  }

  void aCrashOrAHangLeavesTheEarlierStages() {
    const auto stagesOf = [&](const QString& name) {
      return runProgram({"stages", doubling(name), "--toolchain", "ort", "--python", fakePython(),
                         "--toolchain-option", "timeout=3", "--json"});
    };
    const ProgramResult crashed = stagesOf("crash");
    QCOMPARE(crashed.exitCode, 1);
    QCOMPARE(crashed.json["stages"][2]["failed"], false);
    VERIFY_CONTAINS(firstFailure(crashed.json),
                    "fails once Second is on: ONNX Runtime crashed (Segmentation fault)");
    VERIFY_CONTAINS(firstFailure(stagesOf("hang").json),
                    "fails once Second is on: ONNX Runtime did not answer within 3 s");
    VERIFY_CONTAINS(firstFailure(stagesOf("deaf").json), "cannot be told apart");
    QCOMPARE(runProgram({"print", doubling("crash"), "--toolchain", "ort", "--python", fakePython(),
                         "--stage", "First"})
                 .exitCode,
             0);
  }

  void aWorkerEndsWithItsParent() {
    const QString model = saved("endless", R"((float[4] x) => (float[4] y) {
      go = Constant<value = bool {1}>()
      y = Loop("", go, x) <body = b (int64 i, bool c, float[4] v) => (bool d, float[4] w) { d = Identity(c) w = Sin(v) }> })");
    QProcess program;
    program.start(programPath().c_str(), {"run", model, "--engine", "ort"});
    QVERIFY(program.waitForStarted());
    const auto child = [&] {
      const QString tasks = QString("/proc/%1/task/").arg(program.processId());
      QString all;
      for (const QString& thread : QDir(tasks).entryList(QDir::Dirs | QDir::NoDotAndDotDot))
        all += readAll(tasks + thread + "/children");
      return all.trimmed();
    };
    QTRY_VERIFY_WITH_TIMEOUT(!child().isEmpty(), 60'000);
    const QString status = "/proc/" + child() + "/stat";
    // Within the endless run, it no longer reads its socket. Its time in user mode is field 14.
    QTRY_VERIFY_WITH_TIMEOUT(readAll(status).section(' ', 13, 13).toInt() > 30, 60'000);
    program.terminate();
    QVERIFY(program.waitForFinished());
    QTRY_VERIFY(readAll(status).isEmpty() || readAll(status).section(' ', 2, 2) == "Z");
  }
};

QTEST_GUILESS_MAIN(OrtCliTest)

#include "ort_cli_test.moc"
