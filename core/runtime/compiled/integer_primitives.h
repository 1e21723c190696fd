#pragma once

#include "core/runtime/compiled/dnnl_calls.h"

namespace irscope {

Runnable prepareIntegers(PrimitiveContext& context, const KernelPlan& plan, const Kernel& kernel,
                         const kernel::IntegerConvolution& spec);
Runnable prepareIntegers(PrimitiveContext& context, const KernelPlan& plan, const Kernel& kernel,
                         const kernel::IntegerProduct& spec);

}  // namespace irscope
