#include "core/compiler/codegen/kernel_plan.h"

#include <algorithm>

namespace irscope {

int64_t KernelPlan::macsOf(const Kernel& kernel) const {
  if (const auto* product = std::get_if<kernel::MatMul>(&kernel.spec)) {
    return elementCount(product->result.shape) * product->left.shape.back();
  }
  const auto* convolution = std::get_if<kernel::Convolution>(&kernel.spec);
  if (convolution == nullptr) return 0;
  const Shape& image =
      buffers[(convolution->isTransposed ? kernel.inputs : kernel.outputs)[0]].shape;
  return elementCount(image) / image[1] * elementCount(buffers[kernel.inputs[1]].shape);
}

size_t KernelPlan::readsOf(BufferId id) const {
  const auto isIt = [&](BufferId other) { return other != kNoBuffer && baseOf(other) == id; };
  size_t reads = std::ranges::count_if(outputs, isIt, &Binding::buffer);
  for (const Kernel& kernel : kernels) {
    reads += std::ranges::count_if(kernel.inputs, isIt) +
             std::ranges::count_if(kernel.completes, isIt, &Binding::buffer);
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
