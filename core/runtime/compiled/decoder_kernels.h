#pragma once

#include "core/compiler/codegen/kernel_plan.h"
#include "core/runtime/compiled/runnable.h"

// The fused ops that ONNX Runtime's tools put into decoders.

namespace irscope {

Runnable prepareDecoderKernel(const KernelPlan& plan, const Kernel& kernel,
                              const kernel::SkipNormalization& spec);
Runnable prepareDecoderKernel(const KernelPlan& plan, const Kernel& kernel,
                              const kernel::Rotary& spec);
Runnable prepareDecoderKernel(const KernelPlan& plan, const Kernel& kernel,
                              const kernel::Attention& spec);

}  // namespace irscope
