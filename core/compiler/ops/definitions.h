#pragma once

#include <vector>

#include "core/compiler/ops/eval_context.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/support/error.h"

// What the files that define ops have in common. Each lists its ops in one of these functions.

namespace irscope {

using OpList = std::vector<OpDef>;

OpList unaryOps();
OpList binaryOps();
OpList shapeOps();
OpList movementOps();
OpList gatherOps();
OpList reductionOps();
OpList selectionOps();
OpList convolutionOps();
OpList poolingOps();
OpList resizeOps();
OpList matrixOps();
OpList normalizationOps();
OpList quantizationOps();
OpList recurrentOps();
OpList attentionOps();
OpList sequenceOps();

/// For a struct with the static functions `infer` and `evaluate`.
template <typename Op>
OpDef define(std::string_view name, size_t requiredOperands, Fusion fusion = Fusion::None) {
  return {name, requiredOperands, Op::infer, Op::evaluate, fusion};
}

// Rules that the quantised ops share with the float ones. The numbers are operands.
void inferConv(InferContext& c, size_t weights);
void inferMatMul(InferContext& c, size_t right);
void inferPool(InferContext& c);
void inferGlobalPool(InferContext& c);

/// c[rows][columns] += a[rows][depth] * b[depth][columns]; the rows of `c` are `pitch` apart.
void multiplyAdd(const double* a, const double* b, double* c, int64_t rows, int64_t depth,
                 int64_t columns, int64_t pitch);

}  // namespace irscope
