#include "core/compiler/codegen/lower_loops.h"

namespace irscope {

std::vector<BoundNest> loopNestsOf(const KernelPlan& plan, const Kernel& kernel) {
  std::vector<BoundNest> nests;
  if (const auto* nest = std::get_if<LoopNest>(&kernel.spec)) {
    nests.push_back({*nest, kernel.inputs});
    nests.back().buffers.push_back(kernel.outputs[0]);
  } else if (const auto* copy = std::get_if<kernel::Copy>(&kernel.spec)) {
    for (const auto& [source, target, iteration] : copy->pieces) {
      nests.push_back({copyNest(iteration, plan.buffers[source].dtype), {source, target}});
    }
  }
  return nests;
}

}  // namespace irscope
