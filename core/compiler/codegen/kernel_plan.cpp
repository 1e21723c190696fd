#include "core/compiler/codegen/kernel_plan.h"

#include <algorithm>

namespace irscope {

int64_t KernelPlan::macsOf(const Kernel& kernel) const {
  if (const auto* product = std::get_if<kernel::MatMul>(&kernel.spec)) {
    return elementCount(product->result.shape) * product->left.shape.back();
  }
  if (const auto* packed = std::get_if<kernel::PackedProduct>(&kernel.spec))
    return packed->rows * packed->weights->depth * packed->weights->columns;
  if (const auto* product = std::get_if<kernel::IntegerProduct>(&kernel.spec))
    return product->rows * elementCount(buffers[kernel.inputs[1]].shape);
  if (const auto* layer = std::get_if<kernel::IntegerConvolution>(&kernel.spec))
    return elementCount(layer->shapes[2]) / layer->shapes[2][1] * elementCount(layer->shapes[1]);
  const auto* convolution = std::get_if<kernel::Convolution>(&kernel.spec);
  if (convolution == nullptr) return 0;
  const Shape& image =
      buffers[(convolution->isTransposed ? kernel.inputs : kernel.outputs)[0]].shape;
  return elementCount(image) / image[1] * elementCount(buffers[kernel.inputs[1]].shape);
}

std::vector<size_t> KernelPlan::readCounts() const {
  std::vector<size_t> reads(buffers.size());
  const auto count = [&](BufferId id) {
    if (id != kNoBuffer) ++reads[baseOf(id)];
  };
  std::ranges::for_each(outputs, count, &Binding::buffer);
  for (const Kernel& kernel : kernels) {
    std::ranges::for_each(kernel.inputs, count);
    std::ranges::for_each(kernel.completes, count, &Binding::buffer);
  }
  return reads;
}

int64_t KernelPlan::bytesOf(const Kernel& kernel) const {
  int64_t bytes = 0;
  for (const auto* ids : {&kernel.inputs, &kernel.outputs}) {
    for (const BufferId id : *ids) bytes += id == kNoBuffer ? 0 : buffers[id].byteSize();
  }
  return bytes;
}

}  // namespace irscope
