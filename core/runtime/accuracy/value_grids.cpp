#include "core/runtime/accuracy/value_grids.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ops/packed_columns.h"

namespace irscope {
namespace {

ValueGrid levelsOf(double lowest, int64_t bits, double scale, double zero, bool isOneOfMany) {
  const double first = (lowest - zero) * scale;
  const double last = first + (std::exp2(bits) - 1) * scale;
  return {std::min(first, last), std::max(first, last), std::abs(scale), isOneOfMany};
}

int64_t coarsestOf(const std::vector<double>& scales) {
  return std::ranges::max_element(scales, {}, [](double scale) { return std::abs(scale); }) -
         scales.begin();
}

}  // namespace

std::optional<ValueGrid> gridOf(const Module& model, const QuantisedPart& part,
                                const Tensor& reals) {
  if (part.form == PartForm::HalfWeights || part.form == PartForm::HalfActivations)
    return std::nullopt;
  if (part.form == PartForm::DynamicActivations) {
    const Summary values = summarise(reals);
    const double scale = (std::max(values.high, 0.0) - std::min(values.low, 0.0)) / 255;
    if (scale == 0) return std::nullopt;
    return levelsOf(0, 8, scale, std::nearbyint(-std::min(values.low, 0.0) / scale), false);
  }
  const Node& first = model.node(part.anchors.front());
  const Node& last = model.node(part.anchors.back());
  if (part.form == PartForm::PackedWeights) {
    const Tensor* zeros = model.constant(first.operand(3));
    const Tensor& scales = *model.constant(first.operand(2));
    const PackedColumns packed(first.attributes, *model.constant(first.operand(1)), scales,
                               zeros ? *zeros : Tensor());
    const int64_t at = coarsestOf(scales.toDoubles());
    return levelsOf(0, packed.bits, scales.at(at),
                    packed.zeroOf(at / packed.blocks, at % packed.blocks), true);
  }
  const std::vector<double> scales = model.constant(last.operand(1))->toDoubles();
  const Tensor* zeros =
      model.constant(part.form == PartForm::DynamicWeights ? first.operand(3) : last.operand(2));
  const int64_t at = coarsestOf(scales);
  const TensorGrid integers{.dtype = storedTypeOf(model, part)};
  if (isFloat(integers.dtype)) return std::nullopt;
  return levelsOf(static_cast<double>(integers.lowest()), bitWidth(integers.dtype), scales[at],
                  zeros ? zeros->at(at % zeros->size()) : 0, scales.size() > 1);
}

Tensor roundedTo(const ValueGrid& grid, const Tensor& reals) {
  std::vector<double> values = reals.toDoubles();
  for (double& value : values)
    value = std::clamp(std::nearbyint(value / grid.step) * grid.step, grid.low, grid.high);
  return Tensor::fromDoubles(DType::F32, reals.shape(), values);
}

}  // namespace irscope
