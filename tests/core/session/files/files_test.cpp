#include "core/platform/files.h"

#include <QStringEncoder>
#include <QTest>

#include <clocale>
#include <filesystem>

#include "core/compiler/ir/weights.h"
#include "core/support/encodings.h"
#include "tests/core/session/files/odd_files.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

std::string utf16(const std::string& text, QStringConverter::Encoding order, bool hasMark) {
  QStringEncoder encoder(
      order, hasMark ? QStringConverter::Flag::WriteBom : QStringConverter::Flag::Default);
  return QByteArray(encoder(QString::fromStdString(text))).toStdString();
}

/// y = x + w in protobuf's text format; `weights` defines w, of two floats.
std::string modelWith(const std::string& weights) {
  return R"(ir_version: 10 opset_import { version: 21 } graph { name: "g"
    node { op_type: "Add" input: ["x", "w"] output: "y" } output { name: "y" }
    input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_value: 2 } } } } } )" +
         weights + " }";
}

std::string externalTensor(const std::string& location) {
  return cat(
      R"({ name: "w" data_type: 1 dims: 2 data_location: EXTERNAL external_data { key: "offset" value: "4" }
             external_data { key: "location" value: ")",
      location, "\" } }");
}

/// The floats 0, 1.5 and 2.
std::string weightsFile() { return "\0\0\0\0\0\0\xC0\x3F\0\0\0\x40"s; }

/// Empty if they could not be read.
std::vector<double> weightsOf(const Module& module) {
  for (const Node* node : module.allNodes())
    if (holdsData(*node) && node->results[0].name == "w" && node->data)
      return node->data.toDoubles();
  return {};
}

}  // namespace

class FilesTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
  const std::vector<double> weights_{1.5, 2};

 private slots:
  void aLogReadsLikeACleanOne_data() {
    QTest::addColumn<std::string>("bytes");
    const std::string log = contentsOf(sourcePath("samples/dumps/conv_mlir.log"));
    QTest::newRow("gzip") << gzipped(log);
    QTest::newRow("gzip in two members") << gzipped(log.substr(0, 700)) + gzipped(log.substr(700));
    QTest::newRow("gzip of UTF-16") << gzipped(utf16(log, QStringConverter::Utf16LE, true));
    QTest::newRow("UTF-16 without a mark") << utf16(log, QStringConverter::Utf16BE, false);
    QTest::newRow("carriage returns alone")
        << QString::fromStdString(log).replace('\n', '\r').toStdString();
  }

  void aLogReadsLikeACleanOne() {
    QFETCH(std::string, bytes);
    const TimelinePtr clean = openTimeline({sourcePath("samples/dumps/conv_mlir.log")}, {});
    const TimelinePtr read = openTimeline({scratch_.write("журнал 日志 1.log", bytes)}, {});
    QCOMPARE(read->size(), clean->size());
    for (size_t i = 0; i < clean->size(); ++i)
      QCOMPARE(read->listing(i, Progress::none())->text(),
               clean->listing(i, Progress::none())->text());
  }

  void utf16KeepsEveryCharacter() {
    const std::string text = "aé層🙂\n";
    QCOMPARE(decodeText(utf16(text, QStringConverter::Utf16LE, true)), text);
  }

  void aCutOffGzipGivesWhatItHolds() {
    const std::string log = contentsOf(sourcePath("samples/dumps/conv_mlir.log"));
    const std::string packed = gzipped(log);
    const std::string part = gunzip(packed.substr(0, packed.size() * 3 / 4));
    QVERIFY(part.size() > log.size() / 4 && part.size() < log.size() && log.starts_with(part));
  }

  void aModelOpensInEveryForm_data() {
    QTest::addColumn<std::string>("bytes");
    const std::string graph = "(float[2] x) => (y) <float[2] w = {1.5, 2}> {\r\n y = Add(x, w) }";
    QTest::newRow("ONNX syntax") << "# a comment\n" + modelText(graph);
    QTest::newRow("with a mark") << "\xEF\xBB\xBF" + modelText(graph);
    QTest::newRow("UTF-16") << utf16(modelText(graph), QStringConverter::Utf16LE, true);
    QTest::newRow("gzip") << gzipped(modelText(graph));
    QTest::newRow("newer IR version") << "<ir_version: 99, opset_import: [\"\": 21]> main " + graph;
    QTest::newRow("an opset twice")
        << R"(<ir_version: 10, opset_import: ["": 21, "ai.onnx": 21]> main )" + graph;
    QTest::newRow("unsorted") << modelText(
        "(float[2] x) => (y) { y = Add(x, w) w = Constant<value_floats=[1.5, 2.0]>() }");
    QTest::newRow("protobuf text")
        << modelWith(R"(initializer { name: "w" data_type: 1 dims: 2 float_data: [1.5, 2] })");
    QTest::newRow("sparse") << modelWith(
        R"(sparse_initializer { dims: 2 indices { data_type: 7 dims: 2 int64_data: [1, 0] }
        values { name: "w" data_type: 1 dims: 2 float_data: [2, 1.5] } })");
    QTest::newRow("JSON")
        << R"({"ir_version": "10", "opset_import": [{"version": "21"}], "graph": {"output": [{"name": "y"}],
        "node": [{"op_type": "Neg", "input": ["w"], "output": ["y"]}],
        "initializer": [{"name": "w", "data_type": 1, "dims": ["2"], "float_data": [1.5, 2]}]}})"s;
  }

  void aModelOpensInEveryForm() {
    QFETCH(std::string, bytes);
    const ModulePtr module = firstStageOf(scratch_.write("my model", bytes));
    QCOMPARE(weightsOf(*module), weights_);
    QCOMPARE(faultsOf(*module), "");
    QCOMPARE(module->node(module->entry()->body().nodes[0]).results[0].name, "w");
  }

  void aDecimalCommaChangesNoNumber() {
    if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr)
      QSKIP("the locale de_DE.UTF-8 is not installed");
    const auto restore = qScopeGuard([] { std::setlocale(LC_ALL, "C"); });
    const std::string text = modelText("() => (w) { w = Constant<value_floats=[1.5, 2.0]>() }");
    QCOMPARE(weightsOf(*firstStageOf(scratch_.write("comma.onnxtxt", text))), weights_);
  }

  void aBrokenFileGetsADiagnosis_data() {
    QTest::addColumn<std::string>("bytes");
    QTest::addColumn<QString>("diagnosis");
    const std::string model = contentsOf(sourcePath("samples/classifier.onnx"));
    QTest::newRow("empty") << ""s << "empty";
    QTest::newRow("LFS") << "version https://git-lfs.github.com/spec/v1\noid sha256:4d\nsize 9\n"s
                         << "git lfs pull";
    QTest::newRow("HTML") << "\n\n<!DOCTYPE html><pre>\nmodule {\n}\n</pre>"s << "web page";
    QTest::newRow("cut off") << model.substr(0, 5000) << "cut off at byte 5000";
    QTest::newRow("cut-off gzip") << gzipped(model).substr(0, 5000) << "cut off";
    QTest::newRow("PyTorch") << "PK\x03\x04"s + std::string(26, '\0') + "archive/data.pkl"
                             << "torch.onnx.export";
    QTest::newRow("TFLite") << "\x1C\0\0\0TFL3"s + std::string(20, '\0') << "cut off";
    QTest::newRow("safetensors") << "\x40\0\0\0\0\0\0\0{\"w\":{}}"s << "no graph";
    QTest::newRow("bitcode") << "BC\xC0\xDE"s + std::string(20, '\0') << "llvm-dis";
    QTest::newRow("syntax") << modelText("(float[2] x) => (y) {\n y = Neg(x }") << "line: 3";
    QTest::newRow("cycle") << modelText("(float[2] x) => (a) { a = Add(x, b) b = Neg(a) }")
                           << "cycle through";
    QTest::newRow("dangling") << modelText("(float[2] x) => (y) { y = Add(x, lost) }")
                              << "Add 'y': nothing computes the tensor 'lost'";
    QTest::newRow("too few bytes")
        << modelWith(R"(initializer { name: "w" data_type: 1 dims: 2 raw_data: "abc" })")
        << "'w' has 3 bytes, but f32[2] needs 8";
  }

  void aBrokenFileGetsADiagnosis() {
    QFETCH(std::string, bytes);
    QFETCH(QString, diagnosis);
    const QString refusal = refusalOf(scratch_.write("broken.onnx", bytes));
    VERIFY_CONTAINS(refusal, "broken.onnx: ");
    VERIFY_CONTAINS(refusal, diagnosis);
  }

  void aFaultyModelStillOpens_data() {
    QTest::addColumn<std::string>("text");
    QTest::addColumn<QString>("fault");
    const auto add = [](const char* name, const char* node, const char* fault) {
      QTest::newRow(name) << modelText(cat("(float[2] x) => (y) { y = ", node, " }")) << fault;
    };
    add("unknown attribute", "Relu<slope=2>(x)", "slope");
    add("missing attribute", "Concat(x, x)", "'axis'");
    add("too many operands", "Relu(x, x)", "input size 2");
    add("op of a later opset", "Swish(x)", "opset 21 has no such op");
    add("domain without opset", "other.Thing(x)", "no opset for its domain 'other'");
    QTest::newRow("two opsets")
        << R"(<ir_version: 10, opset_import: ["": 13, "": 21]> g (float[2] x) => (y) { y = Relu(x) })"s
        << "13 and 21";
  }

  void aFaultyModelStillOpens() {
    QFETCH(std::string, text);
    QFETCH(QString, fault);
    VERIFY_CONTAINS(faultsOf(*firstStageOf(scratch_.write("faulty.onnx", text))), fault);
  }

  void externalWeightsStayInTheFolder_data() {
    QTest::addColumn<std::string>("location");
    QTest::addColumn<QString>("fault");
    scratch_.write("model/below/w.bin", weightsFile());
    scratch_.write("model/short.bin", "12345");
    const std::string outside = scratch_.write("model2/w.bin", weightsFile());
    fs::create_symlink(outside, scratch_.path("model/link.bin"));
    QTest::newRow("below") << "below/w.bin"s << "";
    QTest::newRow("missing") << "lost.bin"s << "lost.bin: cannot open";
    QTest::newRow("cut off") << "short.bin"s << "'short.bin' is cut off";
    QTest::newRow("above") << "../model2/w.bin"s << "outside";
    QTest::newRow("absolute") << outside << "outside";
    QTest::newRow("through a link") << "link.bin"s << "outside";
  }

  void externalWeightsStayInTheFolder() {
    QFETCH(std::string, location);
    QFETCH(QString, fault);
    const std::string tensor = externalTensor(location);
    for (const std::string& weights :
         {"initializer " + tensor,
          cat(R"(node { op_type: "Constant" output: "w" attribute { name: "value" type: TENSOR t )",
              tensor, "} }")}) {
      const std::string path = scratch_.write("model/model.onnx", modelWith(weights));
      const TimelinePtr timeline = openTimeline({path}, {});
      const StagePtr last = timeline->stage(timeline->defaultStage(), Progress::none());
      QVERIFY(!last->failed);
      QCOMPARE(faultsOf(*last->module).isEmpty(), fault.isEmpty());
      VERIFY_CONTAINS(faultsOf(*last->module), fault);
      QCOMPARE(weightsOf(*last->module), fault.isEmpty() ? weights_ : std::vector<double>{});
      if (fault == "outside")
        QCOMPARE(weightsOf(*firstStageOf(path, {.allowsOutsideData = true})), weights_);
    }
  }

  void aCacheOfLinksIsOneFolder() {
    fs::create_directories(scratch_.path("snapshot"));
    fs::create_symlink(
        scratch_.write("blobs/1", modelWith("initializer " + externalTensor("w.bin"))),
        scratch_.path("snapshot/model.onnx"));
    fs::create_symlink(scratch_.write("blobs/2", weightsFile()), scratch_.path("snapshot/w.bin"));
    QCOMPARE(weightsOf(*firstStageOf(scratch_.path("snapshot/model.onnx"))), weights_);
  }

  void aFullDiskLeavesTheOldFileWhole() {
    const std::string path = scratch_.write("full/export.onnx", "old");
    bool failed = false;
    try {
      const ResourceCap room(RLIMIT_FSIZE, 100);
      writeFileAtomically(path, std::string(1000, 'x'));
    } catch (const Error& error) {
      failed = std::string_view(error.what()).starts_with(path + ": cannot write");
    }
    QVERIFY(failed);
    QCOMPARE(contentsOf(path), "old");
    QCOMPARE(std::distance(fs::directory_iterator(scratch_.path("full")), {}), 1);
  }

  void writingKeepsLinksAndPermissions() {
    const std::string path = scratch_.write(std::string(250, 'n'), "old");
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink(path, scratch_.path("latest"));
    writeFileAtomically(scratch_.path("latest"), "new");
    QCOMPARE(contentsOf(path), "new");
    QCOMPARE(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }

  void xlaFilesAreNamedAndOrderedByTheirPasses() {
    const std::string hlo = contentsOf(sourcePath("samples/dumps/dense_hlo.txt"));
    for (const char* name : {"0001.simplify.after_algsimp.before_dce", "cpu_after_optimizations",
                             "before_optimizations"})
      scratch_.write(cat("xla/module_0006.jit_f.", name, ".txt"), hlo);
    const TimelinePtr timeline = openTimeline({scratch_.path("xla")}, {});
    QCOMPARE(join(timeline->headers(), ", ", [](const StageHeader& header) { return header.name; }),
             "jit_f: before_optimizations, jit_f: algsimp, jit_f: cpu_after_optimizations");
  }
};

QTEST_GUILESS_MAIN(FilesTest)

#include "files_test.moc"
