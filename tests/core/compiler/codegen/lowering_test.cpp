#include <QFile>
#include <QTest>

#include <algorithm>

#include "core/compiler/analysis/memory.h"
#include "core/runtime/inputs/inputs.h"
#include "core/runtime/profile.h"
#include "core/session/open.h"
#include "core/support/text.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

constexpr const char* kBlock =
    "(float[1,4,6,6] x, float[4,4,1,1] w) => (y) { c = Conv(x, w) a = Add(c, x) r = Relu(a) "
    "l = Constant<value_ints=[1]>() q = Mul(r, r) s = ReduceSum(q, l) y = Div(r, s) }";

/// A model's stages by name.
struct Stages {
  StagePtr at(const std::string& name) const {
    return timeline->stage(timeline->findStage(name), Progress::none());
  }
  const Module& module(const std::string& name) const { return *at(name)->module; }
  QString text(const std::string& name) const {
    return timeline->listing(timeline->findStage(name), Progress::none())->text().c_str();
  }
  NodeId follow(NodeId node, const std::string& from, const std::string& to) const {
    return timeline->follow(node, timeline->findStage(from), timeline->findStage(to),
                            Progress::none());
  }
  NodeId op(const std::string& stage, const std::string& name) const {
    for (const Node* node : module(stage).allNodes()) {
      if (node->isOp() && node->name == name) return node->id;
    }
    return NodeId::None;
  }

  /// "Conv Add|Relu": the ops in order, with a bar between kernels.
  std::string groups() const {
    const Module& fused = module("fuse");
    std::vector<std::string> kernels;
    for (const NodeId id : fused.entry()->body().nodes) {
      const Node& node = fused.node(id);
      if (node.isOp()) kernels.push_back(node.op);
      if (node.role != Role::Group) continue;
      std::vector<const Node*> members = fused.descendants(node);
      members.pop_back();
      kernels.push_back(join(members, " ", [](const Node* member) { return member->op; }));
    }
    return join(kernels, "|");
  }

  QString boundaryAfter(const std::string& name) const {
    const std::vector<Declined>& declined = at("fuse")->history.declined;
    const auto found = std::ranges::find(declined, op("fuse", name), &Declined::node);
    return found == declined.end() ? "" : found->reason.c_str();
  }

  TimelinePtr timeline;
};

const Node& functionAround(const Module& module, NodeId node) {
  while (module.node(node).role != Role::Function) node = module.parent(node);
  return module.node(node);
}

bool hasBackEdge(const Region& region) {
  for (uint32_t block = 0; block < region.blocks.size(); ++block) {
    if (std::ranges::count(region.blocks[block].successors, block) > 0) return true;
  }
  return false;
}

}  // namespace

class LoweringTest : public QObject {
  Q_OBJECT

 private slots:
  void fusionStopsForAReason_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("groups");
    QTest::addColumn<QString>("node");
    QTest::addColumn<QString>("reason");
    QTest::newRow("tail, then reduction")
        << kBlock << "Conv Add Relu|Mul ReduceSum Div" << "r" << "reduces whole rows";
    QTest::newRow("output") << "(float[3] x) => (y) { a = Exp(x) y = Tanh(a) }" << "Exp Tanh" << "y"
                            << "output of the model";
    QTest::newRow("broadcast")
        << "(float[3] x, float[9,3] z) => (y) { a = Exp(x) b = Add(a, z) y = Tanh(b) }"
        << "Exp|Add Tanh" << "a" << "Add 'b' broadcasts it";
    QTest::newRow("product") << "(float[3,3] x) => (y) { a = Exp(x) y = MatMul(a, x) }"
                             << "Exp|MatMul" << "a" << "MatMul 'y' reads each element many times";
    QTest::newRow("two users") << "(float[3] x) => (y, z) { a = Exp(x) y = Tanh(a) z = Abs(a) }"
                               << "Exp|Tanh|Abs" << "a" << "both need its result";
    QTest::newRow("two producers")
        << "(float[3,3] x, float[3,3] w) => (y) { a = MatMul(x, w) b = MatMul(w, x) y = Add(a, b) }"
        << "MatMul|MatMul Add" << "a" << "already the tail of MatMul 'b'";
  }

  void fusionStopsForAReason() {
    QFETCH(QString, graph);
    QFETCH(QString, groups);
    QFETCH(QString, node);
    QFETCH(QString, reason);
    const Stages stages{modelOfText(graph.toStdString())};
    QCOMPARE(stages.groups(), groups.toStdString());
    const QString given = stages.boundaryAfter(node.toStdString());
    QVERIFY2(given.contains(reason), qPrintable(given));
  }

  void kernelsShowTheirLayoutAndPostOps() {
    const Stages stages{modelOfText(kBlock)};
    const Module& module = stages.module("select-kernels");
    const Node& conv =
        module.node(stages.follow(stages.op("import", "r"), "import", "select-kernels"));
    QCOMPARE(conv.op, "dnnl.convolution");
    QCOMPARE(conv.attributes.text("data_layout"), "NHWC");
    QCOMPARE(conv.attributes.text("post_ops"), "add, relu");
    QCOMPARE(module.producer(conv.operand(0)).op, "reorder");
    QCOMPARE(stages.at("select-kernels")->counts.byOp.at("reorder"), 2);
  }

  void theKernelsShownAreThoseThatRun() {
    const Stages stages{openTimeline({sourcePath("samples/detector.onnx")}, {})};
    std::vector<std::string> shown;
    for (const Node* node : stages.module("select-kernels").allNodes()) {
      if (node->isOp() && node->op != "view")
        shown.push_back(node->attributes.text("computes", "reorder"));
    }
    const ModulePtr graph = stages.at("fuse")->module;
    const RunProfile ran = profileRuns(*makeEngine(engineNamed("compiled"), graph),
                                       completeInputs(*graph, {}, 0).tensors, 1, Progress::none());
    QCOMPARE(join(shown, " "), join(ran.kernels, " ", std::mem_fn(&KernelProfile::ops)));
  }

  void theMemoryPlanIsExplicit() {
    // Three buffers of 1 KiB in a chain: the third takes the place of the first.
    const Stages stages{modelOfText(
        "(float[16,16] x) => (y) { a = MatMul(x, x) b = MatMul(a, x) y = MatMul(b, x) }")};
    for (const char* stage : {"plan-memory", "lower-loops"}) {
      const MemoryReport report = analyzeMemory(stages.module(stage));
      QVERIFY(report.explicitAllocation);
      QCOMPARE(report.totalBytes, 3072);
      QCOMPARE(report.peakLiveBytes, 2048);
      QCOMPARE(report.plannedBytes, 2048);
      QCOMPARE(report.buffers[2].offset, report.buffers[0].offset);
      QCOMPARE(stages.follow(report.buffers[1].node, stage, "import"), stages.op("import", "b"));
    }
  }

  void loopsReadAsLoops() {
    const Stages stages{modelOfText("(float[5,32] x, float[32] b) => (y) { y = Sub(x, b) }")};
    const QString text = stages.text("lower-loops").simplified();
    QVERIFY2(text.contains("for i in 0..5 { for j in 0..32 vectorised { t0 = %x[32*i + j] "
                           "t1 = %b[j] t2 = t0 - t1 %y[32*i + j] = t2 } }"),
             qPrintable(text));
  }

  void aNodeLeadsToItsCodeAndBack() {
    const Stages stages{modelOfText(kBlock)};
    const NodeId division = stages.op("import", "y");
    const Timeline& timeline = *stages.timeline;
    for (size_t index = timeline.lastGraphStage() + 1; index < timeline.size(); ++index) {
      const StageHeader& header = timeline.headers()[index];
      QVERIFY2(!stages.at(header.name)->failed, stages.at(header.name)->error.c_str());
      QVERIFY(stages.module(header.name).info().diagnostics.empty());
      const NodeId there = stages.follow(division, "import", header.name);
      QVERIFY(timeline.listing(index, Progress::none())->definitionOf(there));
      // Back comes the kernel's first op.
      QCOMPARE(stages.follow(there, header.name, "import"), stages.op("import", "q"));
      QVERIFY(timeline.follow(there, index, index - 1, Progress::none()) != NodeId::None);
      const NodeId conv = stages.follow(stages.op("import", "a"), "import", header.name);
      QCOMPARE(stages.module(header.name).node(conv).op, "dnnl.convolution");
      if (header.level < Level::Llvm) continue;
      const Node& function = functionAround(stages.module(header.name), there);
      QVERIFY2(function.name.starts_with("mul_sum_div_"), function.name.c_str());
      QVERIFY(hasBackEdge(function.regions[0]));
    }
  }

  void eachLlvmPassShowsWhatItChanged() {
    const Stages stages{modelOfText(kBlock)};
    const size_t index = stages.timeline->findStage("mem2reg");
    const StageDiff diff = stages.timeline->diff(index - 1, index, Progress::none());
    QVERIFY(stages.at("mem2reg")->changed);
    QVERIFY(std::ranges::any_of(diff.removed, [&](NodeId id) {
      return stages.module("emit-llvm").node(id).op == "alloca";
    }));
    QVERIFY(!stages.text("mem2reg").contains("alloca"));
  }

  void loweringAsksForPins() {
    const Stages open{modelOfText("(float[n,8] x) => (y) { y = Exp(x) }")};
    QVERIFY(!open.at("fuse")->failed);
    for (const char* name : {"select-kernels", "assembly"}) {
      QVERIFY(open.at(name)->needsPins);
      QVERIFY(QString(open.at(name)->error.c_str()).contains("'x' is f32[n,8]"));
    }
    const Stages pinned{open.timeline->withOptions({.pins = {.dims = {{"n", 3}}}})};
    QVERIFY(!pinned.at("assembly")->failed);
    QVERIFY(pinned.text("lower-loops").contains("in 0..24"));
  }

  void theArenaOfResNetIsNearItsLivePeak() {
    const QString path = qEnvironmentVariable("IRSCOPE_CACHE") + "/models/resnet50.onnx";
    if (!QFile::exists(path)) QSKIP("tests/bench/models.py makes this model");
    const MemoryReport report =
        analyzeMemory(Stages{openTimeline({path.toStdString()}, {})}.module("plan-memory"));
    // The first residual alone is 256 channels of 56 by 56.
    QCOMPARE_GT(report.peakLiveBytes, 256 * 56 * 56 * 4);
    QCOMPARE_LE(report.plannedBytes, report.peakLiveBytes * 11 / 10);
  }

  void whatDependsOnDataIsLeftToTheRun() {
    const Stages stages{modelOfText(
        "(float[8] x) => (y) { r = Relu(x) n = NonZero(r) c = Cast<to=1>(n) y = Exp(c) }")};
    const Module& module = stages.module("plan-memory");
    const auto kernelOf = [&](const char* name) {
      return module.node(stages.follow(stages.op("import", name), "import", "plan-memory")).op;
    };
    QCOMPARE(kernelOf("r"), "loop");
    QCOMPARE(kernelOf("n"), "unplanned");
    QCOMPARE(kernelOf("y"), "unplanned");
    QCOMPARE(analyzeMemory(module).unsized.size(), 2U);
    QVERIFY(!stages.at("assembly")->failed);
  }
};

QTEST_GUILESS_MAIN(LoweringTest)
#include "lowering_test.moc"
