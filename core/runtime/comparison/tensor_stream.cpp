#include "core/runtime/comparison/tensor_stream.h"

#include "core/compiler/analysis/inference.h"
#include "core/runtime/comparison/draws.h"
#include "core/support/error.h"

namespace irscope {

TensorStream::TensorStream(const RunSpec& run, int threads, const Progress& progress)
    : run_(run),
      threads_(threads),
      module_(moduleOf(run, progress)),
      typed_(withTypes(module_)),
      schedule_(
          scheduleOf(*module_, run.engine->compiles ? FusedGroups::Keep : FusedGroups::Expand)),
      engine_(makeEngine(run, {.threads = threads}, progress)),
      precisions_(precisionsOf(*typed_)) {
  for (const Step& step : schedule_.steps) {
    for (const Value result : step.results)
      if (engine_->shows(module_->name(result))) offer(module_->name(result), result);
  }
  for (const NamedValue& output : schedule_.outputs) offer(output.name, output.value);
}

void TensorStream::offer(const std::string& name, Value value) {
  if (values_.emplace(name, value).second) names_.push_back(name);
}

Precision TensorStream::precision(const std::string& name) const {
  const auto found = precisions_.find(name);
  return found == precisions_.end() ? Precision::Exact : found->second;
}

void TensorStream::start(const NamedTensors& inputs, std::set<std::string> wanted) {
  // Only a new engine draws the same numbers again.
  if (std::exchange(hasRun_, true) && hasDraws(*module_))
    engine_ = makeEngine(run_, {.threads = threads_});
  running_ = true;
  awaited_ = wanted;
  arrived_.clear();
  engine_->start(inputs, {std::move(wanted), std::bind_front(&TensorStream::receive, this)});
}

void TensorStream::receive(const std::string& name, const Tensor& tensor) {
  if (awaited_.erase(name) > 0) arrived_[name] = tensor;
}

void TensorStream::advance(const Progress& progress) {
  running_ = engine_->advance(progress);
  if (running_ || awaited_.empty()) return;
  // An output that is a constant, or another tensor under a second name, has no kernel.
  const std::vector<NamedTensor> outputs = engine_->outputs();
  for (const NamedTensor& output : outputs) receive(output.name, output.tensor);
  for (const NamedValue& output : schedule_.outputs) {
    if (!awaited_.contains(output.name)) continue;
    std::vector<Tensor> members;
    for (const auto& [name, tensor] : outputs) {
      if (name.starts_with(output.name + '[')) members.push_back(tensor);
    }
    receive(output.name, flattened(members));
  }
}

void TensorStream::finish(const Progress& progress) {
  awaited_.clear();
  while (running_) advance(progress);
}

Tensor TensorStream::take(const std::string& name, const Progress& progress) {
  while (running_ && !arrived_.contains(name)) advance(progress);
  auto entry = arrived_.extract(name);
  return entry ? std::move(entry.mapped()) : Tensor();
}

}  // namespace irscope
