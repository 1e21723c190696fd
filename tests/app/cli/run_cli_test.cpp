#include <QDir>
#include <QFile>
#include <QJsonDocument>
#include <QTemporaryDir>
#include <QTest>

#include "core/runtime/formats/tensor_files.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope;
using namespace irscope::test;

namespace {

QString source(const char* relative) { return QString::fromStdString(sourcePath(relative)); }
QString detector() { return source("samples/detector.onnx"); }
QString padMaxPool() { return source("tests/fixtures/cases/pad_maxpool.onnx"); }

Tensor filled(const Shape& shape, double value) {
  return Tensor::fromDoubles(DType::F32, shape, std::vector<double>(elementCount(shape), value));
}

/// What pad_maxpool gives for an input of ones: -1 in the middle, and the padding's 0 around it.
Tensor pooledOnes() {
  Tensor y = filled({1, 2, 3, 3}, 0);
  y.mutableAs<float>()[4] = y.mutableAs<float>()[13] = -1;
  return y;
}

QJsonValue firstShape(const ProgramResult& result) { return result.json["outputs"][0]["shape"]; }

}  // namespace

class RunCliTest : public QObject {
  Q_OBJECT

  QString save(const QString& name, const std::vector<NamedTensor>& tensors) const {
    writeTensors(folder_.filePath(name).toStdString(), tensors);
    return folder_.filePath(name);
  }

  QString ones() const { return save("ones.npz", {{"a", filled({1, 2, 7, 7}, 1)}}); }

  QTemporaryDir folder_;

 private slots:
  void runReportsOutputsAndTimes() {
    const ProgramResult result =
        runProgram({"run", detector(), "--repeat", "3", "--threads", "1", "--json"});
    QCOMPARE(result.exitCode, 0);
    QCOMPARE(result.json["outputs"][0]["name"], "detections");
    QCOMPARE(firstShape(result), QJsonArray({1, 16 * 16 + 8 * 8 + 4 * 4, 8}));
    QCOMPARE(result.json["delegated"], QJsonArray());
    QCOMPARE_GT(result.json["median_ms"].toDouble(), 0);
    QCOMPARE_GT(result.json["compile_ms"].toDouble(), 0);
  }

  void everyEngineSavesTheRightAnswer() {
    for (const QString engine : {"compiled", "reference", "ort"}) {
      const QString output = folder_.filePath(engine + ".npz");
      QCOMPARE(runProgram({"run", padMaxPool(), "--inputs", ones(), "--engine", engine, "--output",
                           output})
                   .exitCode,
               0);
      QVERIFY2(readTensors(output.toStdString()).at("y") == pooledOnes(), qPrintable(engine));
    }
  }

  void openSizesAreStatedOrPinned() {
    const QString classifier = source("samples/classifier.onnx");
    QVERIFY(runProgram({"run", classifier}).out.contains("generated with batch=1"));
    QCOMPARE(firstShape(runProgram({"run", classifier, "--dim", "batch=3", "--json"})),
             QJsonArray({3, 10}));
    const QString given = "images=" + save("two.npy", {{"", filled({2, 3, 32, 32}, 1)}});
    QCOMPARE(firstShape(runProgram({"run", classifier, "--input", given, "--json"})),
             QJsonArray({2, 10}));
  }

  void theProfileHasAnEventForEachConvolution() {
    QFile trace(folder_.filePath("trace.json"));
    QCOMPARE(
        runProgram({"run", detector(), "--threads", "1", "--profile", trace.fileName()}).exitCode,
        0);
    QVERIFY(trace.open(QIODevice::ReadOnly));
    const QJsonArray events = QJsonDocument::fromJson(trace.readAll())["traceEvents"].toArray();
    QCOMPARE(std::count_if(events.begin(), events.end(),
                           [](const QJsonValue& event) {
                             return event["cat"].toString().startsWith("Conv") &&
                                    event["args"]["macs"].toDouble() > 0;
                           }),
             20);
  }

  void theDetectorMatchesEveryReference() {
    for (const QStringList& against :
         {QStringList{}, {"--against", "ort"}, {"--against", "reference"}, {"--against", "fuse"}}) {
      const ProgramResult result =
          runProgram(QStringList{"compare", detector(), "--threads", "1", "--json"} + against);
      QCOMPARE(result.exitCode, 0);
      QCOMPARE(result.json["match"], true);
      QVERIFY(result.json["first_divergence"].isNull());
      QCOMPARE(result.json["tensors"].toArray().last()["name"], "detections");
    }
  }

  void theReportLeadsWithTheVerdictAndFitsAScreen() {
    const QStringList arguments{"compare", detector(), "--stage=import", "--against=ort",
                                "--trials=1"};
    const ProgramResult brief = runProgram(arguments);
    QVERIFY2(brief.out.startsWith("Match: "), qPrintable(brief.out));
    QCOMPARE_LT(brief.out.count('\n'), 24);
    QCOMPARE_GT(runProgram(arguments + QStringList{"--all"}).out.count('\n'), 77);  // its ops
  }

  void twoModelsThatDifferAreAFinding() {
    const ProgramResult result =
        runProgram({"compare", padMaxPool(),
                    source("tests/fixtures/cases/pad_maxpool_miscompiled.onnx"), "--json"});
    QCOMPARE(result.exitCode, 1);
    QCOMPARE(result.json["match"], false);
    const QJsonValue first = result.json["first_divergence"];
    QCOMPARE(QJsonArray({first["node"], first["op"], first["tensor"]}),
             QJsonArray({"y", "MaxPool", "y"}));
  }

  void savedTensorsAreAReference() {
    const QString right = save("right.npz", {{"y", pooledOnes()}});
    QCOMPARE(runProgram({"compare", padMaxPool(), "--inputs", ones(), "--against", right}).exitCode,
             0);

    QVERIFY(QDir(folder_.path()).mkdir("device"));
    save("device/a.npy", {{"", filled({1, 2, 7, 7}, 1)}});
    save("device/neg.npy", {{"", filled({1, 2, 7, 7}, -1)}});
    save("device/y.npy", {{"", filled({1, 2, 3, 3}, -1)}});
    const ProgramResult result =
        runProgram({"compare", padMaxPool(), "--against", folder_.filePath("device"), "--json"});
    QCOMPARE(result.exitCode, 1);
    QCOMPARE(result.json["tensors"][0]["ok"], true);
    QCOMPARE(result.json["first_divergence"]["tensor"], "y");
    QCOMPARE(result.json["tensors"][1]["max_abs"], 1);
  }

  void anOverflowGetsItsPassItsFixAndItsFiles() {
    const QString model = source("tests/fixtures/cases/fp16_variance_overflow.onnx");
    const QString reproducer = folder_.filePath("overflow");
    const ProgramResult result =
        runProgram({"compare", model, "--precision", "fp16", "--bisect", "--json", "-o",
                    folder_.filePath("report.html"), "--reproducer", reproducer});
    QCOMPARE(result.exitCode, 1);
    QCOMPARE(result.json["first_divergence"]["node"], "square");
    QCOMPARE(result.json["first_divergence"]["pass"], "mixed-precision");
    QCOMPARE(result.json["first_divergence"]["rewrite"], "lower-precision");
    QCOMPARE(result.json["first_non_finite"]["kind"], "overflow");
    QCOMPARE(result.json["first_non_finite"]["fix"]["keep_fp32"],
             QJsonArray({"square", "variance", "deviation"}));
    QVERIFY(QFile::exists(folder_.filePath("report.html")));
    QCOMPARE(runProgram({"compare", reproducer + "/model.onnx", "--against",
                         reproducer + "/test_data_set_0"})
                 .exitCode,
             1);
  }

  void aStrayNameToKeepIsPointedOut() {
    const ProgramResult result =
        runProgram({"compare", padMaxPool(), "--precision=fp16", "--keep-fp32=nope"});
    QVERIFY2(result.err.contains("no op or node is called 'nope'"), qPrintable(result.err));
  }

  void anImageIsAnInput() {
    const QString output = folder_.filePath("image.npz");
    const auto outputFor = [&](const QString& order) {
      runProgram({"run", detector(), "--inputs", source("tests/fixtures/tensors/halves.jpg"),
                  "--image-order", order, "--image-resize", "letterbox", "--output", output});
      return readTensor(output.toStdString());
    };
    QVERIFY(outputFor("rgb") != outputFor("bgr"));
  }

  void onnxTestDataIsAReference() {
    const QString test = QString::fromStdString(onnxTestDataPath("node/test_gemm_all_attributes"));
    QCOMPARE(runProgram({"compare", test + "/model.onnx", "--against", test + "/test_data_set_0"})
                 .exitCode,
             0);
  }

  void badInputIsExplained_data() {
    QTest::addColumn<QStringList>("arguments");
    QTest::addColumn<QString>("message");
    const auto row = [](const char* name, const QStringList& arguments, const char* message) {
      QTest::newRow(name) << arguments << message;
    };
    row("name", {"run", detector(), "--inputs", ones()},
        "no input 'a'; it takes 'images' f32[1,3,128,128]");
    row("shape", {"run", detector(), "--input", "images=" + ones()},
        "must be f32[1,3,128,128], but f32[1,2,7,7]");
    row("no name", {"run", detector(), "--input", "x.npy"}, "NAME=FILE");
    row("not tensors", {"run", detector(), "--inputs", detector()}, "not a NumPy array");
    row("engine", {"run", detector(), "--engine", "gpu"}, "compiled, reference, ort");
    row("overwrite", {"run", padMaxPool(), "--inputs", ones(), "--output", ones()},
        "will not write");
    row("stage", {"compare", detector(), "--against", "nonsense"}, "bind-params");
    row("missing file", {"compare", detector(), "--against", "gone.npz"}, "gone.npz");
    row("trial", {"compare", detector(), "--trials", "huge"}, "mixed, positive, negative, zero");
    row("report", {"compare", padMaxPool(), "-o", padMaxPool()}, "will not write");
    row("reproducer", {"compare", padMaxPool(), "--reproducer", source("samples")}, "new or empty");
    row("unrelated models", {"compare", detector(), padMaxPool()}, "in the reference model");
  }

  void badInputIsExplained() {
    QFETCH(QStringList, arguments);
    QFETCH(QString, message);
    const ProgramResult result = runProgram(arguments);
    QCOMPARE(result.exitCode, 2);
    QVERIFY2(result.err.contains(message), qPrintable(result.err));
  }
};

QTEST_GUILESS_MAIN(RunCliTest)
#include "run_cli_test.moc"
