#include "core/compiler/codegen/stages/kernel_labels.h"

#include "core/compiler/ops/op_def.h"
#include "core/support/overloaded.h"
#include "core/support/text.h"

namespace irscope {

KernelLabel labelOf(const Kernel& kernel) {
  using Label = KernelLabel;
  if (kernel.op == nullptr) {
    return {std::holds_alternative<LoopNest>(kernel.spec) ? "convert" : "reorder", "LLVM"};
  }
  const Overloaded label{
      [](const kernel::Nothing&) { return Label{"view", "no code"}; },
      [&](const kernel::Reference&) {
        return kernel.op->def->evaluate != nullptr ? Label{"reference", "plain definition"}
                                                   : Label{"interpreted", "interpreter"};
      },
      [](const kernel::Convolution& spec) {
        return Label{spec.isTransposed ? "dnnl.deconvolution" : "dnnl.convolution", "oneDNN"};
      },
      [](const kernel::MatMul&) { return Label{"dnnl.matmul", "oneDNN"}; },
      [](const kernel::IntegerConvolution&) { return Label{"dnnl.int8_convolution", "oneDNN"}; },
      [](const kernel::IntegerProduct& spec) {
        return spec.isDepthwise ? Label{"int8_depthwise", "built in"}
                                : Label{"int8_matmul", "oneDNN with VNNI, else built in"};
      },
      [](const kernel::PackedProduct&) { return Label{"packed_matmul", "built in"}; },
      [](const kernel::DynamicQuantisation&) { return Label{"dynamic_quantise", "built in"}; },
      [](const kernel::Recurrence&) { return Label{"dnnl.rnn", "oneDNN"}; },
      [](const kernel::SkipNormalization&) { return Label{"skip_normalization", "built in"}; },
      [](const kernel::Rotary&) { return Label{"rotary", "built in"}; },
      [](const kernel::Attention&) { return Label{"grouped_attention", "built in"}; },
      [](const kernel::Pooling&) { return Label{"dnnl.pooling", "oneDNN"}; },
      [](const kernel::Gather&) { return Label{"gather", "built in"}; },
      [](const kernel::Copy&) { return Label{"copy", "LLVM"}; },
      [](const LoopNest&) { return Label{"loop", "LLVM"}; }};
  return std::visit(label, kernel.spec);
}

const std::vector<PostOp>* postOpsOf(const Kernel& kernel) {
  if (const auto* spec = std::get_if<kernel::Convolution>(&kernel.spec)) return &spec->postOps;
  if (const auto* spec = std::get_if<kernel::MatMul>(&kernel.spec)) return &spec->postOps;
  return nullptr;
}

std::string toString(const PostOp& postOp) {
  const std::string both = cat('(', postOp.alpha, ", ", postOp.beta, ')');
  // clang-format off
  switch (postOp.kind) {
    case PostOp::Kind::Relu: return postOp.alpha == 0 ? "relu" : cat("leaky_relu(", postOp.alpha, ')');
    case PostOp::Kind::Clip: return "clip" + both;
    case PostOp::Kind::Linear: return "linear" + both;
    case PostOp::Kind::HardSigmoid: return "hard_sigmoid" + both;
    case PostOp::Kind::HardSwish: return "hard_swish";
    case PostOp::Kind::Sigmoid: return "sigmoid";
    case PostOp::Kind::Swish: return "swish";
    case PostOp::Kind::Tanh: return "tanh";
    case PostOp::Kind::Gelu: return "gelu";
    case PostOp::Kind::GeluTanh: return "gelu_tanh";
    case PostOp::Kind::Add: return postOp.isInPlace ? "add_in_place" : "add";
    case PostOp::Kind::Mul: return "mul";
  }
  // clang-format on
  return {};
}

std::string_view layoutNameOf(const PlannedBuffer& buffer) {
  const size_t rank = buffer.shape.size();
  if (buffer.layout == MemoryLayout::RowMajor || rank <= 2) return rank == 4 ? "NCHW" : "row-major";
  return rank == 4 ? "NHWC" : "channels-last";
}

}  // namespace irscope
