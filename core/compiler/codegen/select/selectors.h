#pragma once

#include <optional>
#include <span>

#include "core/compiler/codegen/select/plan_builder.h"

namespace irscope {

using Ops = std::span<const Node* const>;

inline bool isByte(DType dtype) { return dtype == DType::U8 || dtype == DType::I8; }

// Each selector adds kernels for its ops, whose results are declared and not empty, and binds the
// last op's results. Or it returns false, having bound nothing.

/// One kernel for all of them, by whichever of the selectors below can make it.
bool selectStandard(PlanBuilder& builder, Ops ops);
/// The first op is one of our NHWC ops: the standard op's kernel serves, on the same bytes.
bool selectChannelsLast(PlanBuilder& builder, Ops ops);

/// Convolutions, matrix products and pools in f32. `tail` becomes post-ops.
bool selectPrimitive(PlanBuilder& builder, const Node& op, Ops tail);
bool isPrimitive(const Node& op);
/// Whether it is a constant matrix in f16, which a product in f32 widens as it reads it.
bool readsAsHalves(const PlanBuilder& builder, const Node& op, Value operand);
/// QLinearConv, QLinearMatMul, ConvInteger, MatMulInteger, MatMulNBits and DynamicQuantizeLinear.
bool selectQuantised(PlanBuilder& builder, const Node& op);
/// For LSTM, GRU and the fused ops of decoders, in f32. It binds nothing.
std::optional<KernelSpec> sequenceKernelFor(const PlanBuilder& builder, const Node& op);
/// A primitive on f16 or bf16: computed in f32 and rounded once, as its plain definition is.
bool selectWidened(PlanBuilder& builder, const Node& op);
/// Elementwise ops and reductions, as one loop nest.
bool selectLoop(PlanBuilder& builder, Ops ops);
/// Ops that only rename or move elements.
bool selectCopy(PlanBuilder& builder, const Node& op);

/// What post-ops are to work on.
struct Accumulator {
  Value value;
  size_t channelAxis = 1;
  MemoryLayout layout = MemoryLayout::RowMajor;
};

/// `tail` as post-ops, if each of its ops takes the result of the one before and has such a form.
std::optional<std::vector<PostOp>> matchPostOps(PlanBuilder& builder, Accumulator accumulator,
                                                Ops tail);
/// The post-op that adds `operand` to the accumulator or multiplies by it, if there is one.
std::optional<PostOp> matchBinary(PlanBuilder& builder, const Accumulator& accumulator,
                                  PostOp::Kind kind, Value operand);

/// The one element of an operand that is known while planning.
std::optional<float> scalarConstant(const PlanBuilder& builder, Value value);

}  // namespace irscope
