#include "core/compiler/sources/reports/reports.h"

#include <QTemporaryDir>
#include <QTest>

#include <algorithm>

#include "core/compiler/partition/observation.h"
#include "core/platform/files.h"
#include "core/session/open.h"
#include "core/session/report.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string reportPath(const std::string& name) {
  return sourcePath("tests/fixtures/reports/" + name);
}
std::string rows() { return sourcePath("tests/fixtures/vendors/rows.onnx"); }

ReportPtr shownOn(const std::string& model, std::vector<std::string> reports) {
  const TimelinePtr timeline = openTimeline({model}, {.reports = std::move(reports)});
  return reportOn({timeline, timeline->placedStage()}, Progress::none());
}

QString namesOf(const Report& report, const std::vector<NodeId>& nodes) {
  return QString::fromStdString(
      join(nodes, " ", [&](NodeId id) { return report.placed.module->node(id).name; }));
}

QString rejectedIn(const Report& report) {
  std::vector<NodeId> nodes;
  for (const Rejection& rejection : report.placement->rejected) nodes.push_back(rejection.node);
  return namesOf(report, nodes);
}

QString reasonFor(const Report& report, const std::string& name) {
  for (const Rejection& rejection : report.placement->rejected)
    if (report.placed.module->node(rejection.node).name == name)
      return QString::fromStdString(rejection.reason);
  return {};
}

/// Of QNN's provider, in ONNX Runtime's verbose log.
std::string verdictOn(std::string_view op, std::string_view name, int index, bool isTaken) {
  return cat("[V:onnxruntime:, a.cc:1 LogNodeSupport] Validation ", isTaken ? "PASSED" : "FAILED",
             "\n\tOperator type: ", op, " Node name: ", name, " Node index: ", index, '\n');
}

std::string listOf(std::string_view device, const std::vector<std::string>& nodes) {
  const std::string entry = "[V:onnxruntime:, session_state.cc:1 Verify] ";
  return cat(entry, "Node(s) placed on [", device,
             "ExecutionProvider]. Number of nodes: ", nodes.size(), '\n',
             join(nodes, "", [&](const std::string& node) { return entry + node + '\n'; }));
}

std::string onePartition() { return listOf("QNN", {"QNN_1 (QNNExecutionProvider_1_0)"}); }

QString layersIn(const std::string& log) {
  return QString::fromStdString(
      join(reports::parseReport(log).value().layers, " ", [](const ReportedLayer& layer) {
        return cat(layer.op, ':', layer.name, '@', layer.device);
      }));
}

QString headlinesOf(const Report& report) {
  return QString::fromStdString(
      join(report.findings, "\n", [](const Finding& finding) { return finding.headline; }));
}

}  // namespace

class ReportsTest : public QObject {
  Q_OBJECT

 private slots:
  void eachFormatPlacesTheModelsOwnNodes_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<QString>("reason");
    QTest::newRow("Core ML") << "coreml.log"
                             << "CoreML EP doesn't allow input shapes with rank greater than 5";
    QTest::newRow("NNAPI, by index") << "nnapi.log" << "predicted: ";
    QTest::newRow("TensorRT's provider")
        << "tensorrt_provider.log" << "ONNX Runtime's TensorRT provider gives no reason";
    QTest::newRow("Vitis compiler") << "vitis_compiler.log" << "DPU does not support transpose";
    QTest::newRow("Vitis inspector") << "vitis_inspection.txt" << "DPU does not support permute";
    QTest::newRow("Vitis provider") << "vitis_provider.json" << "Vitis AI gives no reason";
  }

  void eachFormatPlacesTheModelsOwnNodes() {
    QFETCH(QString, file);
    QFETCH(QString, reason);
    const ReportPtr report = shownOn(rows(), {reportPath(file.toStdString())});
    QCOMPARE(rejectedIn(*report), "apart turned joined wide");
    QCOMPARE(report->placement->partitions.size(), 3);
    QVERIFY2(reasonFor(*report, "turned").startsWith(reason),
             qPrintable(reasonFor(*report, "turned")));
    QVERIFY(report->placement->observed->unmatched.empty());
  }

  void trtexecGivesFusionPrecisionAndTimes() {
    const ReportPtr report =
        shownOn(rows(), {reportPath("trt_profile.json"), reportPath("trt_layers.json")});
    const Observation& observed = *report->placement->observed;
    QCOMPARE(observed.layers.size(), 6);
    QCOMPARE(namesOf(*report, observed.layers[4].nodes), "wide y");
    QCOMPARE(observed.layers[4].precision, "f16");
    QCOMPARE(observed.layers[4].milliseconds, 1.25);
    QCOMPARE(namesOf(*report, {observed.layers[2].beside}), "second");
    QCOMPARE(observed.unmatched, std::vector<std::string>{"ghost"});
  }

  void aReportOpensAlone() {
    const TimelinePtr timeline =
        openTimeline({reportPath("trt_layers.json"), reportPath("trt_profile.json")}, {});
    QCOMPARE(timeline->format(), "report");
    QCOMPARE(stageNamed(timeline)->counts.ops, 6);
    QVERIFY(timeline->listing(0, Progress::none())
                ->text()
                .find("CaskDeconvolution(%second) {device=\"GPU\", milliseconds=1.25") !=
            std::string::npos);
  }

  void aLogAsPeopleSaveItReadsAlike() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("saved.txt").toStdString();
    const QString text =
        QString::fromStdString(std::string(MappedFile::open(reportPath("coreml.log"))->bytes()));
    const QString coloured = QChar(0xFEFF) + QString(text).replace("\n", "\x1B[m\r\n\x1B[0;93m");
    writeFileAtomically(path, std::string_view(reinterpret_cast<const char*>(coloured.utf16()),
                                               2 * coloured.size()));
    QCOMPARE(rejectedIn(*shownOn(rows(), {path})), "apart turned joined wide");
  }

  void badReportsAreNamed() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("cut.json").toStdString();
    writeFileAtomically(path,
                        MappedFile::open(reportPath("trt_layers.json"))->bytes().substr(0, 300));
    const auto errorWith = [](std::vector<std::string> reports) {
      return errorOf([&] { shownOn(rows(), reports); });
    };
    QVERIFY(errorWith({path}).contains("cut.json: the report is damaged: parse error at line"));
    QVERIFY(
        errorWith({sourcePath("LICENSE")}).contains("LICENSE: it says nothing of where ops run"));
    QVERIFY(errorWith({reportPath("trt_layers.json"), reportPath("vitis_provider.json")})
                .contains("give the reports of one compilation"));
  }

  void aReportOfAnotherModelPlacesNothing() {
    const ReportPtr report =
        shownOn(sourcePath("samples/classifier.onnx"), {reportPath("vitis_compiler.log")});
    QVERIFY(report->placement->partitions.empty());
    QVERIFY(headlinesOf(*report).contains("it may be of another model"));
  }

  void aTwinThatWasMergedAwayIsPlacedNowhere() {
    const ModulePtr model =
        stageNamed(
            modelOfText("(float[4] x) => (y, z) { a = Relu(x) y = NonZero(a) z = NonZero(a) }"),
            "infer-shapes")
            ->module;
    const Partitioning placement =
        observePartitions(*model, *reports::parseReport(R"({"onnxruntime": "1", "subgraphs": [
      {"ep": "QNNExecutionProvider", "nodes": [["a", "Relu"]]}, {"ep": "CPUExecutionProvider", "nodes": [["z", "NonZero"]]}]})"));
    QCOMPARE(placement.offloadedOps, 1);
    QCOMPARE(placement.ops, 2);
  }

  void aNodeCountsOnceHoweverOftenTheLogNamesIt() {
    const std::string renamed = verdictOn("Conv", "c", 0, true) + verdictOn("Erf", "", 1, false) +
                                verdictOn("Conv", "c_token_2", 5, true);
    QCOMPARE(layersIn(renamed + onePartition() + listOf("CPU", {"Erf ()"})), "Conv:c@QNN Erf:@CPU");
    const std::string fused = verdictOn("Abs", "a", 0, true) + verdictOn("Conv", "c", 1, false) +
                              verdictOn("Relu", "r", 2, false);
    QCOMPARE(layersIn(fused + onePartition() + listOf("CPU", {"FusedConv (fused c)"})),
             "Abs:a@QNN Conv:c@CPU Relu:r@CPU");
    const std::string inlined =
        verdictOn("block", "call", 0, false) +
        "[I:onnxruntime:, a.cc:1 InlineFunctionsAOT] AOT inlining completed.\n" +
        verdictOn("Abs", "_inlfunc_block_n0", 1, true);
    QCOMPARE(layersIn(inlined), "Abs:_inlfunc_block_n0@QNN");
  }

  void aLogThatIsCutOffIsPartial() {
    const auto isPartial = [](const std::string& log) {
      return reports::parseReport(log).value().isPartial;
    };
    const std::string verdicts = verdictOn("Abs", "a", 0, true) + verdictOn("Erf", "e", 1, false);
    const std::string whole = verdicts + onePartition() + listOf("CPU", {"Erf (e)"});
    QVERIFY(!isPartial(whole));
    QVERIFY(isPartial(verdicts));
    QVERIFY(isPartial(verdicts + onePartition()));
    QVERIFY(isPartial(whole.substr(0, whole.size() - 4)));

    const std::string rule = "D RKNN: [1] ----------\n";
    const std::string table = "D RKNN: [1] Network Layer Information Table\n" + rule +
                              "D RKNN: [1] 1 Conv FLOAT16 NPU (1,3) (1,3) 0/0/0 1 Conv:c\n";
    QVERIFY(isPartial(table));
    QVERIFY(!isPartial(table + rule));
  }

  void opsOfFunctionsAndBodiesAreTheModelsOwn() {
    const auto placed = [](const std::string& text, const std::string& onCpu) {
      const QTemporaryDir folder;
      const std::string model = folder.filePath("m.onnx").toStdString();
      const std::string report = folder.filePath("m.json").toStdString();
      writeFileAtomically(model,
                          R"(<ir_version: 8, opset_import: ["" : 17, "own" : 1]> g )" + text);
      writeFileAtomically(report, cat(R"({"onnxruntime": "1", "subgraphs": [
        {"ep": "QNNExecutionProvider", "nodes": [["a", "Relu"]]},
        {"ep": "CPUExecutionProvider", "nodes": )",
                                      onCpu, "}]}"));
      return shownOn(model, {report});
    };
    const ReportPtr called = placed(R"((float[4] x) => (float[4] y) { a = Relu(x) y = own.block(a) }
      <domain: "own", opset_import: ["" : 17]> block (p) => (q) { q = Erf(p) })",
                                    R"([["_inlfunc_block_q", "Erf"]])");
    QCOMPARE(called->placement->rejected.size(), 1);
    QCOMPARE(called->placement->offloadedOps, 1);
    const ReportPtr branched = placed(R"((float[4] x, bool c) => (float[4] y) { a = Relu(x)
      y = If <then_branch = t () => (float[4] u) { u = Abs(a) }, else_branch = e () => (float[4] v) { v = Neg(a) }> (c) })",
                                      R"([["y", "If"], ["u", "Abs"], ["v/Fusion", "Neg"]])");
    QVERIFY(branched->placement->observed->unmatched.empty());
    QVERIFY(branched->placement->addedOnCpu().empty());
  }

  void aKernelWithAnAddendOpensAlone() {
    REQUIRE_CORPUS();
    const TimelinePtr timeline = openTimeline({corpusPath("reports/mobilenet_trt_graph.json")}, {});
    QVERIFY(headlinesOf(*reportOn({timeline, 0}, Progress::none())).contains("the whole model"));
  }

  void aNodeThatRknnMovesKeepsItsName() {
    const auto report = reports::parseReport(
        "I rknn-toolkit2 version: 2.5.0\n"
        "D     swap: remove node = ['a', 'b'], add node = ['b', 'a']\n"
        "D     split: remove node = ['a'], add node = ['a_0']\n"
        "D     again: remove node = ['a_0'], add node = ['new']\n"
        "E build: no\n");
    const std::map<std::string, std::vector<std::string>> expected{{"a_0", {"a"}}, {"new", {"a"}}};
    QCOMPARE(report->replaced, expected);
  }

  void qnnsOwnFilesShowOnGtcrn() {
    REQUIRE_CORPUS();
    const std::string model = corpusPath("models/gtcrn_stream.onnx");
    for (const std::vector<std::string>& files :
         std::vector<std::vector<std::string>>{{reportPath("real/gtcrn_op_trace_abridged.json")},
                                               {reportPath("real/gtcrn_assignment.json"),
                                                reportPath("real/gtcrn_op_trace_abridged.json")}}) {
      const ReportPtr report = shownOn(model, files);
      QCOMPARE(report->placement->partitions.size(), 10);
      QCOMPARE(report->placement->rejected.size(), 23);
      QVERIFY(reasonFor(*report, "ConvTranspose_1098").startsWith("QNN EP: "));
      QVERIFY(reasonFor(*report, "Transpose_68").startsWith("predicted: "));
    }
    // The warnings do not mention the two ConvTransposes.
    QVERIFY(headlinesOf(*shownOn(model, {reportPath("real/gtcrn_warnings.log")}))
                .contains("names 21 layers that QNN leaves to the CPU, and does not say"));
  }

  void aRefusalLeadsToItsNode() {
    REQUIRE_CORPUS();
    const ReportPtr report = shownOn(corpusPath("models/yolact_postprocess_nms.onnx"),
                                     {reportPath("real/yolact_refused.log")});
    QCOMPARE(namesOf(*report, report->findings.at(0).nodes), "fnms_nonmaxsuppression11");
  }

  void amdsReportShowsOnRetinaFace() {
    REQUIRE_CORPUS();
    const ReportPtr report = shownOn(corpusPath("reports/retinaface_qdq.onnx"),
                                     {corpusPath("reports/retinaface_vitis_context.json")});
    QCOMPARE(report->placement->partitions.size(), 1);
    QCOMPARE(report->placement->cpuLayers(), 7);
    QCOMPARE(report->placement->macsShare, 1.0);
    QVERIFY(rejectedIn(*report).contains("Softmax"));
  }
};

QTEST_GUILESS_MAIN(ReportsTest)
#include "reports_test.moc"
