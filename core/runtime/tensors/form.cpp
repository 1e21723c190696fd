#include "core/runtime/tensors/form.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/channel_blocks.h"
#include "core/compiler/ops/indexing.h"

namespace irscope {
namespace {

Shape allAxes(const Tensor& tensor) {
  Shape axes(tensor.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Tensor quantise(const Tensor& plain, const Quantisation& quantisation, DType dtype) {
  const bool isSigned = dtype == DType::I8 || dtype == DType::I16 || dtype == DType::I32;
  const double count = std::ldexp(1, bitWidth(dtype));
  const double lowest = isSigned ? -count / 2 : 0;
  std::vector<double> values = plain.toDoubles();
  for (double& value : values) {
    const double steps = std::isnan(value) ? 0 : std::nearbyint(value / quantisation.scale);
    value = std::clamp(steps + quantisation.zero, lowest, lowest + count - 1);
  }
  return Tensor::fromDoubles(dtype, plain.shape(), values);
}

}  // namespace

Tensor flattened(const std::vector<Tensor>& sequence) {
  if (sequence.empty()) return {DType::F32, {0}};
  std::vector<Tensor> rows;
  rows.reserve(sequence.size());
  for (const Tensor& tensor : sequence) rows.push_back(tensor.reshaped({tensor.size()}));
  return joinAlong(rows, 0);
}

Shape channelsLastShape(Shape shape) {
  if (shape.size() > 2) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  return shape;
}

Tensor decode(const Tensor& tensor, const Form& form) {
  Tensor plain =
      form.blockedChannels > 0 ? fromChannelBlocks(tensor, form.blockedChannels) : tensor;
  if (form.channelsLast && plain.rank() > 2) {
    Shape axes = allAxes(plain);
    std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
    plain = transpose(plain, axes);
  }
  if (form.channelsFirst) plain = transpose(plain, channelsLastShape(allAxes(plain)));
  if (form.shape) plain = plain.reshaped(*form.shape);
  if (form.quantisation && isInteger(plain.dtype())) {
    plain = plain.castTo(DType::F32);
    for (float& value : plain.mutableAs<float>()) {
      value = static_cast<float>((value - form.quantisation->zero) * form.quantisation->scale);
    }
  }
  return plain;
}

Tensor encode(const Tensor& plain, const Form& form, DType dtype) {
  const Tensor moved = form.blockedChannels > 0 ? toChannelBlocks(plain)
                       : form.channelsFirst     ? decode(plain, {.channelsLast = true})
                       : form.channelsLast ? transpose(plain, channelsLastShape(allAxes(plain)))
                                           : plain;
  if (form.quantisation && isFloat(moved.dtype()) && isInteger(dtype)) {
    return quantise(moved, *form.quantisation, dtype);
  }
  return moved.dtype() == dtype ? moved : moved.castTo(dtype);
}

}  // namespace irscope
