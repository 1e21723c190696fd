#include <QTest>

#include <csignal>
#include <thread>

#include "core/compiler/sources/onnx/export.h"
#include "core/runtime/ort/worker.h"
#include "core/support/text.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

ModulePtr imported(const std::string& graph, int opset = 21) {
  return modelOfText(graph, opset)->stage(0, Progress::none())->module;
}

/// `x` is [1, 2, 3, 4] in whatever shape the graph says. Gives the outputs' elements in a row.
std::vector<double> outputsOf(const ModulePtr& module, const EngineKind* kind) {
  const Shape shape = *module->type({module->entry()->body().arguments[0], 0}).staticShape();
  const auto engine = makeEngine(kind, module, {.threads = 1});
  engine->run({{"x", Tensor::fromInts(DType::F32, shape, Shape{1, 2, 3, 4})}}, Progress::none());
  std::vector<double> values;
  for (const NamedTensor& output : engine->outputs()) {
    for (const double value : output.tensor.toDoubles()) values.push_back(value);
  }
  return values;
}

constexpr const char* kEndlessLoop = R"((float[4] x) => (float[4] y) {
  go = Constant<value=bool{1}>()
  y = Loop<body=g(int64 i, bool c, float[4] v) => (bool d, float[4] w) { d = Identity(c) w = Neg(v) }>("", go, x) })";

}  // namespace

class OrtTest : public QObject {
  Q_OBJECT

 private slots:
  void exportKeepsTheMeaning_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<int>("opset");
    QTest::addColumn<std::vector<double>>("expected");
    using V = std::vector<double>;
    QTest::newRow("a branch that captures") << R"((float[4] x) => (float[4] y) {
      n = Neg(x) c = Constant<value=bool{0}>()
      y = If<then_branch=a() => (float[4] t) { t = Abs(x) },
             else_branch=b() => (float[4] t) { k = Constant<value_float=2.0>() t = Mul(n, k) }>(c) })"
                                            << 21 << V{-2, -4, -6, -8};
    QTest::newRow("a loop") << R"((float[4] x) => (float[4] y) {
      n = Constant<value=int64{2}>()
      y = Loop<body=g(int64 i, bool c, float[4] v) => (bool c, float[4] w) { w = Add(v, x) }>(n, "", x) })"
                            << 21 << V{3, 6, 9, 12};
    QTest::newRow("a scan") << R"((float[4,1] x) => (float[1] s, float[4,1] y) {
      z = Constant<value_floats=[0.0]>()
      s, y = Scan<num_scan_inputs=1, body=g(float[1] a, float[1] e) => (float[1] b, float[1] o) {
        b = Add(a, e) o = Identity(b) }>(z, x) })"
                            << 21 << V{10, 1, 3, 6, 10};
    QTest::newRow("sequences") << R"((float[4] x) => (float[8] y) {
      e = SequenceEmpty() a = SequenceInsert(e, x) n = Neg(x) b = SequenceInsert(a, n)
      y = ConcatFromSequence<axis=0>(b) })"
                               << 21 << V{1, 2, 3, 4, -1, -2, -3, -4};
    QTest::newRow("calls with attributes") << R"((float[4] x) => (float[4] y) {
        h = local.scale<by=2.0>(x) y = local.scale<by=5.0>(h) }
      <domain: "local", opset_import: ["": 21]>
      scale<by>(a) => (b) { k = Constant<value_float: float = @by>() b = Mul(a, k) })"
                                           << 21 << V{10, 20, 30, 40};
    QTest::newRow("an old Hardmax flattens")
        << "(float[1,2,2] x) => (float[1,2,2] y) { y = Hardmax<axis=1>(x) }" << 11 << V{0, 0, 0, 1};
    QTest::newRow("an input as an output")
        << "(float[4] x) => (float[4] x, float[4] y) { y = Neg(x) }" << 21
        << V{1, 2, 3, 4, -1, -2, -3, -4};
  }

  void exportKeepsTheMeaning() {
    QFETCH(QString, graph);
    QFETCH(int, opset);
    QFETCH(std::vector<double>, expected);
    const ModulePtr module = imported(graph.toStdString(), opset);
    for (const EngineKind* kind :
         {engineNamed("ort"), engineNamed("compiled"), engineNamed("reference")}) {
      QCOMPARE(outputsOf(module, kind), expected);
    }
  }

  void anOpWithoutAKernelIsDelegatedAndReported() {
    const TimelinePtr timeline = modelOfText(
        "(float[3,3] x) => (y) { r = Tanh(x) i = com.microsoft.Inverse(r) y = Abs(i) }");
    const Comparison comparison = compareRuns(againstOrt(timeline, "fuse"));
    QCOMPARE(firstMismatch(comparison), "");
    QCOMPARE(comparison.delegated, std::vector<std::string>{"Inverse"});
    QCOMPARE(comparison.tensors.at(0).note, "");
    QCOMPARE(comparison.tensors.at(1).note,
             "delegated to ONNX Runtime, so not independently checked");
  }

  void anOpThatNobodyKnowsIsRefusedByName() {
    const ModulePtr module = imported("(float[4] x) => (y) { [odd] y = local.Mystery(x) }");
    const QString error = errorOf([&] { outputsOf(module, engineNamed("compiled")); });
    QVERIFY2(error.contains("Mystery 'odd'"), qPrintable(error));
  }

  void aKilledWorkerBecomesAnError_data() {
    QTest::addColumn<bool>("duringTheRun");
    QTest::newRow("while idle") << false;
    QTest::newRow("during a run") << true;
  }

  void aKilledWorkerBecomesAnError() {
    QFETCH(bool, duringTheRun);
    OrtWorker worker({.threads = 1});
    const OrtWorker::Session session =
        worker.load({.bytes = exportOnnx(imported(kEndlessLoop))}, Progress::none());
    std::jthread killer([process = worker.processId(), duringTheRun] {
      if (duringTheRun) QTest::qSleep(50);
      ::kill(process, SIGKILL);
    });
    if (!duringTheRun) killer.join();
    const std::vector<OrtWorker::NamedDatum> inputs{{"x", {Tensor(DType::F32, {4})}}};
    QCOMPARE(errorOf([&] { worker.run(session, inputs, Progress::none()); }),
             "ONNX Runtime crashed (Killed)");
    QVERIFY(!worker.isAlive());
  }

  void cancellingEndsAnEndlessRun() {
    for (const EngineKind* kind : {engineNamed("ort"), engineNamed("compiled")}) {
      const auto engine = makeEngine(kind, imported(kEndlessLoop), {.threads = 1});
      Progress progress;
      const std::jthread canceller([&] {
        QTest::qSleep(200);
        progress.cancel();
      });
      QVERIFY_THROWS_EXCEPTION(Cancelled, engine->run({{"x", Tensor(DType::F32, {4})}}, progress));
    }
  }
};

QTEST_GUILESS_MAIN(OrtTest)
#include "ort_test.moc"
