#include <QTest>

#include <filesystem>

#include "core/support/text.h"
#include "tests/core/session/files/odd_files.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string nestedBranches(size_t depth) {
  std::string body = "y0 = Neg(x)";
  for (size_t i = 0; i < depth; ++i)
    body = cat('y', i + 1, " = If<then_branch = t () => (y", i, ") {", body,
               "}, else_branch = e () => (z", i, ") { z", i, " = Abs(x) }>(c)");
  return modelText(cat("(float[1] x, bool c) => (y", depth, ") {", body, '}'));
}

/// Each function calls the one before it, `calls` times; and the graph calls each in turn.
std::string layeredCalls(size_t layers, size_t calls) {
  const std::string header = R"(<domain: "local", opset_import: ["": 21, "local": 1]> f)";
  std::string functions = header + "0 (v0) => (r) { r = Neg(v0) }";
  std::string graph = "y0 = local.f0(x)";
  for (size_t i = 1; i <= layers; ++i) {
    functions += cat(header, i, " (v0) => (v", calls, ") {");
    for (size_t k = 0; k < calls; ++k)
      functions += cat(" v", k + 1, " = local.f", i - 1, "(v", k, ')');
    functions += '}';
    graph += cat(" y", i, " = local.f", i, "(x)");
  }
  return modelText(cat("(float[1] x) => (y", layers, ") {", graph, '}', functions));
}

}  // namespace

/// Small files that ask for a great deal, with 1 GiB of memory to do it in.
class LimitsTest : public QObject {
  Q_OBJECT

  Scratch scratch_;
#ifndef __SANITIZE_ADDRESS__  // ASan reserves terabytes.
  ResourceCap memory_{RLIMIT_DATA, rlim_t{1} << 30};
#endif

  StagePtr compiled(const std::string& text) const {
    const TimelinePtr timeline = openTimeline({scratch_.write("model.onnxtxt", text)}, {});
    return timeline->stage(timeline->defaultStage(), Progress::none());
  }

 private slots:
  void tooMuchIsRefused_data() {
    QTest::addColumn<std::string>("bytes");
    QTest::addColumn<QString>("reason");
    QTest::newRow("gzip") << repeated(gzipped(std::string(1 << 20, ' ')), 4096)
                          << "unpacks to over";
    QTest::newRow("subgraphs") << nestedBranches(101) << "nest over 100 deep";
    QTest::newRow("brackets") << modelText("(" + repeated("seq(", 100'000)) << "nest over 200 deep";
    QTest::newRow("a chain of calls") << layeredCalls(1000, 1) << "nest over 100 deep";
    QTest::newRow("a tree of calls") << layeredCalls(40, 2) << "over 1000000 nodes";
    QTest::newRow("recursion") << modelText(R"((float[1] x) => (y) { y = local.f(x) }
        <domain: "local", opset_import: ["local": 1]> f (v) => (r) { r = local.f(v) })")
                               << "calls itself";
    QTest::newRow("a shape") << modelText("() => (w) <float[4294967296,4294967296] w = {1}> {}")
                             << "too large";
    QTest::newRow("a sparse tensor")
        << std::string(R"(ir_version: 10 opset_import { version: 21 } graph { sparse_initializer {
        dims: 10000000000 values { data_type: 1 dims: 0 } indices { data_type: 7 dims: 0 } } })")
        << "sparse tensors would take";
  }

  void tooMuchIsRefused() {
    QFETCH(std::string, bytes);
    QFETCH(QString, reason);
    const QString refusal = refusalOf(scratch_.write("large", bytes));
    VERIFY_CONTAINS(refusal, reason);
    QCOMPARE_LT(refusal.size(), 400);
  }

  void nestingUpToTheLimitCompiles() {
    const StagePtr stage = compiled(nestedBranches(100));
    QVERIFY(!stage->failed);
    QCOMPARE(stage->counts.byOp.at("If"), 100);
  }

  void foldingLeavesWhatIsTooLarge_data() {
    QTest::addColumn<std::string>("graph");
    QTest::addColumn<std::string>("left");
    QTest::newRow("one constant")
        << std::string("() => (y) <int64[2] s = {100000, 100000}> { y = ConstantOfShape(s) }")
        << std::string("ConstantOfShape");
    std::string outputs = "y0";
    std::string nodes = "y0 = ConstantOfShape(s)";
    for (int i = 1; i < 200; ++i) {
      outputs += cat(", y", i);
      nodes += cat(" y", i, " = ConstantOfShape<value = float[1] {", i, "}>(s)");
    }
    QTest::newRow("many constants")
        << cat("() => (", outputs, ") <int64[1] s = {15000000}> {", nodes, '}')
        << std::string("ConstantOfShape");
    QTest::newRow("a vast window") << std::string(R"(() => (y) <float[1,1,1,1] x = {1}> {
        y = MaxPool<kernel_shape=[60001,60001], pads=[30000,30000,30000,30000]>(x) })")
                                   << std::string("MaxPool");
  }

  void foldingLeavesWhatIsTooLarge() {
    QFETCH(std::string, graph);
    QFETCH(std::string, left);
    const StagePtr stage = compiled(modelText(graph));
    QVERIFY2(!stage->failed, stage->error.c_str());
    QVERIFY(stage->counts.byOp.contains(left));
  }

  void externalWeightsAreMappedAndNotRead() {
    constexpr int64_t kElements = 1'500'000'000;
    std::filesystem::resize_file(scratch_.write("weights.bin", ""), kElements * 4);
    const StagePtr stage = compiled(cat(
        R"(ir_version: 10 opset_import { version: 21 } graph {
        node { op_type: "Add" input: ["x", "w"] output: "y" } output { name: "y" }
        input { name: "x" type { tensor_type { elem_type: 1 shape {} } } }
        initializer { name: "w" data_type: 1 dims: )",
        kElements,
        R"( data_location: EXTERNAL external_data { key: "location" value: "weights.bin" } } })"));
    QVERIFY2(!stage->failed, stage->error.c_str());
    QCOMPARE(faultsOf(*stage->module), "");
  }
};

QTEST_GUILESS_MAIN(LimitsTest)

#include "limits_test.moc"
