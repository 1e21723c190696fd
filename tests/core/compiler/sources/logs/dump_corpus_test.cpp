#include <QRegularExpression>
#include <QTest>

#include "core/compiler/analysis/memory.h"
#include "tests/core/compiler/sources/logs/dump_probe.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

TimelinePtr openCorpus(const QString& file) {
  return openTimeline({corpusPath(file.toStdString())}, {});
}

int64_t occurrences(const QString& text, const QString& pattern) {
  int64_t count = 0;
  for (auto matches =
           QRegularExpression(pattern, QRegularExpression::MultilineOption).globalMatch(text);
       matches.hasNext(); matches.next())
    ++count;
  return count;
}

/// The nodes that a pattern counts as the bindings of a format's text.
int64_t boundNodes(const Module& module) {
  return std::ranges::count_if(module.allNodes(), [](const Node* node) {
    return node->role != Role::Argument && node->name.starts_with('%');
  });
}

}  // namespace

class DumpCorpusTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { REQUIRE_CORPUS(); }

  void yolox() {
    const Probe probe(openCorpus("pasted/yolox_vitis_relay.txt"), 0);
    QCOMPARE(probe.stage->counts.ops, 536);
    QCOMPARE(probe.count("nn.conv2d"), 113);
    QCOMPARE(probe.stage->counts.dynamic, 492);
    QCOMPARE(probe.type("%inputs"), "f32[1,3,416,416]");
    QCOMPARE(probe.origins(),
             (QStringList{"foldable@134", "foldable@144", "foldable@154", "foldable@164"}));
    QVERIFY(probe.diagnostics().empty());
  }

  void resnetInTheVm() {
    const Probe probe(openCorpus("pasted/resnet50_vm_relay.txt"), 0);
    const auto nodes = probe.module().allNodes();
    QCOMPARE(std::ranges::count(nodes, Role::Group, &Node::role), 163);
    QCOMPARE(probe.count("nn.conv2d"), 53);
    const MemoryReport report = analyzeMemory(probe.module());
    QCOMPARE(report.steps.size(), 163u);
    QCOMPARE(report.buffers.size(), 163u);
    QCOMPARE(report.totalBytes, 161'891'904);
    QCOMPARE(report.peakLiveBytes, 13'887'488);
    for (const Buffer& a : report.buffers)
      for (const Buffer& b : report.buffers)
        if (&a < &b && a.lastStep >= b.firstStep)
          QVERIFY(a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset);

    // The input reaches the output through every convolution.
    std::set<NodeId> reached{probe.node("%data").id};
    int convolutions = 0;
    for (const Node* node : nodes) {
      const auto isReached = [&](Value value) {
        return reached.contains(probe.module().throughGroups(value).node);
      };
      if (std::ranges::none_of(node->operands, isReached)) continue;
      reached.insert(node->id);
      convolutions += node->is("Conv");
    }
    QCOMPARE(convolutions, 53);
    QVERIFY(reached.contains(probe.module().entry()->body().nodes.back()));
  }

  void nanotrack() {
    const TimelinePtr timeline = openCorpus("pasted/nanotrack_relax.txt");
    QCOMPARE(timeline->size(), 2u);
    const Probe before(timeline, 0);
    const Probe after(timeline, 1);
    QCOMPARE(before.stage->counts.ops, 185);
    QCOMPARE(after.stage->counts.ops, 141);
    QCOMPARE(before.count("R.reshape"), 50);
    QCOMPARE(after.count("R.reshape"), 6);
    QCOMPARE(before.count("R.nn.conv2d"), 48);
    QCOMPARE(after.count("R.nn.conv2d"), 48);
    const StageDiff diff = timeline->diff(0, 1, Progress::none());
    QVERIFY(diff.added.empty() && diff.changed.empty());
    QCOMPARE(diff.removed.size(), 44u);
    for (const NodeId id : diff.removed) QCOMPARE(qt(before.module().node(id).op), "R.reshape");
  }

  void maskRcnn() {
    const Probe probe(openCorpus("pasted/maskrcnn_fp16_relay.txt"), 0);
    QCOMPARE(probe.count("nn.conv2d"), 81);
    QCOMPARE(probe.count("cast"), 459);
    QCOMPARE(probe.count("layout_transform"), 224);
    const QStringList origins = probe.origins();
    QCOMPARE(origins.first(), "data@1774");
    QVERIFY(origins.contains("data@1839") && origins.contains("data@2250"));
    QCOMPARE(origins.filter("data@"), origins);
    QCOMPARE(origins.size(), probe.count("argwhere") + probe.count("vision.non_max_suppression"));
    QVERIFY(probe.diagnostics().empty());
  }

  void mobileNet() {
    const TimelinePtr timeline = openCorpus("pasted/mobilenetv2_iree_mlir.txt");
    QCOMPARE(timeline->size(), 12u);
    QCOMPARE(qt(timeline->headers()[8].name), "MHLOToMHLOPreprocessing");
    for (size_t index = 0; index < 12; ++index) {
      const Probe probe(timeline, index);
      QCOMPARE(probe.count("mhlo.convolution"), index < 11 ? 52 : 0);
      QCOMPARE(probe.count("mhlo.batch_norm_inference"), index < 8 ? 52 : 0);
      QCOMPARE(probe.stage->truncated, index == 11);
    }
  }

  void everyFile_data() {
    QTest::addColumn<QString>("format");
    QTest::addColumn<QString>("startOfDump");
    const auto add = [](const char* format, const char* start,
                        std::initializer_list<const char*> files) {
      for (const char* file : files) QTest::newRow(file) << format << start;
    };
    add("relay", "def @main",
        {"relay_pass_instrument.log", "relay_nasnet_adt.txt", "relay_nasnet_metadata.txt",
         "relay_tinygpt_dynamic.relay", "relay_match_annotated.relay",
         "relay_match_partitioned.relay"});
    add("relax", "^class Module",
        {"relax_llm_0_before_quantize.py", "relax_llm_1_quantized.py", "relax_llm_2_pipeline.py",
         "relax_old_syntax.relax"});
    add("mlir", "IR Dump",
        {"mlir_bladedisc_dynamic.log", "mlir_iree_torch_cuda.log", "mlir_iree_codegen_noisy.log",
         "mlir_tt_loc.mlir"});
    add("mlir", "^module", {"mlir_onnx_mlir_mnist.mlir", "mlir_stablehlo_mixtral_dynamic.mlir"});
    add("llvm", "IR Dump", {"llvm_clang_before_after.txt"});
    add("hlo", "^HloModule", {"hlo_llama3_8b.txt"});
  }

  void everyFile() {
    QFETCH(QString, format);
    QFETCH(QString, startOfDump);
    const QString file = QString("dumps/") + QTest::currentDataTag();
    const TimelinePtr timeline = openCorpus(file);
    QCOMPARE(qt(timeline->format()), format);
    QCOMPARE(std::ssize(timeline->headers()),
             occurrences(qt(contentsOf(corpusPath(file.toStdString()))), startOfDump));
    for (size_t index = 0; index < timeline->size(); ++index) {
      const Probe probe(timeline, index);
      QCOMPARE(flawIn(probe), QString());
      QVERIFY(probe.module().entry());
      // A value that is used and not defined would be reported, as would a line that was skipped.
      QCOMPARE(probe.stage->truncated, format == "hlo");
      QCOMPARE(probe.diagnostics().size(), format == "hlo" ? 1 : 0);

      const QString text = qt(probe.listing->text());
      if (format == "relax")
        QCOMPARE(probe.stage->counts.ops,
                 occurrences(text, R"( = (R\.(?!shape|const)[\w.]+|cls\.\w+)\()"));
      else if (format == "relay")
        QCOMPARE(probe.stage->counts.ops,
                 occurrences(text, R"(^ +(%\d+ = )?@?(?!tensor\d)[a-z][\w.]*\()"));
      else
        QCOMPARE(boundNodes(probe.module()),
                 occurrences(
                     text, R"(^ *(ROOT )?%[\w.$-]+(:\d+)?(, %[\w.:]+)* = (?!.* parameter\(|\(%))"));
    }
  }
};

QTEST_APPLESS_MAIN(DumpCorpusTest)

#include "dump_corpus_test.moc"
