#include <QDir>
#include <QJsonArray>
#include <QScopeGuard>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <QTest>

#include "core/platform/files.h"
#include "tests/support/checks.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope;
using namespace irscope::test;

namespace {

QString vendorFile(const std::string& name) {
  return QString::fromStdString(sourcePath("tests/fixtures/vendors/" + name));
}

QStringList replayed(const QString& toolchain) {
  return {"--toolchain", toolchain, "--python", vendorFile("replay.sh"), "--json"};
}

/// Empty where the toolchain is not installed.
QStringList live(const QString& toolchain) {
  const QString python =
      qEnvironmentVariable(qPrintable("IRSCOPE_" + toolchain.toUpper() + "_PYTHON"));
  const QStringList where = python.isEmpty() ? QStringList{} : QStringList{"--python", python};
  const QJsonArray toolchains =
      runProgram(QStringList{"toolchains", "--json"} + where).json.value("toolchains").toArray();
  for (const QJsonValue entry : toolchains)
    if (entry["name"] == toolchain && entry["available"].toBool())
      return QStringList{"--toolchain", toolchain, "--json"} + where;
  return {};
}

QString column(const QJsonValue& list, const char* key) {
  QStringList values;
  for (const QJsonValue entry : list.toArray()) values << entry[key].toString();
  return values.join(' ');
}

}  // namespace

class VendorsCliTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  QString script(const QString& name, const QString& body) const {
    return writeScript(folder_.filePath(name), body);
  }

  /// Answers for its version, and does `body` when asked to compile.
  QString failing(const QString& name, const QString& body) const {
    return script(name, "echo 1.0 >\"$3/version.txt\"; [ $2 = version ] && exit; " + body);
  }

  QJsonValue comparedInHalf(const QString& name, const std::string& body) const {
    const QString model = folder_.filePath(name + ".onnx");
    writeFileAtomically(
        model.toStdString(),
        R"(<ir_version: 8, opset_import: ["" : 17]> g (float[64] x) => (float[64] y) <float big = {400}> {)" +
            body + '}');
    const QString python = script(
        "half", QString("exec '%1' -B '%2' \"$@\"")
                    .arg(QStandardPaths::findExecutable("python"), vendorFile("half_engine.py")));
    return runProgram({"compare", model, "--toolchain", "qnn", "--python", python, "--json"}).json;
  }

 private slots:
  void qnnPlacesAndProvesAFix() {
    const QJsonValue json =
        runProgram(QStringList{"partition", vendorFile("rows.onnx"), "--target", "qnn-htp"} +
                   replayed("qnn"))
            .json;
    QCOMPARE(json["observed"], true);
    QCOMPARE(json["toolchain"]["name"], "qnn");
    QCOMPARE(json["toolchain"]["version"], "2.7.0");
    QCOMPARE(json["partitions"].toArray().size(), 2);
    QCOMPARE(column(json["rejected"], "node"), "wide");
    VERIFY_CONTAINS(column(json["rejected"], "reason"), "only supports default dilation");
    QCOMPARE(column(json["fixes"], "id"), "undilate-convtranspose");
    QCOMPARE(json["fixes"][0]["partitions_after"], 1);
    QCOMPARE(json["fixes"][0]["check"]["match"], true);
    QCOMPARE(json["compared_ops"], 7);
  }

  void aWrongProfileDisagrees() {
    const QJsonValue json = runProgram(QStringList{"partition", vendorFile("rows.onnx"), "--target",
                                                   "tensorrt", "--no-fixes"} +
                                       replayed("qnn"))
                                .json;
    QCOMPARE(column(json["disagreements"], "node"), "wide");
    QCOMPARE(json["agreement"].toDouble(), 1 - 1 / 7.0);
  }

  void theBestSetHasNoFixThatIsNotNeeded() {
    const QJsonValue json = runProgram(QStringList{"export", vendorFile("rows.onnx"), "--fix",
                                                   "exact", "-o", folder_.filePath("fixed.onnx")} +
                                       replayed("qnn"))
                                .json;
    QCOMPARE(json["rewrites"].toArray(), QJsonArray{"undilate-convtranspose"});
    QCOMPARE(json["check"], "the outputs match");
  }

  void rknnCountsTheLayersThatItAdds() {
    const QJsonValue json =
        runProgram(QStringList{"partition", vendorFile("head.onnx")} + replayed("rknn")).json;
    QCOMPARE(column(json["rejected"], "node"), "middle_flat");
    QVERIFY(json["rejected"][0]["reason"].toString().startsWith("predicted: "));
    QCOMPARE(json["cpu_layers"], 3);
    QCOMPARE(json["fixes"][0]["cpu_layers_after"], 1);
  }

  void intermediateGraphsAreStages() {
    const auto stagesOf = [](const std::string& model, const QString& toolchain) {
      return runProgram(QStringList{"stages", vendorFile(model)} + replayed(toolchain))
          .json.value("stages");
    };
    QCOMPARE(column(stagesOf("head.onnx", "rknn"), "name"),
             "import base_optimize correct_ops fuse_ops layers");
    QCOMPARE(stagesOf("rows.onnx", "qnn")[2]["ops"]["EPContext"], 2);
    QCOMPARE(stagesOf("rows.onnx", "openvino")[1]["ops"]["Deconvolution"], 1);
  }

  void aRefusalNamesItsNode() {
    const ProgramResult result = runProgram(
        QStringList{"partition", vendorFile("nms.onnx"), "--no-fixes"} + replayed("rknn"));
    QCOMPARE(result.exitCode, 1);
    QCOMPARE(QJsonValue(result.json)["refusal"]["node"], "kept");
    QCOMPARE(column(result.json["rejected"], "node"), "kept");
  }

  void aCrashOrAHangIsAMessage() {
    const auto with = [](const QString& python) {
      return runProgram({"partition", vendorFile("rows.onnx"), "--toolchain", "rknn", "--python",
                         python, "--toolchain-option", "timeout=1", "--no-fixes"});
    };
    VERIFY_CONTAINS(with(failing("crash", "kill -SEGV $$")).out, "it crashed (Segmentation fault)");
    VERIFY_CONTAINS(with(failing("hang", "sleep 600")).err, "RKNN did not answer within 1 s");
    VERIFY_CONTAINS(
        with(failing("picky", "echo '[W:onnxruntime:, a.cc:1 ParseSocModel] No such chip'")).err,
        "does not accept an option: No such chip");
    VERIFY_CONTAINS(with(failing("mute", "true")).err, "wrote nothing on where its ops run");
    VERIFY_CONTAINS(
        with(script("bare",
                    QString("exec '%1' -S \"$@\"").arg(QStandardPaths::findExecutable("python"))))
            .err,
        "has no package rknn-toolkit2");
  }

  void anyProviderIsAskedThroughItsLog() {
    const QString python = failing(
        "mac", QString("cat '%1'").arg(sourcePath("tests/fixtures/reports/coreml.log").c_str()));
    const QJsonValue json =
        runProgram({"partition", vendorFile("rows.onnx"), "--toolchain", "ort", "--python", python,
                    "--toolchain-option", "provider=CoreML", "--no-fixes", "--json"})
            .json;
    QCOMPARE(column(json["rejected"], "node"), "apart turned joined wide");
    QCOMPARE(json["rejected"][3]["reason_is_predicted"], true);
  }

  void cuttingFindsTheFirstBadLayer() {
    const QJsonValue fine = comparedInHalf("fine", "a = Sin(x) y = Exp(a)");
    QCOMPARE(fine["verdict"], "match");
    VERIFY_CONTAINS(fine["unchecked"][0].toString(), "no real device");

    const QJsonValue large = comparedInHalf(
        "large", "a = Mul(x, big) b = Abs(a) square = Mul(b, b) c = Sqrt(square) y = Div(c, big)");
    QCOMPARE(large["verdict"], "imprecise");
    QCOMPARE(large["first_divergence"]["node"], "square");

    const QJsonValue wrong = comparedInHalf(
        "wrong", "a = Sin(x) b = Exp(a) broken = Neg(b) c = Add(broken, a) y = Tanh(c)");
    QCOMPARE(wrong["verdict"], "inconclusive");
    QCOMPARE(wrong["first_divergence"]["node"], "broken");

    const QJsonValue ofIntegers = comparedInHalf(
        "integers", "a = Sign(x) b = Cast<to = 7>(a) broken = Neg(b) y = Cast<to = 1>(broken)");
    QCOMPARE(ofIntegers["verdict"], "mismatch");
    QCOMPARE(ofIntegers["first_divergence"]["node"], "broken");
  }

  void installingNamesTheLicenceAndLeavesNothingBehind() {
    qputenv("XDG_DATA_HOME", folder_.filePath("data").toUtf8());
    const QScopeGuard restore([] { qunsetenv("XDG_DATA_HOME"); });
    // An interpreter that makes an environment of itself, in which pip does as `outcome` says.
    const auto installWith = [&](const QString& name, const QString& outcome) {
      const QString python = script(name, QString(R"(case "$2" in
        venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
        pip) %1 ;;
        version) echo 9.9 >"$3/version.txt" ;;
        esac)")
                                              .arg(outcome));
      return runProgram({"toolchains", "install", "rknn", "--python", python, "--json"});
    };
    const ProgramResult failed = installWith("offline", "echo 'ERROR: no network'; exit 1");
    QCOMPARE(failed.exitCode, 2);
    VERIFY_CONTAINS(failed.err, "Rockchip's proprietary licence");
    VERIFY_CONTAINS(failed.err, "ERROR: no network");
    QVERIFY(QDir(folder_.filePath("data/irscope/toolchains")).isEmpty());
    QCOMPARE(QJsonValue(installWith("online", "true").json)["toolchains"][0]["version"], "9.9");
    VERIFY_CONTAINS(
        column(runProgram({"toolchains", "--json"}).json.value("toolchains"), "version"), "9.9");
  }

  void liveQnnTakesGtcrnWhole() {
    REQUIRE_CORPUS();
    const QStringList qnn = live("qnn");
    if (qnn.isEmpty()) QSKIP("onnxruntime-qnn is not installed");
    const QString model = corpusPath("models/gtcrn_stream.onnx").c_str();
    const QString fixed = folder_.filePath("gtcrn.onnx");
    QCOMPARE(runProgram(QStringList{"partition", model, "--no-fixes"} + qnn)
                 .json.value("partitions")
                 .toArray()
                 .size(),
             10);
    QCOMPARE(runProgram(QStringList{"export", model, "--fix", "exact", "-o", fixed} + qnn).exitCode,
             0);
    const QJsonValue after = runProgram(QStringList{"partition", fixed} + qnn).json;
    QCOMPARE(after["partitions"].toArray().size(), 1);
    QCOMPARE(after["cpu_layers"], 0);
    const QString overflow = sourcePath("tests/fixtures/cases/fp16_variance_overflow.onnx").c_str();
    QCOMPARE(
        QJsonValue(
            runProgram(QStringList{"compare", overflow} + qnn).json)["first_divergence"]["node"],
        "square");
  }

  void liveRknnKeepsOneLayerOfYoloxOnTheCpu() {
    REQUIRE_CORPUS();
    const QStringList rknn = live("rknn");
    if (rknn.isEmpty()) QSKIP("rknn-toolkit2 is not installed");
    const QString model = corpusPath("models/yolox_nano.onnx").c_str();
    const QString fixed = folder_.filePath("yolox.onnx");
    QCOMPARE(
        runProgram(QStringList{"partition", model, "--no-fixes"} + rknn).json.value("cpu_layers"),
        7);
    QCOMPARE(
        runProgram(QStringList{"export", model, "--fix", "exact", "-o", fixed} + rknn).exitCode, 0);
    QCOMPARE(
        runProgram(QStringList{"partition", fixed, "--no-fixes"} + rknn).json.value("cpu_layers"),
        1);
    QCOMPARE(
        runProgram(QStringList{"compare", vendorFile("head.onnx")} + rknn).json.value("verdict"),
        "match");
  }

  void liveOpenVinoRunsAModel() {
    const QStringList openVino = live("openvino");
    if (openVino.isEmpty()) QSKIP("openvino is not installed");
    QCOMPARE(runProgram(QStringList{"partition", vendorFile("rows.onnx")} + openVino)
                 .json.value("offloaded_ops"),
             7);
    QCOMPARE(runProgram(QStringList{"compare", vendorFile("rows.onnx"), "--toolchain-option",
                                    "precision=f32"} +
                        openVino)
                 .json.value("verdict"),
             "match");
  }
};

QTEST_GUILESS_MAIN(VendorsCliTest)

#include "vendors_cli_test.moc"
