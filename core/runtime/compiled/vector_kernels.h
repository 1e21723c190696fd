#pragma once

#include "core/compiler/codegen/kernel_plan.h"
#include "core/runtime/compiled/runnable.h"

namespace irscope {

/// It reads the weights where they lie, and multiplies in f32.
Runnable preparePackedProduct(const Kernel& kernel, const kernel::PackedProduct& spec);
Runnable prepareDynamicQuantisation(const KernelPlan& plan, const Kernel& kernel);

}  // namespace irscope
