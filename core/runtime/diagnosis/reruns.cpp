#include "core/runtime/diagnosis/reruns.h"

#include "core/support/error.h"

namespace irscope {

Reruns::Reruns(const PairedRuns& runs)
    : runs_(runs), slicer_(runs.a().module(), runs.a().schedule()) {
  for (size_t index = 0; index < runs.pairs().size(); ++index) {
    const Value value = runs.a().valueOf(runs.pairs()[index].a.tensor);
    if (runs.a().module().producer(value).isOp()) pairOf_.emplace(value, index);
  }
}

Slice Reruns::sliceFor(size_t pair, size_t depth) const {
  const Value output = runs_.a().valueOf(runs_.pairs()[pair].a.tensor);
  std::unordered_set<Value> inside;
  const auto isGiven = [&](Value value) {
    return pairOf_.contains(value) && !inside.contains(value);
  };
  Slice slice = slicer_.upstreamOf(output, isGiven);
  for (; depth > 1 && !pairsFeeding(slice).empty(); --depth) {
    inside.insert(slice.inputs.begin(), slice.inputs.end());
    slice = slicer_.upstreamOf(output, isGiven);
  }
  return slice;
}

std::vector<size_t> Reruns::pairsFeeding(const Slice& slice) const {
  std::vector<size_t> pairs;
  for (const Value input : slice.inputs) {
    if (const auto pair = pairOf_.find(input); pair != pairOf_.end()) pairs.push_back(pair->second);
  }
  return pairs;
}

void Reruns::remember(size_t pair, const Capture& capture) {
  if (capture.isUsable() && capture.fault.empty()) {
    held_[pair] = {capture.tensors.b, capture.dtype, capture.formOfA};
  } else {
    held_.erase(pair);
  }
}

NamedTensors Reruns::inputsOf(const Slice& slice) const {
  NamedTensors tensors;
  for (const Value input : slice.inputs) {
    const std::string& name = runs_.a().module().name(input);
    const auto pair = pairOf_.find(input);
    if (pair == pairOf_.end()) {
      tensors[name] = runs_.inputs().tensors.at(name);
      continue;
    }
    const auto held = held_.find(pair->second);
    if (held == held_.end())
      fail("the reference has no value that could stand in for '", name, '\'');
    tensors[name] = encode(held->second.reference, held->second.form, held->second.dtype);
  }
  return tensors;
}

Tensor Reruns::run(size_t pair, const Slice& slice) const {
  const NamedTensors inputs = inputsOf(slice);
  const auto engine = makeEngine(runs_.request().a.engine, slicer_.extract(slice, inputs),
                                 {.threads = runs_.request().threads});
  engine->run(inputs, runs_.progress());
  const std::vector<NamedTensor> outputs = engine->outputs();
  if (outputs.size() != 1) fail("the result is not one tensor");
  return decode(outputs[0].tensor, runs_.pairs()[pair].a.form);
}

}  // namespace irscope
