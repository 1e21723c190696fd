#include "core/runtime/comparison.h"

#include <algorithm>

#include "core/compiler/support/error.h"
#include "core/runtime/difference.h"
#include "core/runtime/paired_runs.h"

namespace irscope {
namespace {

std::vector<std::string> fusedAwayIn(const TensorStream& side) {
  std::vector<std::string> names;
  for (const Step& step : side.schedule().steps) {
    for (const Node* op : step.ops) {
      for (const Value value : valuesDefinedBy(*op)) {
        if (!side.has(side.module().name(value))) names.push_back(side.module().name(value));
      }
    }
  }
  return names;
}

std::vector<std::string> unpairedIn(const PairedRuns& runs, const Comparison& comparison) {
  std::set<std::string> accounted(comparison.fusedAway.begin(), comparison.fusedAway.end());
  for (const TensorComparison& tensor : comparison.tensors) {
    accounted.insert({tensor.name, runs.partnerOf(tensor.name)});
  }
  std::vector<std::string> names;
  for (const TensorStream* side : {&runs.a(), &runs.b()}) {
    for (const std::string& name : side->names()) {
      if (!runs.inputs().tensors.contains(name) && accounted.insert(name).second)
        names.push_back(name);
    }
  }
  return names;
}

void noteDelegation(const PairedRuns& runs, Comparison& comparison) {
  std::set<NodeId> nodes;
  for (const Node* node : runs.a().engine()->delegated()) nodes.insert(node->id);
  for (TensorComparison& tensor : comparison.tensors) {
    if (tensor.note.empty() && nodes.contains(tensor.node))
      tensor.note = "delegated to ONNX Runtime";
  }
  std::set<std::string> types;
  for (const Engine* engine : {runs.a().engine(), runs.b().engine()}) {
    if (engine == nullptr) continue;
    for (const std::string& type : delegatedOpTypes(*engine)) types.insert(type);
  }
  comparison.delegated.assign(types.begin(), types.end());
}

/// Gives the verdicts, in order of execution.
class Judge {
 public:
  Judge(const ComparisonRequest& request, const PairedRuns& runs)
      : request_(request), runs_(runs) {}

  TensorComparison compare(const std::string& name, const TensorPair& pair) {
    TensorComparison result = compareTensors(pair.a, pair.b, toleranceOf(name, pair));
    const Node& producer = runs_.a().producerOf(name);
    result.name = name;
    result.node = producer.id;
    result.nodeName = producer.name;
    result.op = producer.op;
    scales_[name] = result.referenceRms;
    return result;
  }

 private:
  Tolerance toleranceOf(const std::string& name, const TensorPair& pair) {
    if (request_.tolerance) return relativeTolerance(*request_.tolerance);
    const Accuracy a = runs_.a().accuracy(name);
    const Accuracy b = runs_.b().accuracy(runs_.partnerOf(name));
    Tolerance tolerance = toleranceFor(std::max(
        {a.precision, b.precision, precisionOf(pair.a.dtype()), precisionOf(pair.b.dtype())}));
    const bool isForeign = request_.expected || request_.a.engine == EngineKind::Ort ||
                           request_.b.engine == EngineKind::Ort;
    if (a.isProbability && isForeign) tolerance.absolute = kProbabilityError;
    if (const Node& producer = runs_.a().producerOf(name); mayCancel(producer)) {
      const double scale = scales_[runs_.a().module().name(producer.operand(0))];
      tolerance.absolute = tolerance.noise / 10 * scale;
    }
    return tolerance;
  }

  const ComparisonRequest& request_;
  const PairedRuns& runs_;
  /// The RMS of each tensor so far.
  std::unordered_map<std::string, double> scales_;
};

}  // namespace

Comparison compareRuns(const ComparisonRequest& request, const Progress& progress) {
  PairedRuns runs(request, progress);
  std::vector<std::string> shared = runs.a().names();
  std::erase_if(shared, [&](const std::string& name) { return !runs.isPaired(name); });
  runs.start(shared);

  Comparison comparison{.fusedAway = fusedAwayIn(runs.a()),
                        .assumedDims = runs.inputs().assumedDims};
  Judge judge(request, runs);
  for (const std::string& name : shared) {
    const TensorPair pair = runs.take(name);
    if (!pair.a || !pair.b) continue;
    comparison.tensors.push_back(judge.compare(name, pair));
    if (!comparison.tensors.back().ok && !comparison.firstDivergence) {
      comparison.firstDivergence = comparison.tensors.size() - 1;
    }
  }
  if (comparison.tensors.empty()) {
    fail("the model and the reference have no tensor of the same name; the model's outputs are ",
         join(runs.a().schedule().outputs, ", ",
              [](const NamedValue& output) { return cat('\'', output.name, '\''); }));
  }
  comparison.unpaired = unpairedIn(runs, comparison);
  noteDelegation(runs, comparison);
  return comparison;
}

TensorPair captureTensor(const ComparisonRequest& request, const std::string& name,
                         const Progress& progress) {
  PairedRuns runs(request, progress);
  if (!runs.isPaired(name)) fail("the two runs do not both have a tensor '", name, '\'');
  runs.start({name});
  TensorPair pair = runs.take(name);
  if (!pair.a || !pair.b) fail('\'', name, "' is not a tensor of numbers");
  return pair;
}

}  // namespace irscope
