#include "core/runtime/comparison/tensor_stream.h"

#include "core/compiler/support/error.h"

namespace irscope {

TensorStream::TensorStream(const RunSpec& run, int threads, const Progress& progress)
    : module_(moduleOf(run, progress)),
      schedule_(scheduleOf(
          *module_, run.engine == EngineKind::Compiled ? FusedGroups::Keep : FusedGroups::Expand)),
      engine_(makeEngine(run, {.threads = threads}, progress)),
      accuracies_(accuraciesOf(module_)) {
  for (const Step& step : schedule_.steps) {
    for (const Value result : step.results) offer(module_->name(result), result);
  }
  for (const NamedValue& output : schedule_.outputs) offer(output.name, output.value);
}

void TensorStream::offer(const std::string& name, Value value) {
  if (values_.emplace(name, value).second) names_.push_back(name);
}

Accuracy TensorStream::accuracy(const std::string& name) const {
  const auto found = accuracies_.find(name);
  return found == accuracies_.end() ? Accuracy{} : found->second;
}

void TensorStream::start(const NamedTensors& inputs, std::set<std::string> wanted) {
  running_ = true;
  awaited_ = wanted;
  arrived_.clear();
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

}  // namespace irscope
