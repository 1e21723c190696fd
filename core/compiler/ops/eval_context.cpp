#include "core/compiler/ops/eval_context.h"

#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/op_def.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// Low-bit tensors are packed, and hold nothing to compute with: most ops must not see one.
bool takesLowBits(const Node& node) {
  return node.def->fusion == Fusion::View || node.def->has(Trait::TakesLowBits);
}

}  // namespace

std::vector<Tensor> EvalContext::apply(const Node& node, std::span<const Tensor> operands,
                                       std::span<const Type> types) {
  const auto requireNumeric = [&](DType dtype) {
    if (!isNumeric(dtype) && !(isLowBit(dtype) && takesLowBits(node)))
      throw Unsupported(cat(node.op, " on ", nameOf(dtype)));
  };
  for (const Tensor& operand : operands)
    if (operand) requireNumeric(operand.dtype());
  requireNumeric(types.front().dtype);

  EvalContext c(node, operands, types);
  node.def->evaluate(c);
  for (size_t i = 0; i < c.results_.size(); ++i)
    if (c.wants(i) && !c.results_[i]) throw Unsupported(cat("result ", i, " of ", node.op));
  return std::move(c.results_);
}

Tensor EvalContext::broadcast(size_t operand) const {
  return broadcastTo(operands_[operand], shape());
}

int64_t EvalContext::integer(size_t operand) const {
  if (operands_[operand].size() != 1) fail("operand ", operand, " must hold one value");
  return operands_[operand].toInts()[0];
}

bool EvalContext::wants(size_t result) const {
  return result < node_.results.size() && !node_.results[result].name.empty();
}

Shape EvalContext::shape(size_t result) const {
  auto shape = types_[result].staticShape();
  if (!shape) throw Unsupported(cat(node_.op, " whose result's size cannot be worked out"));
  return std::move(*shape);
}

void EvalContext::set(Tensor tensor, size_t result) {
  if (result < results_.size()) results_[result] = std::move(tensor);
}

void EvalContext::set(const std::vector<double>& values, size_t result) {
  if (result < results_.size())
    set(Tensor::fromDoubles(dtype(result), shape(result), values), result);
}

void EvalContext::set(const std::vector<int64_t>& values, size_t result) {
  if (result < results_.size()) set(Tensor::fromInts(dtype(result), shape(result), values), result);
}

std::vector<Type> resultTypesFor(const Node& node, std::span<const Tensor> operands) {
  std::vector<Type> known(operands.size());
  std::vector<const Type*> given(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]) continue;
    known[i] = Type::of(operands[i]);
    given[i] = &known[i];
  }
  return InferContext::applyAlone(node, given);
}

std::vector<Tensor> evaluate(const Node& node, std::span<const Tensor> operands) {
  if (!node.def || !node.def->evaluate) throw Unsupported(node.op);
  const std::vector<Type> types = resultTypesFor(node, operands);
  try {
    return EvalContext::apply(node, operands, types);
  } catch (const Error& error) {
    fail(describe(node), ": ", error.what());
  } catch (const std::bad_alloc&) {
    fail(describe(node), ": its result, ", types[0].toString(), ", does not fit in memory");
  } catch (const std::length_error&) {
    fail(describe(node), ": its result, ", types[0].toString(), ", does not fit in memory");
  }
}

}  // namespace irscope
