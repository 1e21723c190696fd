#pragma once

#include <vector>

#include "core/compiler/ops/eval_context.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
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

/// For a list of ops that all round nothing.
inline OpList allExact(OpList ops) {
  for (OpDef& op : ops) op.arithmetic = Arithmetic::Exact;
  return ops;
}

/// For definitions that compare or divide in int64: throws `Unsupported` for a u64 beyond that.
void requireSignedRange(const EvalContext& c);

// Rules that the quantised ops share with the float ones. The numbers are operands.
void inferConv(InferContext& c, size_t weights);
void inferMatMul(InferContext& c, size_t right);
void inferPool(InferContext& c);
void inferGlobalPool(InferContext& c);

}  // namespace irscope
