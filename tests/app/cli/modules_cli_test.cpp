#include <QDir>
#include <QJsonArray>
#include <QTemporaryDir>
#include <QTest>

#include "core/platform/files.h"
#include "core/support/text.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "views/common/strings.h"

using namespace irscope;
using namespace irscope::test;

namespace {

QString net() { return qstr(sourcePath("tests/fixtures/modules/dynamo.onnx.gz")); }

QJsonArray outlineOf(const QString& path) {
  return runProgram({"outline", path, "--json"}).json["boxes"].toArray();
}

QStringList labelsOf(const QString& path) {
  QStringList labels;
  for (const auto& box : outlineOf(path)) labels << box.toObject()["label"].toString();
  return labels;
}

}  // namespace

class ModulesCliTest : public QObject {
  Q_OBJECT

  QString save(const QString& name, const std::string& text) const {
    writeFileAtomically(folder_.filePath(name).toStdString(), text);
    return folder_.filePath(name);
  }

  QString saveModel(const QString& name, const std::string& graph) const {
    return save(name + ".onnxtxt", "<ir_version: 10, opset_import: [\"\": 21]> main " + graph);
  }

  QTemporaryDir folder_;

 private slots:
  void inspectLeadsToTheLine() {
    const QJsonObject json =
        runProgram({"inspect", net(), "--node", "layers.2.attn.q_proj", "--json"}).json;
    QCOMPARE(json["op"], "MatMul");
    QCOMPARE(json["module"], "model.layers.2.attn.q_proj");
    QCOMPARE(json["source"].toObject(),
             (QJsonObject{{"file", "net.py"}, {"line", 21}, {"code", "q = self.q_proj(x)"}}));
    QVERIFY(json["metadata"].toObject().contains("pkg.torch.onnx.fx_node"));

    const ProgramResult module = runProgram({"inspect", net(), "--node", "layers.2"});
    QCOMPARE(module.exitCode, 2);
    QVERIFY(module.err.contains("that is a module"));
    const QString plain = saveModel("plain", "(float[2] x) => (y) { y = Relu(x) }");
    const QJsonObject bare = runProgram({"inspect", plain, "--node", "y", "--json"}).json;
    QVERIFY(bare["module"].isNull() && bare["source"].isNull());
  }

  void aDecoderIsItsLayersAndItsCache() {
    for (const QString& path : {net(), net().replace("dynamo", "torchscript")}) {
      const QStringList labels = labelsOf(path);
      for (const char* label : {"layers × 6", "past.*", "present.*"})
        QVERIFY2(labels.contains(label), qPrintable(labels.join(", ")));
      QCOMPARE(outlineOf(path)[labels.indexOf("layers × 6")].toObject()["repeats"], 6);
    }
  }

  void aBlockThatDiffersIsNoCopy() {
    std::string body = "t0 = Identity(x)";
    for (int i = 0; i < 41; ++i)
      body += cat(" [\"/layers.", i, "/MatMul\"] m", i, " = MatMul(t", i, ", w) [\"/layers.", i,
                  "/Act\"] t", i + 1, " = ", i == 30 ? "Tanh" : "Relu", "(m", i, ')');
    const QString model =
        saveModel("odd", "(float[2,2] x) => (t41) <float[2,2] w = {1,2,3,4}> {" + body + '}');
    QCOMPARE(labelsOf(model).filter("layers"),
             (QStringList{"layers.0–29 × 30", "layers.30", "layers.31–40 × 10"}));
  }

  void everyCorpusModelFitsFortyBoxesThatHoldAllItsOps() {
    REQUIRE_CORPUS();
    for (const QFileInfo& file : QDir(qstr(corpusPath("models"))).entryInfoList({"*.onnx"})) {
      const QJsonArray boxes = outlineOf(file.filePath());
      QVERIFY2(!boxes.isEmpty() && boxes.size() <= 40, qPrintable(file.fileName()));
    }
    // Neither has scopes. As the `onnx` package counts their nodes, without constants.
    int ops = 0;
    for (const auto& box : outlineOf(qstr(corpusPath("models/yolox_nano.onnx"))))
      ops += box.toObject()["ops"].toInt();
    QCOMPARE(ops, 369);
    QVERIFY(labelsOf(qstr(corpusPath("models/gpt2_past.onnx"))).contains("attention block × 12"));
  }

  void reportsSayTheModule() {
    const ProgramResult partition =
        runProgram({"partition", net(), "--target", "vitis-dpu", "--json"});
    QVERIFY(partition.out.contains(R"("module": "model.layers.0.norm")"));
    const ProgramResult compared = runProgram({"compare", net(), "--precision", "bf16", "--all"});
    QVERIFY2(compared.out.contains("layers.3.attn.o_proj"), qPrintable(compared.err));
  }

  void diffSaysFromWhatToWhat() {
    const auto model = [&](const QString& name, const char* alpha, const char* last) {
      return saveModel(name, cat("(float[9] x) => (y) <float[9] w = {1,2,3,4,5,6,7,8,", last,
                                 "}> { a = LeakyRelu<alpha=", alpha, ">(x) y = Mul(a, w) }"));
    };
    const QStringList files{"diff", model("a", "0.5", "9"), model("b", "0.25", "7")};
    const QJsonArray changed = runProgram(files + QStringList{"--json"}).json["changed"].toArray();
    QCOMPARE(
        changed[0].toObject()["differences"].toArray()[0].toObject(),
        (QJsonObject{{"aspect", "attribute"}, {"name", "alpha"}, {"from", "0.5"}, {"to", "0.25"}}));
    QVERIFY(
        runProgram(files).out.contains("operand 1: constant w f32[9] with 9 at element 8 → "
                                       "constant w f32[9] with 7 at element 8"));
  }

  void everySubcommandTakesAWorkspace() {
    QFile::copy(qstr(sourcePath("samples/classifier.onnx")), folder_.filePath("net.onnx"));
    const QString saved = save("case.irscope", R"({"format": "irscope workspace", "version": 2,
      "files": ["net.onnx"], "target": "nnapi", "pins": {"dims": {"batch": 3}},
      "toolchain": {"name": "builtin", "python": "/bin/false"},
      "position": {"stage": "fold-batchnorm", "node": "stem/conv"}})");
    const auto out = [&](const char* name) { return folder_.filePath(name); };
    for (const QStringList& words :
         std::vector<QStringList>{{"stages"},
                                  {"print"},
                                  {"diff"},
                                  {"shapes"},
                                  {"partition"},
                                  {"memory"},
                                  {"run"},
                                  {"compare"},
                                  {"inspect"},
                                  {"outline"},
                                  {"export", "-o", out("out.onnx")},
                                  {"split", "--at", "stem/pool", "-o", out("parts")},
                                  {"screenshot", "-o", out("out.png")}}) {
      const ProgramResult result = runProgram(words + QStringList{saved});
      QVERIFY2(result.exitCode == 0, qPrintable(words[0] + ": " + result.err));
      QVERIFY(result.err.contains("runs only if you give it with --python"));
    }
    const auto batchOf = [&](const QStringList& flags) {
      const QJsonObject json = runProgram(QStringList{"run", saved, "--json"} + flags).json;
      return json["outputs"][0]["shape"][0].toInt();
    };
    QCOMPARE(batchOf({}), 3);
    QCOMPARE(batchOf({"--dim", "batch=5"}), 5);
    QCOMPARE(runProgram({"print", saved, "--json"}).json["stage"], "fold-batchnorm");
    QCOMPARE(runProgram({"stages", save("bad.irscope", "{")}).exitCode, 2);
  }
};

QTEST_GUILESS_MAIN(ModulesCliTest)
#include "modules_cli_test.moc"
