#include "core/runtime/comparison/paired_runs.h"

#include <algorithm>

#include "core/compiler/support/error.h"

namespace irscope {

PairedRuns::PairedRuns(const ComparisonRequest& request, const Progress& progress)
    : request_(request), progress_(progress), a_(request.a, request.threads, progress) {
  if (request.expected) {
    pairs_ = pairTensors(a_, *request.expected);
    return;
  }
  b_.emplace(request.b, request.threads, progress);
  const auto imported = [&](const RunSpec& run) {
    return run.timeline->stage(0, progress)->module;
  };
  pairs_ = pairTensors(a_, *b_, imported(request.a) == imported(request.b));
}

std::optional<size_t> PairedRuns::findPair(const std::string& name) const {
  const auto found = std::ranges::find(pairs_, name, &Pair::name);
  return found == pairs_.end() ? std::nullopt : std::optional<size_t>(found - pairs_.begin());
}

/// A's inputs, under B's names and in its float types.
NamedTensors PairedRuns::inputsOfB() const {
  const Schedule& theirs = b_->schedule();
  NamedTensors tensors;
  for (size_t i = 0; i < theirs.inputs.size(); ++i) {
    const Tensor& tensor = inputs_.tensors.at(inputFor(a_.schedule(), theirs, i).name);
    const DType dtype = typeOfInput(b_->module().producer(theirs.inputs[i].value)).dtype;
    tensors[theirs.inputs[i].name] =
        isFloat(dtype) && isFloat(tensor.dtype()) ? tensor.castTo(dtype) : tensor;
  }
  try {
    return completeInputs(b_->module(), std::move(tensors), 0).tensors;
  } catch (const Error& error) {
    fail("in the reference model, ", error.what());
  }
}

void PairedRuns::start(Trial trial, const std::vector<size_t>& wanted) {
  inputs_ = completeInputs(a_.module(), request_.inputs, request_.seed, trial, request_.sizeGuess);
  std::set<std::string> ofA;
  std::set<std::string> ofB;
  for (const size_t index : wanted) {
    ofA.insert(pairs_[index].a.tensor);
    ofB.insert(pairs_[index].b.tensor);
  }
  a_.start(inputs_.tensors, std::move(ofA));
  if (b_) b_->start(inputsOfB(), std::move(ofB));
}

Capture PairedRuns::takeSaved(const Pair& pair, const Tensor& ours) {
  const DumpFormat& format = request_.dumpFormat;
  const auto stated = format.quantisationOf(pair.name);
  Tensor plain = decode(ours, pair.a.form);
  const DumpReading reading = readLike(request_.expected->at(pair.b.tensor), plain, format,
                                       stated ? stated : pair.b.form.quantisation);
  if (reading.step > 0 && !stated && pair.b.form.quantisation) {
    // Our side of a QDQ model is yet to be clipped and rounded, as the device's has been.
    plain = decode(encode(plain, pair.b.form, reading.savedType), pair.b.form);
  }
  return {{plain, reading.tensor}, ours.dtype(), reading.savedType, reading.how,
          reading.fault,           reading.step};
}

Capture PairedRuns::take(size_t index) {
  const Pair& pair = pairs_[index];
  Tensor ours;
  Tensor theirs;
  try {
    ours = a_.take(pair.a.tensor, progress_);
    if (b_) theirs = b_->take(pair.b.tensor, progress_);
  } catch (const Error& error) {
    failWithAssumptions(error, inputs_);
  }
  if (!ours || (b_ && !theirs)) return {};
  if (!b_) return takeSaved(pair, ours);

  Form a = pair.a.form;
  Form b = pair.b.form;
  const auto staysInteger = [](const Tensor& tensor, const Form& form) {
    return !isFloat(tensor.dtype()) && !form.quantisation;
  };
  if (staysInteger(ours, a) || staysInteger(theirs, b)) a.quantisation = b.quantisation = {};
  Capture capture{{decode(ours, a), decode(theirs, b)}, ours.dtype(), theirs.dtype()};
  std::vector<std::string_view> how;
  if (a.channelsLast || b.channelsLast) how.emplace_back("NHWC");
  if (a.quantisation || b.quantisation) how.emplace_back("dequantised");
  capture.how = join(how, ", ");
  return capture;
}

TensorPair PairedRuns::captureUnpaired(Trial trial, const std::string& name) {
  inputs_ = completeInputs(a_.module(), request_.inputs, request_.seed, trial, request_.sizeGuess);
  if (a_.has(name)) {
    a_.start(inputs_.tensors, {name});
    return {a_.take(name, progress_), {}};
  }
  if (b_ && b_->has(name)) {
    b_->start(inputsOfB(), {name});
    return {{}, b_->take(name, progress_)};
  }
  if (b_ || !request_.expected->contains(name)) fail("neither run has a tensor '", name, '\'');
  return {{}, request_.expected->at(name).load()};
}

}  // namespace irscope
