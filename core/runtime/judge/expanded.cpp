#include "core/runtime/judge/expanded.h"

#include "core/compiler/ops/expansion.h"
#include "core/compiler/ops/infer_context.h"

namespace irscope {
namespace {

class EstimateExpansion final : public Expansion {
 public:
  EstimateExpansion(const Node& op, std::vector<Estimate> operands, const StepEstimator& estimate)
      : Expansion(op, operands.size()), slots_(std::move(operands)), estimate_(estimate) {}

  std::vector<Estimate> run(std::span<const Type> types) {
    std::vector<Estimate> results;
    for (const Slot slot : follow(types)) results.push_back(at(slot));
    return results;
  }

  Slot constant(const Tensor& value) override {
    // Its width must not pass for the precision that the steps compute in.
    return add({.value = value, .dtype = isFloat(value.dtype()) ? DType::F32 : value.dtype()});
  }

 private:
  Estimate at(Slot slot) const { return slot ? slots_[*slot] : Estimate{}; }
  Slot add(Estimate estimate) {
    slots_.push_back(std::move(estimate));
    return slots_.size() - 1;
  }

  const Tensor& valueAt(size_t slot) const override { return slots_[slot].value; }

  Slot moveSlot(size_t slot, const Move& move) override {
    Estimate estimate = slots_[slot];
    estimate.value = move(estimate.value);
    if (estimate.error) estimate.error = move(estimate.error);
    return add(std::move(estimate));
  }

  std::vector<Slot> applyStep(const Node& step, const std::vector<Slot>& operands) override {
    std::vector<Estimate> given(operands.size());
    for (size_t i = 0; i < given.size(); ++i) given[i] = at(operands[i]);
    std::vector<Slot> results;
    for (Estimate& result : estimate_(step, given)) results.push_back(add(std::move(result)));
    return results;
  }

  std::vector<Estimate> slots_;
  const StepEstimator& estimate_;
};

}  // namespace

std::vector<Estimate> estimateExpanded(const Node& op, std::vector<Estimate> operands,
                                       std::span<const Type> types, const StepEstimator& estimate) {
  return EstimateExpansion(op, std::move(operands), estimate).run(types);
}

std::vector<Type> resultTypesFor(const Node& op, std::span<const Estimate> operands) {
  std::vector<Type> types(operands.size());
  std::vector<const Type*> given(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].value) continue;
    const Shape& shape = operands[i].value.shape();
    given[i] = &(types[i] = Type::tensor(operands[i].dtype, {shape.begin(), shape.end()}));
    // It may be a length.
    if (operands[i].value.size() == 1 && !operands[i].isReal())
      types[i] = Type::of(operands[i].value);
  }
  return InferContext::applyAlone(op, given);
}

}  // namespace irscope
