#pragma once

#include <vector>

#include "core/compiler/ops/eval_context.h"
#include "core/compiler/ops/expansion.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/macs.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/products.h"
#include "core/support/error.h"

// What the files that define ops have in common. Each ends with an `OpRegistration`.

namespace irscope {

/// For a struct with the static functions `infer` and `evaluate`.
template <typename Op>
OpDef define(std::string_view name, size_t requiredOperands, Fusion fusion = Fusion::None) {
  return {name, requiredOperands, Op::infer, Op::evaluate, fusion};
}

using Slot = Expansion::Slot;

/// For a struct with the static functions `infer` and `expand`.
template <typename Op>
OpDef defineFused(std::string_view name, size_t requiredOperands) {
  return {.name = name,
          .requiredOperands = requiredOperands,
          .infer = Op::infer,
          .evaluate = evaluateExpanded,
          .expand = Op::expand};
}

/// States what is true of several ops, as `OpDef::with` does.
template <typename... Facts>
OpList allWith(OpList ops, const Facts&... facts) {
  for (OpDef& op : ops) op = op.with(facts...);
  return ops;
}

inline OpList joined(std::initializer_list<OpList> lists) {
  OpList all;
  for (const OpList& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

/// For the QLinear ops and their like.
inline OpDef onScaledIntegers(const OpDef& op, const LayerForm& layer) {
  return op.with(layer, Trait::OnIntegers, Trait::TakesScales, Trait::Quantises);
}

/// For definitions that compare or divide in int64: throws `Unsupported` for a u64 beyond that.
void requireSignedRange(const EvalContext& c);

// Rules that the quantised and the fused ops share with the plain ones. The numbers are operands.
void inferConv(InferContext& c, size_t weights);
void inferMatMul(InferContext& c, size_t right);
void inferPool(InferContext& c);
void inferGlobalPool(InferContext& c);
void inferGemm(InferContext& c, size_t right);
void inferLayerNormalization(InferContext& c);
void inferFusedConv(InferContext& c);
Dims dimsOfConvolution(InferContext& c, size_t weights);
Dims dimsOfProduct(InferContext& c, const Dims& a, const Dims& b);

// Steps that several expansions share.
Slot channelsFirst(Expansion& e, Slot image);
Slot channelsLast(Expansion& e, Slot image);
/// With the node's bias and activation. `start`, if given, is added before the activation.
Slot fusedConv(Expansion& e, Slot image, Slot weights, Slot start);

}  // namespace irscope
