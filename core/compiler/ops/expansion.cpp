#include "core/compiler/ops/expansion.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/ops/eval_context.h"
#include "core/compiler/ops/indexing.h"
#include "core/support/error.h"

namespace irscope {
namespace {

class TensorExpansion final : public Expansion {
 public:
  explicit TensorExpansion(EvalContext& c) : Expansion(c.node(), c.operandCount()), context_(c) {
    for (size_t i = 0; i < c.operandCount(); ++i) slots_.push_back(c.operand(i));
  }

  void run() {
    const std::vector<Slot> results = follow(context_.types());
    for (size_t i = 0; i < results.size(); ++i)
      if (results[i]) context_.set(slots_[*results[i]].castTo(context_.dtype(i)), i);
  }

  Slot constant(const Tensor& value) override {
    slots_.push_back(value);
    return slots_.size() - 1;
  }

 private:
  const Tensor& valueAt(size_t slot) const override { return slots_[slot]; }
  Slot moveSlot(size_t slot, const Move& move) override { return constant(move(slots_[slot])); }

  std::vector<Slot> applyStep(const Node& step, const std::vector<Slot>& operands) override {
    std::vector<Tensor> values;
    for (const Slot operand : operands) {
      const Tensor value = operand ? slots_[*operand] : Tensor();
      // Weights and tables are too large to widen, and lose nothing as they are.
      const bool stays = values.size() == 1 ? step.def->arithmetic == Arithmetic::Products
                                            : step.def->has(Trait::PicksElements);
      values.push_back(isFloat(value.dtype()) && !stays ? value.castTo(DType::F64) : value);
    }
    std::vector<Slot> results;
    for (const Tensor& result : evaluate(step, values)) results.push_back(constant(result));
    return results;
  }

  EvalContext& context_;
  std::vector<Tensor> slots_;
};

}  // namespace

Expansion::Slot Expansion::operand(size_t index) const {
  return index < operandCount_ && valueAt(index) ? Slot(index) : std::nullopt;
}

size_t Expansion::indexOf(Slot slot) const {
  if (!slot) fail("an operand is missing");
  return *slot;
}

Expansion::Slot Expansion::apply(std::string_view op, const std::vector<Slot>& operands,
                                 Attributes attributes) {
  return applyForAll(1, op, operands, std::move(attributes)).front();
}

std::vector<Expansion::Slot> Expansion::applyForAll(size_t resultCount, std::string_view op,
                                                    const std::vector<Slot>& operands,
                                                    Attributes attributes) {
  Node step = makeOp(op, node_.name, std::vector<Value>(operands.size()), std::move(attributes));
  if (!step.def || !step.def->evaluate) throw Unsupported(cat(node_.op, " with ", op));
  for (size_t i = 0; i < step.def->requiredOperands; ++i)
    indexOf(i < operands.size() ? operands[i] : std::nullopt);
  step.results.assign(resultCount, {.name = "step"});
  return applyStep(step, operands);
}

Expansion::Slot Expansion::reshaped(Slot slot, const Shape& shape) {
  if (elementCount(shape) != valueOf(slot).size())
    fail(typeText(valueOf(slot)), " cannot be read as ", toString(shape));
  return moved(slot, [&](const Tensor& tensor) { return tensor.reshaped(shape); });
}

Expansion::Slot Expansion::transposed(Slot slot, const std::vector<int64_t>& permutation) {
  if (valueOf(slot).rank() != std::ssize(permutation))
    fail(typeText(valueOf(slot)), " must have rank ", permutation.size());
  if (std::ranges::is_sorted(permutation)) return slot;
  return moved(slot, [&](const Tensor& tensor) { return transpose(tensor, permutation); });
}

Expansion::Slot Expansion::sliced(Slot slot, int64_t first, int64_t count) {
  const Shape whole = shape(slot);
  if (whole.empty() || first < 0 || count < 0 || count > whole.back() - first)
    fail(typeText(valueOf(slot)), " has no ", count, " columns from ", first, " on");
  std::vector<int64_t> columns(count);
  std::iota(columns.begin(), columns.end(), first);
  return moved(slot, [&](const Tensor& tensor) { return take(tensor, whole.size() - 1, columns); });
}

bool Expansion::wants(size_t result) const {
  return result < node_.results.size() && !node_.results[result].name.empty();
}

void Expansion::set(Slot slot, size_t result) {
  if (result < results_.size()) results_[result] = slot;
}

std::vector<Expansion::Slot> Expansion::follow(std::span<const Type> types) {
  results_.assign(node_.results.size(), std::nullopt);
  node_.def->expand(*this);
  for (size_t i = 0; i < results_.size(); ++i) {
    if (!results_[i] && wants(i)) throw Unsupported(cat("result ", i, " of ", node_.op));
    if (results_[i] && types[i].staticShape() != shape(results_[i]))
      fail("its operands give ", toString(shape(results_[i])), " and not ", types[i].toString());
  }
  return results_;
}

void evaluateExpanded(EvalContext& c) { TensorExpansion(c).run(); }

}  // namespace irscope
