#include "core/runtime/accuracy/widening.h"

#include <algorithm>

#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

class Widener {
 public:
  Widener(Rewriter& ir, const Widening& widening) : ir_(ir), widening_(widening) {}

  void run() {
    const Module& base = *ir_.base();
    for (const Node* original : base.ungrouped(base.entry()->body())) {
      if (!ir_.find(original->id)) continue;
      const Node& op = ir_.node(original->id);
      const bool readsWide =
          std::ranges::any_of(op.operands, [&](Value operand) { return wide_.contains(operand); });
      const bool isChosen = widening_.results.contains(op.id);
      if (op.isOp() && op.def && op.regions.empty() &&
          (readsWide || isChosen || widening_.weights.contains(op.id)))
        ir_.transact("float", {op.id}, [&] {
          rewrite(op, isChosen || (readsWide && op.def->arithmetic == Arithmetic::Exact));
        });
    }
    for (const auto& [rounded, wide] : wide_)
      if (ir_.find(rounded.node) && ir_.isUnused(rounded.node))
        ir_.transact("float", {}, [&] { ir_.eraseIfUnused(rounded.node); });
  }

 private:
  Value cast(const Node& op, Value value, DType dtype) {
    return {ir_.insert(op.id, makeOp("Cast", cat(op.name, "/to_", nameOf(dtype)), {value},
                                     {{"to", static_cast<int64_t>(dtype)}})),
            0};
  }

  Value operandOf(const Node& op, size_t place) {
    const Value operand = op.operand(place);
    if (const auto part = widening_.weights.find(op.id); part != widening_.weights.end()) {
      const Tensor& original = place == 1 ? part->second->original : part->second->originalBias;
      if (place > 0 && original && operand)
        return ir_.insertConstant(op.id, original, op.name + "/float");
    }
    if (const auto known = wide_.find(operand); known != wide_.end()) return known->second;
    return operand && ir_.type(operand).dtype == DType::F16 ? cast(op, operand, DType::F32)
                                                            : operand;
  }

  void rewrite(const Node& op, bool keepsWide) {
    Node copy = op;
    for (size_t place = 0; place < op.operands.size(); ++place)
      copy.operands[place] = operandOf(op, place);
    for (Result& result : copy.results) result = {result.name.empty() ? "" : result.name + "/f32"};
    if (op.is("Cast") && op.results[0].type.dtype == DType::F16)
      copy.attributes.set("to", static_cast<int64_t>(DType::F32));
    const NodeId made = ir_.insert(op.id, std::move(copy));
    for (uint32_t index = 0; index < op.results.size(); ++index) {
      if (op.results[index].name.empty()) continue;
      const bool isHalf = op.results[index].type.dtype == DType::F16;
      const Value result = isHalf ? cast(op, {made, index}, DType::F16) : Value{made, index};
      ir_.replace(op.result(index), result);
      if (isHalf && keepsWide) wide_[result] = {made, index};
    }
    ir_.eraseIfUnused(op.id);
  }

  Rewriter& ir_;
  const Widening& widening_;
  /// By the rounded value.
  std::map<Value, Value> wide_;
};

}  // namespace

void widen(Rewriter& ir, const Widening& widening) {
  if (!widening.weights.empty() || !widening.results.empty()) Widener(ir, widening).run();
}

}  // namespace irscope
