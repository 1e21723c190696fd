#include "core/runtime/paired_runs.h"

#include "core/compiler/support/error.h"

namespace irscope {
namespace {

ModulePtr moduleOf(const RunSpec& run, const Progress& progress) {
  const StagePtr stage = run.timeline->stage(run.stage, progress);
  if (stage->failed && run.timeline->isModel()) {
    fail("the stage '", run.timeline->headers()[run.stage].name, "' cannot be run: ", stage->error);
  }
  return stage->module;
}

FusedGroups groupsUnder(EngineKind engine) {
  return engine == EngineKind::Compiled ? FusedGroups::Keep : FusedGroups::Expand;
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

TensorStream::TensorStream(const RunSpec& run, int threads, const Progress& progress)
    : module_(moduleOf(run, progress)),
      schedule_(scheduleOf(*module_, groupsUnder(run.engine))),
      engine_(makeEngine(run, {.threads = threads}, progress)),
      accuracies_(accuraciesOf(module_)) {
  for (const Step& step : schedule_.steps) {
    for (const Value result : step.results)
      offer(module_->name(result), &module_->producer(result));
  }
  for (const NamedValue& output : schedule_.outputs)
    offer(output.name, &module_->producer(output.value));
}

TensorStream::TensorStream(NamedTensors saved) : arrived_(std::move(saved)) {
  for (const auto& [name, tensor] : arrived_) offer(name, nullptr);
}

void TensorStream::offer(const std::string& name, const Node* producer) {
  if (producers_.emplace(name, producer).second) names_.push_back(name);
}

Accuracy TensorStream::accuracy(const std::string& name) const {
  const auto found = accuracies_.find(name);
  return found == accuracies_.end() ? Accuracy{} : found->second;
}

void TensorStream::start(const NamedTensors& inputs, std::set<std::string> wanted) {
  running_ = true;
  awaited_ = wanted;
  engine_->start(inputs, {std::move(wanted), std::bind_front(&TensorStream::receive, this)});
}

void TensorStream::receive(const std::string& name, const Tensor& tensor) {
  if (awaited_.erase(name) > 0) arrived_[name] = tensor;
}

Tensor TensorStream::take(const std::string& name, const Progress& progress) {
  while (running_ && !arrived_.contains(name)) {
    running_ = engine_->advance(progress);
    if (running_) continue;
    // An output that is a constant, or another tensor under a second name, has no kernel.
    for (const NamedTensor& output : engine_->outputs()) receive(output.name, output.tensor);
  }
  auto entry = arrived_.extract(name);
  return entry ? std::move(entry.mapped()) : Tensor();
}

PairedRuns::PairedRuns(const ComparisonRequest& request, const Progress& progress)
    : progress_(progress),
      a_(request.a, request.threads, progress),
      b_(request.expected ? TensorStream(*request.expected)
                          : TensorStream(request.b, request.threads, progress)),
      inputs_(completeInputs(a_.module(), request.inputs, request.seed)) {
  for (const std::string& name : a_.names()) {
    if (b_.has(name)) partners_[name] = name;
  }
  pairRenamedOutputs();
}

/// Converters often rename a model's outputs, but keep their order.
void PairedRuns::pairRenamedOutputs() {
  const std::vector<NamedValue>& ours = a_.schedule().outputs;
  const std::vector<NamedValue>& theirs = b_.schedule().outputs;
  for (size_t i = 0; ours.size() == theirs.size() && i < ours.size(); ++i) {
    if (!b_.has(ours[i].name) && !a_.has(theirs[i].name)) partners_[ours[i].name] = theirs[i].name;
  }
}

/// A's inputs, under B's names and in its float types.
NamedTensors PairedRuns::inputsOfB() const try {
  const std::vector<NamedValue>& ours = a_.schedule().inputs;
  const std::vector<NamedValue>& theirs = b_.schedule().inputs;
  NamedTensors tensors;
  for (size_t i = 0; i < theirs.size(); ++i) {
    const bool isShared = inputs_.tensors.contains(theirs[i].name);
    if (!isShared && ours.size() != theirs.size()) {
      fail("there is an input '", theirs[i].name, "' that the other lacks");
    }
    const Tensor& tensor = inputs_.tensors.at(isShared ? theirs[i].name : ours[i].name);
    const DType dtype = b_.module().type(theirs[i].value).dtype;
    tensors[theirs[i].name] =
        isFloat(dtype) && isFloat(tensor.dtype()) ? tensor.castTo(dtype) : tensor;
  }
  return completeInputs(b_.module(), std::move(tensors), 0).tensors;
} catch (const Error& error) {
  fail("in the reference model, ", error.what());
}

void PairedRuns::start(const std::vector<std::string>& wanted) {
  a_.start(inputs_.tensors, {wanted.begin(), wanted.end()});
  if (b_.engine() == nullptr) return;
  std::set<std::string> wantedOfB;
  for (const std::string& name : wanted) wantedOfB.insert(partnerOf(name));
  b_.start(inputsOfB(), std::move(wantedOfB));
}

TensorPair PairedRuns::take(const std::string& name) try {
  return {a_.take(name, progress_), b_.take(partnerOf(name), progress_)};
} catch (const Error& error) {
  failWithAssumptions(error, inputs_);
}

}  // namespace irscope
