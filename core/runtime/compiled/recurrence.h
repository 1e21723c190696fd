#pragma once

#include "core/compiler/codegen/kernel_plan.h"
#include "core/runtime/compiled/runnable.h"

namespace irscope {

Runnable prepareRecurrence(const KernelPlan& plan, const Kernel& kernel);

}  // namespace irscope
