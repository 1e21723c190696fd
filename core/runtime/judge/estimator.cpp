#include "core/runtime/judge/estimator.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>

#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/runtime/judge/expanded.h"

namespace irscope {
namespace {

DType declaredType(const Node& op, size_t result, DType fallback) {
  const DType dtype = op.results[result].type.dtype;
  return dtype == DType::Unknown ? fallback : dtype;
}

/// Inference knows no types after an op that it does not know. A float that was computed here in
/// more bits then has the type of the op's operands.
DType typeOfResult(const Node& op, size_t result, const Tensor& value,
                   std::span<const Estimate> operands) {
  const auto real = std::ranges::find_if(operands, [](auto& x) { return isFloat(x.dtype); });
  const bool isWidened = isFloat(value.dtype()) && real != operands.end();
  return declaredType(op, result, isWidened ? real->dtype : value.dtype());
}

bool isStored(std::span<const Estimate> operands) {
  return std::ranges::all_of(operands, [](const Estimate& x) { return !x.value || x.isStored; });
}

/// From the last axis to the second, or back.
Estimate withChannelsMoved(Estimate image, bool toFront) {
  if (image.value.rank() < 3) throw Unsupported("this rank");
  std::vector<int64_t> order(image.value.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, toFront ? order.end() - 1 : order.begin() + 2, order.end());
  image.value = transpose(image.value, order);
  if (image.error) image.error = transpose(image.error, order);
  return image;
}

Arithmetic arithmeticOf(const Node& op) {
  const bool isDefined = op.def != nullptr && op.def->evaluate != nullptr && op.regions.empty();
  const std::string reduction = op.attributes.text("reduction");
  const bool accumulates =
      reduction == "add" || reduction == "mul" || op.attributes.integer("training_mode") != 0;
  return isDefined && !accumulates ? op.def->arithmetic : Arithmetic::Unknown;
}

}  // namespace

double roundoffOfBodies(const Module& module, const Node& op) {
  double coarsest = 0;
  for (const Node* inner :
       op.regions.empty() ? std::vector<const Node*>{} : module.descendants(op)) {
    for (const Result& result : inner->results) {
      if (isNarrow(result.type.dtype))
        coarsest = std::max(coarsest, unitRoundoff(result.type.dtype));
    }
    if (hasTrait(*inner, Trait::Quantises)) coarsest = std::max(coarsest, 0x1p-7);
  }
  return coarsest;
}

Estimate Estimator::vague(Estimate estimate) const {
  if (!options_.bounds || options_.reading == Reading::AsWritten) return estimate;
  return withStorageError(std::move(estimate), options_.device);
}

Roundoff Estimator::roundoffOf(const Estimate& result) const {
  const bool keepsType =
      options_.reading == Reading::AsWritten || result.isStored || result.dtype == DType::F64;
  Roundoff roundoff = Roundoff::of(keepsType && isFloat(result.dtype) ? result.dtype : DType::F32);
  if (isNarrow(options_.device)) {
    // A device may add in its own type, and flush what is subnormal in it. The rules leave room for
    // some sixteen times the usual error, which in so few bits would allow anything.
    const double unit = unitRoundoff(options_.device);
    roundoff = {unit / 16, unit, underflowOf(options_.device) / unit};
  }
  return roundoff;
}

/// A device's kernels are unknown: they may convolve by Winograd's method, or quantise each result.
Tensor Estimator::roundingOnDevice(const Node& op, const Estimate& result) const {
  double error = 0;
  if (isInteger(options_.device)) {
    error = largestMagnitude(result.value) / std::ldexp(1, bitWidth(options_.device) - 1);
  } else if (options_.device != DType::Unknown && op.is("Conv")) {
    error = 64 * roundoffOf(result).inner * usualMagnitude(result.value);
  }
  return error == 0 ? Tensor() : mapped(result.value, [&](double) { return error; });
}

void Estimator::round(Estimate& result) {
  if (options_.reading != Reading::AsWritten || !result.isReal() || !isNarrow(result.dtype) ||
      result.value.dtype() == result.dtype) {
    return;
  }
  const Tensor exact = result.value.castTo(DType::F64);
  result.value = exact.castTo(result.dtype).castTo(DType::F64);
  const std::span<const double> before = exact.as<double>();
  const std::span<const double> after = result.value.as<double>();
  for (size_t i = 0; i < before.size(); ++i) {
    const bool overflows = std::isinf(after[i]) && std::isfinite(before[i]);
    overflows_ |= overflows;
    // At the very end of the range, rounding decides whether it overflows.
    const bool isAtEnd = result.dtype == DType::F16 && std::abs(before[i]) > 65000;
    if (result.error && (overflows || isAtEnd)) result.error.mutableAs<double>()[i] = INFINITY;
  }
}

Estimate Estimator::convert(const Node& op, Estimate operand, DType dtype) {
  const bool widens = isFloat(operand.dtype) &&
                      unitRoundoff(dtype) <= unitRoundoff(operand.dtype) &&
                      bitWidth(dtype) > bitWidth(operand.dtype);
  Estimate result = widens ? vague(std::move(operand)) : std::move(operand);
  if (!result.isReal()) {
    const Tensor open = result.error;
    result.value = result.value.castTo(DType::F64);
    if (open) result.error = mapped(open, [](double by) { return by == 0 ? 0 : INFINITY; });
  }
  const bool changes = result.dtype != dtype && !widens;
  result.dtype = dtype;
  if (!changes) return result;
  if (options_.bounds) {
    const bool keepsType = options_.reading == Reading::AsWritten || result.isStored;
    const Roundoff roundoff =
        keepsType && !isNarrow(options_.device) ? Roundoff::of(dtype) : roundoffOf(result);
    result.addError(mapped(result.value, [&](double x) {
      return 2 * roundoff.result * std::abs(x) + roundoff.underflow;
    }));
  }
  if (isLowBitFloat(dtype) && options_.reading == Reading::AsWritten) {
    result.value = evaluate(op, std::array{result.value}).at(0).castTo(DType::F64);
  }
  round(result);
  return result;
}

std::vector<Estimate> Estimator::applyPlain(const Node& op, std::vector<Estimate> operands,
                                            DType dtype) {
  const Arithmetic arithmetic = arithmeticOf(op);
  const bool isFromConstants = isStored(operands);
  const auto isRealOperand = [](const Estimate& operand) { return operand.isReal(); };
  const auto firstReal = std::ranges::find_if(operands, isRealOperand);
  // Picking from a table as it is stored saves widening all of it.
  const bool picksStored = arithmetic == Arithmetic::Exact && !operands.empty() &&
                           operands[0].isStored && !operands[0].error &&
                           std::ranges::none_of(operands | std::views::drop(1), isRealOperand);
  std::vector<Tensor> values;
  for (size_t i = 0; i < operands.size(); ++i) {
    Estimate& operand = operands[i];
    if (!picksStored) operand = vague(std::move(operand));
    const bool joinsReals = firstReal != operands.end() && operand.dtype == firstReal->dtype &&
                            bitWidth(operand.dtype) < 64;
    const bool isWeights = arithmetic == Arithmetic::Products && i == 1;
    if (operand.value && !picksStored && (operand.isReal() || joinsReals)) {
      const bool staysSingle = isWeights && operand.value.dtype() != DType::F64;
      operand.value = operand.value.castTo(staysSingle ? DType::F32 : DType::F64);
    }
    values.push_back(operand.value);
  }

  std::vector<Estimate> results;
  for (const Tensor& value : evaluate(op, values)) {
    const size_t index = results.size();
    const DType declared =
        index == 0 && dtype != DType::Unknown ? dtype : typeOfResult(op, index, value, operands);
    const bool staysStored =
        isFromConstants || (picksStored && index == 0 && value.dtype() == values[0].dtype());
    results.push_back({value, {}, declared, staysStored, staysStored});
  }
  if (options_.bounds) carryErrors(op, operands, results);
  for (Estimate& result : results) {
    if (!result.isReal() || arithmetic == Arithmetic::Exact) continue;
    if (options_.bounds && &result == results.data()) {
      result.addError(roundingOf(op, values, result.value, roundoffOf(result)));
      result.addError(roundingOnDevice(op, result));
    } else if (options_.bounds) {
      // The statistics that a normalisation gives besides have no rule of their own.
      result.error = mapped(result.value, [](double) { return INFINITY; });
    }
    round(result);
  }
  return results;
}

/// Between the steps of a fused op, a kernel for a narrow type may keep f32 or round to its type.
/// The values are those of the first, which cannot overflow, and the bounds allow for the second.
std::vector<Estimate> Estimator::applyExpanded(const Node& op, std::vector<Estimate> operands) {
  const std::vector<Type> types = resultTypesFor(op, operands);
  const DType dtype = types.front().dtype;
  for (Estimate& operand : operands) {
    if (!isNarrow(operand.dtype)) continue;
    operand = vague(std::move(operand));
    operand.dtype = DType::F32;
  }
  const bool mayRound =
      options_.bounds && options_.reading == Reading::AsWritten && isNarrow(dtype);
  const auto step = [&](const Node& plain, std::span<const Estimate> given) {
    std::vector<Estimate> results = applyNatively(plain, given, false);
    Estimate& result = results.front();
    if (mayRound && result.isReal() && arithmeticOf(plain) != Arithmetic::Exact) {
      const Roundoff roundoff = Roundoff::of(dtype);
      result.addError(mapped(result.value, [&](double y) {
        return roundoff.result * std::abs(y) + roundoff.underflow;
      }));
    }
    return results;
  };
  std::vector<Estimate> results = estimateExpanded(op, std::move(operands), types, step);
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].isReal() && isFloat(types[i].dtype))
      results[i] = convert(op, std::move(results[i]), types[i].dtype);
  }
  return results;
}

/// For an op without a rule: how far do its results move when its operands are rounded?
std::vector<Estimate> Estimator::applyBySampling(const Node& op, std::span<const Estimate> given,
                                                 bool isDefined) {
  std::vector<Estimate> operands;
  for (const Estimate& operand : given) {
    operands.push_back(vague(operand));
    // A definition serves every float type, so it need not lose what f16 would.
    if (isDefined && operand.isReal() && operand.dtype != DType::F64)
      operands.back().dtype = DType::F32;
  }
  const std::vector<Datum> plain = evaluator_.run(op, operands);
  if (record_.delegated == nullptr && evaluator_.wasDelegated(op)) record_.delegated = &op;
  std::vector<Estimate> results;
  results.reserve(plain.size());
  for (size_t i = 0; i < plain.size(); ++i) {
    results.push_back({.value = plain[i].tensor,
                       .dtype = typeOfResult(op, i, plain[i].tensor, given),
                       .sequence = plain[i].sequence});
  }
  if (!options_.bounds) return results;

  constexpr double kRoundings = 32;
  const double ofBodies = 4 * roundoffOfBodies(evaluator_.module(), op);
  // A few numbers are an op's settings, such as scales, and not its data.
  constexpr int64_t kFewElements = 8;
  int64_t longestAxis = 0;
  bool isDisturbed = false;
  for (Estimate& operand : operands) {
    if (!operand.isReal() || (operand.value.size() <= kFewElements && op.regions.empty())) {
      operand.error = {};
      continue;
    }
    for (const int64_t extent : operand.value.shape()) longestAxis = std::max(longestAxis, extent);
    const double reach =
        kRoundings * roundoffOf(operand).inner + 2 * unitRoundoff(operand.dtype) + ofBodies;
    const double step = isInteger(operand.dtype) ? 1 : 0;
    operand.addError(mapped(operand.value, [&](double x) { return reach * std::abs(x) + step; }));
    isDisturbed = true;
  }
  std::vector<std::vector<Tensor>> samples(results.size());
  for (uint64_t draw = 0; isDisturbed && draw < 2; ++draw) {
    std::vector<Estimate> moved = operands;
    for (size_t i = 0; i < moved.size(); ++i) {
      if (moved[i].error) moved[i].value = disturbed(moved[i].value, moved[i].error, 2 * i + draw);
    }
    const std::vector<Datum> sample = evaluator_.run(op, moved);
    for (size_t i = 0; i < results.size(); ++i) samples[i].push_back(sample.at(i).tensor);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    Estimate& result = results[i];
    if (!result.value || (!isNumeric(result.value.dtype()))) continue;
    if (isDisturbed) result.error = boundFromSamples(result.value, samples[i]);
    if (!result.isReal()) continue;
    // Its sums, and the positions that it computes, grow with its axes.
    for (const int64_t extent : result.value.shape()) longestAxis = std::max(longestAxis, extent);
    const Roundoff roundoff = roundoffOf(result);
    // Bluestein's Fourier transform turns by up to π for each element, in both of its chirps.
    const double growth = op.is("DFT") || op.is("STFT") ? 4 * std::numbers::pi : 2;
    const double own = roundoff.inner * kRoundings + ofBodies +
                       unitRoundoff(DType::F32) * growth * static_cast<double>(longestAxis);
    const double usual = usualMagnitude(result.value);
    const double least = roundoff.underflow + (isInteger(result.dtype) ? 1 : 0);
    result.addError(mapped(result.value, [&](double y) {
      return own * (std::abs(y) + usual) + 2 * roundoff.result * std::abs(y) + least;
    }));
    result.addError(roundingOnDevice(op, result));
    round(result);
  }
  return results;
}

/// Throws `Unsupported` where the op has no rule, or its definition does not reach.
std::vector<Estimate> Estimator::applyNatively(const Node& op, std::span<const Estimate> operands,
                                               bool mayActivate) {
  const Reading reading = options_.reading;
  if (std::ranges::any_of(operands, [](const Estimate& x) { return x.sequence.has_value(); }) ||
      (op.def != nullptr && operands.size() < op.def->requiredOperands)) {
    throw Unsupported(op.op);
  }
  const auto gridOf = [&] {
    return Grid{operands[1].value, operands.size() > 2 ? operands[2].value : Tensor(),
                op.attributes};
  };
  if (op.op == "DynamicQuantizeLinear") return quantiseDynamically(operands[0], reading);
  if (op.op == "QuantizeLinear") {
    const Grid grid = gridOf();
    const DType dtype = declaredType(op, 0, grid.zero ? grid.zero.dtype() : DType::U8);
    // Weights that the model quantises as it runs are as vague as those that it stores so.
    if (operands[0].isStored) {
      Estimate integers = quantise(operands[0], grid, dtype, Reading::AsWritten, Clipping::Certain);
      if (reading == Reading::AsMeant) integers.error = {};
      return {integers};
    }
    return {quantise(operands[0], grid, dtype, reading,
                     mayActivate ? options_.clipping : Clipping::None)};
  }
  if (op.op == "DequantizeLinear") {
    Estimate real =
        dequantise(operands[0], gridOf(), options_.bounds ? reading : Reading::AsWritten);
    real.dtype = DType::Unknown;
    return {convert(op, std::move(real), declaredType(op, 0, operands[1].dtype))};
  }
  if (op.is("Cast") || op.is("CastLike")) {
    const DType to = op.is("Cast") ? dtypeFromOnnx(op.attributes.integer("to")) : operands[1].dtype;
    if (unitRoundoff(to) > 0 && operands[0].dtype != DType::String)
      return {convert(op, operands[0], to)};
  }

  PlainOp plain = plainFormOf(op, operands, options_.bounds ? reading : Reading::AsWritten);
  const bool isFused = plain.op.def != nullptr && plain.op.def->expand != nullptr;
  if (!isFused && arithmeticOf(plain.op) == Arithmetic::Unknown) throw Unsupported(op.op);
  for (size_t i = 0; i < plain.operands.size(); ++i) {
    const auto other = options_.weights.find({op.id, i});
    if (other != options_.weights.end()) plain.operands[i] = Estimate::exactly(other->second);
  }
  if (isFused) return applyExpanded(op, std::move(plain.operands));
  if (!isQuantisedOp(op)) return applyPlain(op, std::move(plain.operands), DType::Unknown);

  const DType dtype = plain.grid ? DType::F32 : declaredType(op, 0, DType::F32);
  std::optional<Estimate> bias;
  if (plain.op.is("MatMul") && plain.operands.size() > 2) {
    bias = std::move(plain.operands.back());
    plain.operands.pop_back();
    plain.op.operands.pop_back();
  }
  Estimate result = applyPlain(plain.op, std::move(plain.operands), dtype).at(0);
  if (bias) result = applyPlain(makeOp("Add", op.name, {{}, {}}), {result, *bias}, dtype).at(0);
  if (!plain.grid) return {result};
  result = quantise(result, *plain.grid, plain.dtype, reading, options_.clipping);
  // Kernels on integers requantise in fixed point, or through a table.
  if (reading == Reading::AsWritten)
    result.addError(mapped(result.value, [](double) { return 1; }));
  return {result};
}

std::vector<Estimate> Estimator::apply(const Node& op, std::span<const Estimate> operands,
                                       bool mayActivate) {
  std::vector<Estimate> results;
  try {
    if (const std::optional<Node> plain = turnedChannelsFirst(op); plain && !operands.empty()) {
      std::vector<Estimate> turned(operands.begin(), operands.end());
      turned[0] = withChannelsMoved(turned[0], true);
      results = applyNatively(*plain, turned, mayActivate);
      results[0] = withChannelsMoved(results[0], false);
    } else {
      results = applyNatively(op, operands, mayActivate);
    }
  } catch (const Unsupported&) {
    const bool isDefined = op.def != nullptr && op.def->evaluate != nullptr && !isQuantisedOp(op);
    results = applyBySampling(op, operands, isDefined);
  }
  if (overflows_ && record_.overflow == nullptr) record_.overflow = &op;
  for (Estimate& result : results) {
    if (!options_.bounds) result.error = {};
  }
  return results;
}

}  // namespace irscope
