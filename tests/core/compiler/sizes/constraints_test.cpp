#include "core/compiler/sizes/constraints.h"

#include <QTest>

#include <algorithm>

#include "core/compiler/sizes/input_sizes.h"
#include "core/runtime/inputs/inputs.h"
#include "core/session/open.h"
#include "core/session/outputs.h"
#include "core/session/run.h"
#include "tests/core/compiler/sizes/sized_graph.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

ModulePtr importedText(const std::string& graph, int opset = 21) {
  return stageNamed(modelOfText(graph, opset), "import")->module;
}

QString conditionsOf(const Module& module) {
  return join(findConstraints(module).constraints, "; ",
              [&](const Constraint& constraint) {
                return cat(module.node(constraint.node).name, ": ",
                           constraint.condition.toString());
              })
      .c_str();
}

/// One session of ONNX Runtime, for many sizes.
class Runtime {
 public:
  explicit Runtime(const ModulePtr& module, const std::string& file = {})
      : engine_(makeEngine(engineNamed("ort"), module, {.threads = 1, .originalFile = {file}})) {}

  std::optional<std::vector<NamedTensor>> run(const NamedTensors& inputs) {
    if (!errorOf([&] { engine_->run(inputs, Progress::none()); }).isEmpty()) return std::nullopt;
    return engine_->outputs();
  }

 private:
  std::unique_ptr<Engine> engine_;
};

bool areAlike(const std::vector<NamedTensor>& a, const std::vector<NamedTensor>& b) {
  return std::ranges::equal(a, b, [](const NamedTensor& x, const NamedTensor& y) {
    return x.tensor.shape() == y.tensor.shape() && discrepancyOf(x.tensor, y.tensor).isSlight;
  });
}

std::vector<SymbolSizes> smallSizes() {
  std::vector<SymbolSizes> all;
  for (int64_t a = 0; a < 10; ++a)
    for (int64_t b = 0; b < 10; ++b)
      all.push_back({{"n", (a + 2 * b) % 7 == 3 ? 0 : 1 + (a + b) % 2}, {"a", a}, {"b", b}});
  return all;
}

bool hasEmpty(const std::vector<NamedTensor>& outputs, const NamedTensors& inputs) {
  return std::ranges::any_of(outputs,
                             [](const NamedTensor& output) { return output.tensor.size() == 0; }) ||
         std::ranges::any_of(inputs, [](const auto& input) { return input.second.size() == 0; });
}

int trialCount() { return std::max(qEnvironmentVariableIntValue("IRSCOPE_TRIALS"), 50); }

}  // namespace

class ConstraintsTest : public QObject {
  Q_OBJECT

 private slots:
  void eachKindIsStatedPlainly_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("expected");
    QTest::newRow("baked") << "(float[s,8] x) => (y) <int64[3] t = {10,2,4}> { y = Reshape(x, t) }"
                           << "y: s == 10";
    QTest::newRow("divisible")
        << "(float[s,8] x) => (y) <int64[2] t = {-1,48}> { y = Reshape(x, t) }" << "y: s % 6 == 0";
    QTest::newRow("minimum")
        << "(float[1,1,s] x) => (y) <float[1,1,3] w = {1,1,1}> { c = Conv(x, w) y = Conv(c, w) }"
        << "y: s >= 5";
    QTest::newRow("agreement") << "(float[2,a] x, float[b,2] z) => (y) { y = MatMul(x, z) }"
                               << "y: a == b";
    QTest::newRow("table")
        << "(float[s] x) => (y) <float[4] t = {1,2,3,4}, int64 zero = {0}, int64 one = {1}> { n = "
           "Size(x) r = Range(zero, n, one) y = Gather(t, r) }"
        << "y: s <= 4";
    QTest::newRow("table after a past")
        << "(float[p] past, float[s] x) => (y) <float[4] t = {1,2,3,4}, int64 one = {1}> { a = "
           "Size(past) b = Size(x) e = Add(a, b) r = Range(a, e, one) y = Gather(t, r) }"
        << "y: p + s <= 4 or s == 0";
    QTest::newRow("nothing") << "(float[n,s] x) => (y) { y = Relu(x) }" << "";
  }

  void eachKindIsStatedPlainly() {
    QFETCH(QString, graph);
    QFETCH(QString, expected);
    const ModulePtr module = importedText(graph.toStdString());
    QCOMPARE(conditionsOf(*module), expected);
    QVERIFY(findConstraints(*module).unchecked.empty());
  }

  void whatCannotBeWorkedOutIsSaid() {
    const ConstraintReport report =
        findConstraints(*importedText("(float[n] x) => (y) { y = local.Mystery(x) }"));
    QVERIFY(report.constraints.empty());
    QVERIFY(QString(report.unchecked.at(0).message.c_str()).contains("Mystery"));
  }

  void aReshapeThatSwallowsTheBatchIsAHazard() {
    const auto hazardsOf = [](const char* target) {
      return findConstraints(*importedText(cat("(float[batch,4,2] x) => (y) <int64[2] t = {",
                                               target, "}> { y = Reshape(x, t) }")))
          .hazards;
    };
    QVERIFY(QString(hazardsOf("1,-1").at(0).message.c_str()).contains("swallows the batch"));
    QVERIFY(hazardsOf("0,-1").empty());
    QVERIFY(hazardsOf("-1,2").empty());
  }

  void aReshapeThatFailsOnNothingFoundIsAHazard() {
    const ModulePtr module = importedText(
        "(float[3,4] x, bool[3] keep) => (y) <int64[2] t = {0,-1}> { c = Compress<axis=0>(x, keep) "
        "y = Reshape(c, t) }");
    QVERIFY(QString(findConstraints(*module).hazards.at(0).message.c_str())
                .contains("Compress 'c' finds nothing"));
    QVERIFY(!Runtime(module).run(
        {{"x", Tensor(DType::F32, {3, 4})}, {"keep", Tensor(DType::Bool, {3})}}));
  }

  void conditionsHoldJustWhereOnnxRuntimeRuns() {
    int runs = 0;
    int failures = 0;
    for (int seed = 0; seed < trialCount(); ++seed) {
      std::mt19937 random(seed);
      const SizedGraph graph = randomSizedGraph(random, 4);
      const ModulePtr module = importedText(graph.text);
      const ConstraintReport report = findConstraints(*module);
      if (!report.unchecked.empty()) QFAIL((graph.text + report.unchecked[0].message).c_str());
      Runtime runtime(module);
      for (const SymbolSizes& sizes : smallSizes()) {
        const NamedTensors inputs = inputsOfSizes(*module, sizes);
        const auto outputs = runtime.run(inputs);
        if (outputs && graph.isLaxWhenEmpty && hasEmpty(*outputs, inputs)) continue;
        ++(outputs ? runs : failures);
        if (outputs.has_value() != (report.brokenBy(sizes) == nullptr))
          QFAIL(qPrintable(cat("seed ", seed, outputs ? " runs at " : " fails at ",
                               describeDims(sizes), '\n', graph.text, '\n')
                               .c_str() +
                           conditionsOf(*module)));
      }
    }
    QVERIFY(runs > 500 && failures > 500);
  }

  void noPassChangesAResultAtAnySizeEmptyOnesIncluded() {
    int empties = 0;
    for (int seed = 1000; seed < 1000 + trialCount(); ++seed) {
      std::mt19937 random(seed);
      const std::string graph = randomSizedGraph(random, 4).text;
      const TimelinePtr timeline = modelOfText(graph);
      const ModulePtr before = stageNamed(timeline, "import")->module;
      const ModulePtr after = stageNamed(timeline)->module;
      const ConstraintReport report = findConstraints(*before);
      Runtime original(before);
      Runtime optimised(after);
      for (const SymbolSizes& sizes : smallSizes()) {
        const NamedTensors inputs = inputsOfSizes(*before, sizes);
        const auto expected = report.brokenBy(sizes) ? std::nullopt : original.run(inputs);
        if (!expected) continue;
        empties += hasEmpty(*expected, inputs) ? 1 : 0;
        const auto found = optimised.run(inputs);
        if (!found || !areAlike(*found, *expected))
          QFAIL(cat("seed ", seed, " at ", describeDims(sizes), '\n', graph).c_str());
      }
    }
    QVERIFY(empties > 100);
  }

  void awkwardCorpusModelsRunWithNoHelp() {
    REQUIRE_CORPUS();
    for (const char* name : {"silero_vad.onnx", "attention_loop_opset24.onnx", "gpt2_past.onnx",
                             "tiny_llama_fp16/model.onnx"}) {
      const RunReport report = runModel({openModel(corpusPath(cat("models/", name)), {})});
      QVERIFY2(report.outputs.at(0).tensor.size() > 0 && isAllFinite(report.outputs[0].tensor),
               name);
    }
  }

  void corpusConditionsHoldJustWhereOnnxRuntimeRuns_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<int>("largest");
    QTest::newRow("bert") << "bert_toy.onnx" << 600;
    QTest::newRow("gpt2") << "gpt2_past.onnx" << 12;
    QTest::newRow("llama") << "tiny_llama_fp16/model.onnx" << 5;
    QTest::newRow("kws") << "micro_kws_qdq.onnx" << 4;
    QTest::newRow("pitch") << "basic_pitch_nmp.onnx" << 2;
    QTest::newRow("silero") << "silero_vad.onnx" << 800;
    QTest::newRow("scan") << "scan_lstm_cntk.onnx" << 4;
    QTest::newRow("ppocr") << "ppocr_v3_det.onnx" << 100;
    QTest::newRow("yunet") << "yunet_n_dynamic.onnx" << 100;
  }

  void corpusConditionsHoldJustWhereOnnxRuntimeRuns() {
    REQUIRE_CORPUS();
    QFETCH(QString, name);
    QFETCH(int, largest);
    const std::string path = corpusPath("models/" + name.toStdString());
    const ModulePtr module = stageNamed(openModel(path, {}), "import")->module;
    const ConstraintReport report = findConstraints(*module);
    const std::set<std::string> batches = batchSymbols(*module);
    Runtime runtime(module, path);
    std::mt19937 random(1);
    for (int trial = 0; trial < 60; ++trial) {
      SymbolSizes sizes;
      for (const std::string& symbol : inputSymbols(*module))
        sizes[symbol] = static_cast<int64_t>(batches.contains(symbol) ? 1 + random() % 2
                                                                      : random() % (largest + 1));
      // Few random sizes would run, so every other trial goes to the nearest that should.
      if (trial % 2 == 0) sizes = nearestSizes(report, sizes);
      const bool runs = runtime.run(inputsOfSizes(*module, sizes)).has_value();
      const bool holds = report.brokenBy(sizes) == nullptr;
      QVERIFY2(runs == holds || (holds && !report.unchecked.empty()),
               qPrintable(describeDims(sizes).c_str() + (": " + conditionsOf(*module))));
    }
  }
};

QTEST_GUILESS_MAIN(ConstraintsTest)
#include "constraints_test.moc"
