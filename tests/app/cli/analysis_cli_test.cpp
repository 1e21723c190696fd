#include <QDir>
#include <QDirIterator>
#include <QTemporaryDir>
#include <QTest>

#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope::test;

namespace {

QString ours(const char* relative) { return QString::fromStdString(sourcePath(relative)); }
QString theirs(const QString& relative) {
  return QString::fromStdString(corpusPath(relative.toStdString()));
}
QString detector() { return ours("samples/detector.onnx"); }
QString yolox() { return theirs("models/yolox_nano.onnx"); }
QString smallCase(const char* name) { return ours("tests/fixtures/cases/") + name + ".onnx"; }

QJsonValue report(const QStringList& arguments) {
  const ProgramResult result = runProgram(arguments + QStringList{"--json"});
  if (result.exitCode != 0) qWarning("%s", qPrintable(result.err));
  return result.json;
}

/// The entries of a list that have all these values.
QList<QJsonObject> where(const QJsonValue& list, const QJsonObject& values) {
  QList<QJsonObject> found;
  for (const QJsonValue entry : list.toArray())
    if (std::ranges::all_of(values.keys(),
                            [&](const QString& key) { return entry[key] == values[key]; }))
      found << entry.toObject();
  return found;
}

QString written(const QTemporaryDir& folder, const QString& name, const QByteArray& bytes) {
  QFile file(folder.filePath(name));
  if (file.open(QFile::WriteOnly)) file.write(bytes);
  return file.fileName();
}

}  // namespace

/// stages, print, shapes, partition, diff and export on models.
class AnalysisCliTest : public QObject {
  Q_OBJECT

 private slots:
  void stagesHaveTheirContractNames() {
    QStringList names;
    const QJsonValue json = report({"stages", detector()});
    for (const QJsonValue stage : json["stages"].toArray()) names << stage["name"].toString();
    QCOMPARE(json["format"], "onnx");
    QCOMPARE(names.first(22).join(' '),
             "import inline-functions bind-params infer-shapes fold-constants dynamic-to-static "
             "fold-batchnorm decompose canonicalize cse dce convert-layout mixed-precision "
             "annotate-target merge-regions partition integer-kernels fuse select-kernels "
             "plan-memory lower-loops "
             "emit-llvm");
    QCOMPARE(names.last(), "assembly");
  }

  void stagesEndAtTheOneThatIsAskedFor() {
    const QString model = ours("samples/classifier.onnx");
    QCOMPARE(report({"stages", model, "--stage", "2"})["stages"].toArray().size(), 3);
  }

  void printShowsTheStage() {
    const QString model = ours("samples/classifier.onnx");
    QVERIFY(runProgram({"print", model, "--stage", "import"}).out.contains("BatchNormalization("));
    QVERIFY(runProgram({"print", model}).out.contains("Conv("));
    QVERIFY(!runProgram({"print", model}).out.contains("BatchNormalization("));
  }

  void badFilesAndOptionsExitWithTwo() {
    const QTemporaryDir folder;
    QFile model(detector());
    QVERIFY(model.open(QFile::ReadOnly));
    for (const QString& file : {folder.filePath("missing.onnx"), written(folder, "empty.onnx", ""),
                                written(folder, "cut.onnx", model.read(model.size() / 2)),
                                written(folder, "words.onnx", "Just some words.\n")}) {
      const ProgramResult result = runProgram({"shapes", file});
      QCOMPARE(result.exitCode, 2);
      QVERIFY2(result.err.contains(file) && result.err.count('\n') == 1, qPrintable(result.err));
    }
    for (const char* flag :
         {"--stage", "--skip-pass", "--target", "--pipeline", "--layout", "--precision", "--dim"}) {
      const ProgramResult result = runProgram({"shapes", detector(), flag, "nonsense"});
      QVERIFY2(result.exitCode == 2 && result.err.contains("nonsense"), flag);
    }
  }

  void aMisspeltKeepListIsPointedOut() {
    const ProgramResult result =
        runProgram({"shapes", detector(), "--precision", "fp16", "--keep-fp32", "Softmax,Sigmod"});
    QVERIFY(result.err.contains("'Sigmod'") && !result.err.contains("Softmax"));
  }

  void gatesFailAJob() {
    const QStringList unbound{"shapes",      detector(),      "--skip-pass",
                              "bind-params", "--max-dynamic", "0"};
    QCOMPARE(runProgram(unbound).exitCode, 1);
    QCOMPARE(runProgram({"shapes", detector(), "--max-dynamic", "0"}).exitCode, 0);
    const QStringList pads{"partition", smallCase("reflect_pad_chain"), "--target", "coreml-nn",
                           "--max-partitions"};
    QCOMPARE(runProgram(pads + QStringList{"13"}).exitCode, 1);
    QCOMPARE(runProgram(pads + QStringList{"14"}).exitCode, 0);
  }

  void reflectPadsSplitCoreMl() {
    const QStringList command{"partition", smallCase("reflect_pad_chain"), "--target", "coreml-nn"};
    const QJsonValue json = report(command);
    QCOMPARE(json["partitions"].toArray().size(), 14);
    QCOMPARE(json["blockers"].toArray().size(), 1);
    const QJsonObject fix =
        where(json["fixes"], {{"exact", true}, {"partitions_after", 1}}).value(0);
    QCOMPARE(fix.value("check")["match"], true);
    QCOMPARE(report(command + QStringList{"--fix", "exact"})["partitions"].toArray().size(), 1);
  }

  void branchesDisagreeUntilPinned() {
    const QJsonValue open = report({"shapes", smallCase("if_ranks_differ")});
    QCOMPARE(where(open["origins"], {{"cause", "branch"}, {"node", "maybe_squeezed"}}).size(), 1);
    QVERIFY(open["values"]["y"].isNull());
    const QJsonValue pinned = report({"shapes", smallCase("if_ranks_differ"), "--dim", "c=1"});
    QCOMPARE(pinned["values"]["y"], (QJsonArray{2, 5}));
  }

  void resizeRoundsAsOnnxRuntimeDoes() {
    const QJsonValue values = report({"shapes", smallCase("resize_float_scales")})["values"];
    QCOMPARE(values["mid"][3], 35);
    QCOMPARE(values["y"][3], 69);
  }

  void exportersPlaceholdersAreNotEqual() {
    const QTemporaryDir folder;
    const QString model = written(folder, "m.onnxtxt", R"(<ir_version: 10, opset_import: ["": 21]>
      main (float[None,None] a, float[?,-1] b) => (float[7,1] y) { y = Concat<axis=0>(a, b) })");
    const QJsonValue values = report({"shapes", model})["values"];
    QSet<QString> symbols;
    for (const char* input : {"a", "b"})
      for (const QJsonValue dim : values[input].toArray()) symbols << dim.toString();
    QCOMPARE(symbols.size(), 4);
    QVERIFY(!values["y"][0].toString().contains('?') && values["y"][0].toString().contains('+'));
  }

  void aStoredShapeThatIsWrongIsAFinding() {
    const QTemporaryDir folder;
    const QString model = written(folder, "m.onnxtxt", R"(<ir_version: 10, opset_import: ["": 21]>
      main (float[2,3] x) => (float[2,3] y) { y = Transpose(x) })");
    QCOMPARE(report({"shapes", model})["values"]["y"], (QJsonArray{3, 2}));
    QVERIFY(runProgram({"shapes", model}).out.contains("stores 'y' as f32[2,3]"));
  }

  void diffComparesAModelWithItsExport() {
    const QTemporaryDir folder;
    const QString model = ours("samples/classifier.onnx");
    const QString folded = folder.filePath("folded.onnx");
    QCOMPARE(runProgram({"export", model, "-o", folded, "--stage", "fold-batchnorm"}).exitCode, 0);
    const int norms = report({"stages", model})["stages"][0]["ops"]["BatchNormalization"].toInt();
    const QJsonValue diff = report({"diff", model, folded, "--stage", "import"});
    QVERIFY(norms > 0);
    QCOMPARE(where(diff["removed"], {{"op", "BatchNormalization"}}).size(), norms);
    QCOMPARE(diff["added"].toArray().size(), 0);
    QCOMPARE(runProgram({"export", folded, "-o", folded}).exitCode, 2);
  }

  void everyCorpusModelGetsThroughThePasses() {
    REQUIRE_CORPUS();
    const QStringList exact{"bert_toy",    "gpt2_past",    "ppocr_v3_det",   "yunet_n_dynamic",
                            "deimv2_atto", "gtcrn_stream", "basic_pitch_nmp"};
    int exactSeen = 0;
    for (QDirIterator file(theirs("models"), {"*.onnx"}, QDir::Files, QDirIterator::Subdirectories);
         file.hasNext();) {
      const ProgramResult result = runProgram({"shapes", file.next(), "--json"});
      QVERIFY2(result.exitCode == 0, qPrintable(result.err));
      if (!exact.contains(file.fileInfo().baseName())) continue;
      ++exactSeen;
      for (const QJsonValue dims : result.json["values"].toObject())
        QVERIFY2(dims.isArray() && !dims.toVariant().toStringList().join(' ').contains('?'),
                 qPrintable(file.fileName()));
    }
    QCOMPARE(exactSeen, exact.size());
  }

  void yoloxUnboundBlamesItsStem() {
    REQUIRE_CORPUS();
    const QJsonValue shapes = report({"shapes", yolox(), "--skip-pass", "bind-params"});
    const auto origins = where(shapes["origins"], {{"op", "Slice"}, {"cause", "parameter"}});
    QVERIFY(!origins.isEmpty());
    QCOMPARE(origins.size(), shapes["origins"].toArray().size());
    const QJsonValue json = report({"partition", yolox(), "--target", "vitis-pyxir", "--skip-pass",
                                    "bind-params", "--no-check"});
    QCOMPARE(where(json["rejected"],
                   {{"op", "Conv"}, {"rule", "dynamic-shape"}, {"origin", origins[0]["node"]}})
                 .size(),
             113);
    QCOMPARE(json["macs_share"], 0);
  }

  void yoloxBoundStillBarelyOffloads() {
    REQUIRE_CORPUS();
    QCOMPARE(report({"shapes", yolox()})["dynamic_ops"], 0);
    const QJsonValue json = report({"partition", yolox(), "--target", "vitis-pyxir", "--no-check"});
    QCOMPARE(json["partitions"].toArray().size(), 1);
    QVERIFY(json["macs_share"].toDouble() < 0.1);
    QCOMPARE(where(json["rejected"], {{"op", "Sigmoid"}, {"rule", "unsupported-op"}}).size(), 110);
    for (const char* reason : {"kernel 9 > 8", "kernel 13 > 8"})
      QCOMPARE(where(json["rejected"], {{"op", "MaxPool"}, {"reason", reason}}).size(), 1);
  }

  void yoloxFixedExactlyGivesTheSameOutputs() {
    REQUIRE_CORPUS();
    const QTemporaryDir folder;
    const QString fixed = folder.filePath("fixed.onnx");
    QCOMPARE(runProgram({"export", yolox(), "-o", fixed, "--fix", "stem-as-conv", "--fix",
                         "split-maxpool"})
                 .exitCode,
             0);
    QVERIFY(report({"stages", fixed, "--stage", "0"})["stages"][0]["ops"]["Slice"].isUndefined());
    QCOMPARE(report({"compare", fixed, yolox(), "--engine", "ort", "--against", "ort"})["match"],
             true);
  }

  void aDataDependentTailCanBeCut() {
    const QTemporaryDir folder;
    const QString model = written(folder, "m.onnxtxt", R"(<ir_version: 10, opset_import: ["": 21]>
      main (float[1,1,4,4] x) => (int64[?,?] y) <float[1,1,1,1] w = {2}> {
        c = Conv(x, w) r = Relu(c) n = NonZero(r) y = Transpose(n) })");
    QCOMPARE(where(report({"shapes", model})["origins"],
                   {{"op", "NonZero"}, {"cause", "data"}, {"affects", 2}})
                 .size(),
             1);
    QCOMPARE(
        where(report({"partition", model, "--target", "vitis-dpu"})["fixes"], {{"id", "cut-tail"}})
            .size(),
        1);
    const QString cut = folder.filePath("cut.onnx");
    QCOMPARE(runProgram({"export", model, "-o", cut, "--fix", "cut-tail"}).exitCode, 0);
    QCOMPARE(report({"run", cut, "--engine", "ort"})["outputs"][0]["name"], "r");
  }
};

QTEST_GUILESS_MAIN(AnalysisCliTest)
#include "analysis_cli_test.moc"
