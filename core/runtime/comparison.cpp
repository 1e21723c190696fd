#include "core/runtime/comparison.h"

#include <algorithm>

#include "core/compiler/codegen/schedule.h"
#include "core/compiler/support/error.h"
#include "core/runtime/difference.h"
#include "core/runtime/inputs.h"

namespace irscope {
namespace {

ModulePtr moduleOf(const RunSpec& run, const Progress& progress) {
  const StagePtr stage = run.timeline->stage(run.stage, progress);
  if (stage->failed && run.timeline->isModel()) {
    fail("the stage '", run.timeline->headers()[run.stage].name, "' cannot be run: ", stage->error);
  }
  return stage->module;
}

/// One of the two runs. It advances only as far as the tensor that is asked for, and holds those
/// that it met on the way, so that few are in memory at once.
class Side {
 public:
  Side(const RunSpec& run, int threads, const Progress& progress)
      : module_(moduleOf(run, progress)),
        schedule_(scheduleOf(*module_, run.engine == EngineKind::Compiled ? FusedGroups::Keep
                                                                          : FusedGroups::Expand)),
        engine_(makeEngine(run, {.threads = threads}, progress)),
        accuracies_(accuraciesOf(module_)) {
    for (const Step& step : schedule_.steps) {
      for (const Value result : step.results)
        offer(module_->name(result), &module_->producer(result));
    }
    for (const NamedValue& output : schedule_.outputs)
      offer(output.name, &module_->producer(output.value));
  }

  explicit Side(NamedTensors saved) : arrived_(std::move(saved)) {
    for (const auto& [name, tensor] : arrived_) offer(name, nullptr);
  }

  const Module& module() const { return *module_; }
  const Schedule& schedule() const { return schedule_; }
  /// Null for saved tensors.
  const Engine* engine() const { return engine_.get(); }
  /// The tensors that can be looked at, in order.
  const std::vector<std::string>& names() const { return names_; }
  bool has(const std::string& name) const { return producers_.contains(name); }
  const Node& producerOf(const std::string& name) const { return *producers_.at(name); }

  Accuracy accuracy(const std::string& name) const {
    const auto found = accuracies_.find(name);
    return found == accuracies_.end() ? Accuracy{} : found->second;
  }

  void start(const NamedTensors& inputs, std::set<std::string> wanted) {
    if (!engine_) return;
    running_ = true;
    awaited_ = wanted;
    engine_->start(inputs, {std::move(wanted), [this](const auto& name, const auto& tensor) {
                              receive(name, tensor);
                            }});
  }

  /// Empty if the run ends without it, as for a sequence.
  Tensor take(const std::string& name, const Progress& progress) {
    while (running_ && !arrived_.contains(name)) {
      running_ = engine_->advance(progress);
      if (running_ || awaited_.empty()) continue;
      for (const NamedTensor& output : engine_->outputs()) receive(output.name, output.tensor);
    }
    auto entry = arrived_.extract(name);
    return entry ? std::move(entry.mapped()) : Tensor();
  }

 private:
  void offer(const std::string& name, const Node* producer) {
    if (producers_.emplace(name, producer).second) names_.push_back(name);
  }

  void receive(const std::string& name, const Tensor& tensor) {
    if (awaited_.erase(name) > 0) arrived_[name] = tensor;
  }

  ModulePtr module_;
  Schedule schedule_;
  std::unique_ptr<Engine> engine_;
  std::unordered_map<std::string, Accuracy> accuracies_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, const Node*> producers_;
  std::set<std::string> awaited_;
  NamedTensors arrived_;
  bool running_ = false;
};

/// Both runs, with their tensors paired.
class PairedRuns {
 public:
  PairedRuns(const ComparisonRequest& request, const Progress& progress)
      : progress_(progress),
        a(request.a, request.threads, progress),
        b(request.expected ? Side(*request.expected) : Side(request.b, request.threads, progress)),
        inputs(completeInputs(a.module(), request.inputs, request.seed)) {
    for (const std::string& name : a.names()) {
      if (b.has(name)) partners[name] = name;
    }
    pairRenamedOutputs();
  }

  void start(const std::vector<std::string>& namesInA) {
    std::set<std::string> namesInB;
    for (const std::string& name : namesInA) namesInB.insert(partners.at(name));
    a.start(inputs.tensors, {namesInA.begin(), namesInA.end()});
    if (b.engine() != nullptr) b.start(inputsOfB(), std::move(namesInB));
  }

  TensorPair take(const std::string& name) {
    // Progress follows run A; B's own would make it jump back and forth.
    const Progress quiet([&](double, std::string_view) { progress_.throwIfCancelled(); });
    try {
      return {a.take(name, progress_), b.take(partners.at(name), quiet)};
    } catch (const Error& error) {
      failWithAssumptions(error, inputs);
    }
  }

 private:
  /// Converters often rename a model's outputs, but keep their order.
  void pairRenamedOutputs() {
    const std::vector<NamedValue>& ours = a.schedule().outputs;
    const std::vector<NamedValue>& theirs = b.schedule().outputs;
    for (size_t i = 0; ours.size() == theirs.size() && i < ours.size(); ++i) {
      if (!b.has(ours[i].name) && !a.has(theirs[i].name)) partners[ours[i].name] = theirs[i].name;
    }
  }

  /// A's inputs, under B's names and in its float types.
  NamedTensors inputsOfB() const {
    const std::vector<NamedValue>& ours = a.schedule().inputs;
    const std::vector<NamedValue>& theirs = b.schedule().inputs;
    NamedTensors tensors;
    for (size_t i = 0; i < theirs.size(); ++i) {
      const bool isShared = inputs.tensors.contains(theirs[i].name);
      if (!isShared && ours.size() != theirs.size()) {
        fail("only the reference model has an input '", theirs[i].name, '\'');
      }
      const Tensor& tensor = inputs.tensors.at(isShared ? theirs[i].name : ours[i].name);
      const DType dtype = b.module().type(theirs[i].value).dtype;
      tensors[theirs[i].name] =
          isFloat(dtype) && isFloat(tensor.dtype()) ? tensor.castTo(dtype) : tensor;
    }
    try {
      return completeInputs(b.module(), std::move(tensors), 0).tensors;
    } catch (const Error& error) {
      fail("in the reference model, ", error.what());
    }
  }

  const Progress& progress_;

 public:
  Side a;
  Side b;
  ModelInputs inputs;
  /// From a name in A to the name in B.
  std::map<std::string, std::string> partners;
};

std::vector<std::string> fusedAwayIn(const Side& side) {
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
    accounted.insert({tensor.name, runs.partners.at(tensor.name)});
  }
  std::vector<std::string> names;
  for (const Side* side : {&runs.a, &runs.b}) {
    for (const std::string& name : side->names()) {
      if (!runs.inputs.tensors.contains(name) && accounted.insert(name).second)
        names.push_back(name);
    }
  }
  return names;
}

void noteDelegation(const PairedRuns& runs, Comparison& comparison) {
  std::set<NodeId> nodes;
  for (const Node* node : runs.a.engine()->delegated()) nodes.insert(node->id);
  for (TensorComparison& tensor : comparison.tensors) {
    if (tensor.note.empty() && nodes.contains(tensor.node))
      tensor.note = "delegated to ONNX Runtime";
  }
  std::set<std::string> types;
  for (const Engine* engine : {runs.a.engine(), runs.b.engine()}) {
    if (engine == nullptr) continue;
    for (const std::string& type : delegatedOpTypes(*engine)) types.insert(type);
  }
  comparison.delegated.assign(types.begin(), types.end());
}

Tolerance toleranceOf(const ComparisonRequest& request, Accuracy a, Accuracy b, const TensorPair& pair) {
  if (request.tolerance) return relativeTolerance(*request.tolerance);
  Tolerance tolerance = toleranceFor(
      std::max({a.precision, b.precision, precisionOf(pair.a.dtype()), precisionOf(pair.b.dtype())}));
  const bool isForeign =
      request.expected || request.a.engine == EngineKind::Ort || request.b.engine == EngineKind::Ort;
  if (a.isProbability && isForeign) tolerance.absolute = kProbabilityError;
  return tolerance;
}

TensorComparison compareOne(const ComparisonRequest& request, const PairedRuns& runs,
                            const std::string& name, const TensorPair& pair) {
  const Tolerance tolerance =
      toleranceOf(request, runs.a.accuracy(name), runs.b.accuracy(runs.partners.at(name)), pair);
  TensorComparison result = compareTensors(pair.a, pair.b, tolerance);
  const Node& producer = runs.a.producerOf(name);
  result.name = name;
  result.node = producer.id;
  result.nodeName = producer.name;
  result.op = producer.op;
  return result;
}

}  // namespace

std::unique_ptr<Engine> makeEngine(const RunSpec& run, EngineOptions options,
                                   const Progress& progress) {
  const Timeline& timeline = *run.timeline;
  if (run.stage == 0 && timeline.options().pins.empty() && timeline.paths().size() == 1) {
    options.originalFile = timeline.paths().front();
  }
  return makeEngine(run.engine, moduleOf(run, progress), std::move(options));
}

Comparison compareRuns(const ComparisonRequest& request, const Progress& progress) {
  PairedRuns runs(request, progress);
  std::vector<std::string> shared = runs.a.names();
  std::erase_if(shared, [&](const std::string& name) { return !runs.partners.contains(name); });
  runs.start(shared);

  Comparison comparison{.fusedAway = fusedAwayIn(runs.a), .assumedDims = runs.inputs.assumedDims};
  for (const std::string& name : shared) {
    const TensorPair pair = runs.take(name);
    if (!pair.a || !pair.b) continue;
    comparison.tensors.push_back(compareOne(request, runs, name, pair));
    if (!comparison.tensors.back().ok && !comparison.firstDivergence) {
      comparison.firstDivergence = comparison.tensors.size() - 1;
    }
  }
  if (comparison.tensors.empty()) {
    fail("the model and the reference have no tensor of the same name; the model's outputs are ",
         join(runs.a.schedule().outputs, ", ",
              [](const NamedValue& output) { return cat('\'', output.name, '\''); }));
  }
  comparison.unpaired = unpairedIn(runs, comparison);
  noteDelegation(runs, comparison);
  return comparison;
}

TensorPair captureTensor(const ComparisonRequest& request, const std::string& name,
                         const Progress& progress) {
  PairedRuns runs(request, progress);
  if (!runs.partners.contains(name)) fail("the two runs do not both have a tensor '", name, '\'');
  runs.start({name});
  TensorPair pair = runs.take(name);
  if (!pair.a || !pair.b) fail('\'', name, "' is not a tensor of numbers");
  return pair;
}

}  // namespace irscope
