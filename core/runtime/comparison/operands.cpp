#include "core/runtime/comparison/operands.h"

#include <cmath>

#include "core/runtime/judge/rounding.h"

namespace irscope {
namespace {

/// A device may have gone on with more bits than it saved.
Tensor savingErrorOf(const Capture& capture, const Tensor& value) {
  if (capture.isSaved && capture.step > 0 && !capture.isOnModelsGrid) {
    return mapped(value, [&](double) { return capture.step / 2; });
  }
  if (!capture.isSaved || !isNarrow(capture.referenceDtype) || isNarrow(capture.dtype)) return {};
  const Roundoff saved = Roundoff::of(capture.referenceDtype);
  return mapped(value, [&](double x) { return saved.result * std::abs(x) + saved.underflow; });
}

/// A device converts a model's inputs to its own type.
Tensor errorOnEntry(const Tensor& input, const PairedRuns& runs) {
  const DType device = runs.b() == nullptr ? runs.deviceType() : DType::F32;
  if (!isFloat(input.dtype()) || device == DType::F32) return {};
  const double halfStep =
      isInteger(device) ? largestMagnitude(input) / std::ldexp(1, bitWidth(device)) : 0;
  const double least = isInteger(device) ? halfStep : underflowOf(device);
  return mapped(input, [&](double x) { return unitRoundoff(device) * std::abs(x) + least; });
}

/// ONNX Runtime computes f16 ops in f32, and hands the next op more bits than it shows.
Estimate asRead(const Tensor& tensor, const RunSpec& run) {
  Estimate estimate = Estimate::exactly(tensor);
  if (!run.engine->isOrt || tensor.dtype() != DType::F16) return estimate;
  const Roundoff half = Roundoff::of(DType::F16);
  estimate.error =
      mapped(tensor, [&](double x) { return half.result * std::abs(x) + half.underflow; });
  estimate.hasScatteredErrors = true;
  return estimate;
}

Estimate referenceInFormOfA(const Capture& capture) {
  const Form& form = capture.formOfA;
  const Tensor& plain = capture.tensors.b;
  Tensor value = encode(plain, form.layout(), plain.dtype());
  if (const auto& grid = form.quantisation; grid && isInteger(capture.dtype)) {
    value = mapped(value, [&](double x) { return x / grid->scale + grid->zero; });
  } else if (!isFloat(value.dtype())) {
    value = value.castTo(capture.dtype);
  }
  return {.value = value,
          .error = savingErrorOf(capture, value),
          .dtype = capture.dtype,
          .hasScatteredErrors = true};
}

}  // namespace

Operands::Operands(const PairedRuns& runs, const SlicePair& piece, const Captures& captures) {
  for (const Value input : piece.a.inputs) {
    const std::string& name = runs.a().module().name(input);
    const auto feeder = piece.feedersOfA.find(input);
    if (feeder == piece.feedersOfA.end()) {
      const Tensor& own = runs.inputs().tensors.at(name);
      ofA[input] = Estimate::exactly(own);
      shared[input] = {runs.referenceInputFor(name), errorOnEntry(own, runs), own.dtype()};
      shared[input].hasScatteredErrors = true;
    } else {
      const Capture& capture = *captures.at(feeder->second);
      if (capture.raw.a) ofA[input] = asRead(capture.raw.a, runs.request().a);
      if (capture.isUsable()) shared[input] = referenceInFormOfA(capture);
      if (!capture.isUsable()) lacking = name;
      hasNan |= capture.hasNan;
      const bool isVague = capture.raw.a && ofA[input].error;
      const bool hidesBits = capture.raw.b.dtype() == DType::F16 && runs.request().b.engine->isOrt;
      showsAllBits &= !isVague && !hidesBits;
    }
    areEqual =
        areEqual && showsAllBits && lacking.empty() && shared[input].value == ofA[input].value;
  }
  for (const Value input : piece.b.inputs) {
    const std::string& name = runs.b()->module().name(input);
    const auto feeder = piece.feedersOfB.find(input);
    const Tensor& tensor = feeder == piece.feedersOfB.end() ? runs.inputsOfB().at(name)
                                                            : captures.at(feeder->second)->raw.b;
    if (tensor) ofB[input] = asRead(tensor, runs.request().b);
    if (!tensor) lacking = name;
  }
}

Estimates Operands::sharedWithClashes() const {
  Estimates mixed = shared;
  for (auto& [value, estimate] : mixed) {
    const Estimate& own = ofA.at(value);
    if (!own.isReal() || own.value.shape() != estimate.value.shape()) continue;
    estimate.value = zipped(own.value, estimate.value, [](double ours, double theirs) {
      return std::isfinite(ours) && std::isfinite(theirs) ? theirs : ours;
    });
  }
  return mixed;
}

Estimate decode(Estimate estimate, const Form& form) {
  if (estimate.sequence) return Estimate::exactly(flattened(estimate.sequence->tensors));
  if (!estimate.value) fail("its result is not a tensor of numbers");
  estimate.value = decode(estimate.value, form.layout());
  if (estimate.error) estimate.error = decode(estimate.error, form.layout());
  if (const auto& grid = form.quantisation; grid && !isFloat(estimate.dtype)) {
    estimate.value =
        mapped(estimate.value, [&](double q) { return (q - grid->zero) * grid->scale; });
    if (estimate.error) {
      estimate.error =
          mapped(estimate.error, [&](double by) { return by * std::abs(grid->scale); });
    }
    // What it is compared with was dequantised in f32.
    estimate.addError(mapped(estimate.value, [](double x) { return 0x1p-22 * std::abs(x); }));
    estimate.dtype = DType::F32;
  }
  return estimate;
}

}  // namespace irscope
