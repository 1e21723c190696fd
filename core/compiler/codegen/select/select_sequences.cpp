#include <algorithm>

#include "core/compiler/codegen/select/selectors.h"
#include "core/compiler/ir/schedule.h"
#include "core/compiler/ops/op_def.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// Each form that these refuse is left to the op's plain definition, which also says what is wrong.
class SequenceOp {
 public:
  SequenceOp(const PlanBuilder& builder, const Node& op) : builder_(builder), op_(op) {}

  std::optional<KernelSpec> select() const {
    const auto isOther = [&](Value value) {
      return value && builder_.dtype(value) != DType::F32 && builder_.dtype(value) != DType::I32 &&
             builder_.dtype(value) != DType::I64;
    };
    if (!op_.operand(0) || builder_.dtype(op_.operand(0)) != DType::F32 ||
        elementCount(shape(0)) == 0 || std::ranges::any_of(op_.operands, isOther))
      return std::nullopt;
    if (op_.is("LSTM") || op_.is("GRU")) return recurrence();
    if (op_.domain != "com.microsoft" || op_.results.empty() || !gives(0)) return std::nullopt;
    if (op_.op == "SkipLayerNormalization") return skipNormalization(true);
    if (op_.op == "SkipSimplifiedLayerNormalization") return skipNormalization(false);
    if (op_.op == "RotaryEmbedding") return rotary();
    return op_.op == "GroupQueryAttention" ? attention() : std::nullopt;
  }

 private:
  const Shape& shape(size_t place) const { return builder_.shape(op_.operand(place)); }
  bool has(size_t place, const Shape& wanted, DType dtype = DType::F32) const {
    return op_.operand(place) && shape(place) == wanted &&
           builder_.dtype(op_.operand(place)) == dtype;
  }
  bool mayHave(size_t place, const Shape& wanted) const {
    return !op_.operand(place) || has(place, wanted);
  }
  bool gives(size_t result) const {
    return result < op_.results.size() && !op_.results[result].name.empty();
  }

  std::optional<KernelSpec> recurrence() const {
    const Attributes& attributes = op_.attributes;
    std::vector<std::string> usual{"sigmoid", "tanh", "tanh"};
    usual.resize(op_.is("LSTM") ? 3 : 2);
    for (size_t i = 0; const std::string& name : attributes.texts("activations"))
      if (lowercase(name) != usual[i++ % usual.size()]) return std::nullopt;
    const Tensor lengths = builder_.constant(op_.operand(4));
    const auto isKnown = [&](size_t place) {
      return !op_.operand(place) || builder_.constant(op_.operand(place));
    };
    if (!isKnown(1) || !isKnown(2) || !isKnown(3) || !isKnown(4) || op_.operand(7) ||
        attributes.has("clip") || attributes.integer("layout") != 0 ||
        attributes.integer("input_forget") != 0 || elementCount(shape(2)) == 0 ||
        (lengths && lengths.toInts() != Shape(shape(0)[1], shape(0)[0])))
      return std::nullopt;
    return kernel::Recurrence{};
  }

  std::optional<KernelSpec> skipNormalization(bool centres) const {
    if (shape(0).empty()) return std::nullopt;
    const Shape row{shape(0).back()};
    if (!has(1, shape(0)) || !has(2, row) || !mayHave(3, row) || !mayHave(4, row) || gives(1) ||
        gives(2))
      return std::nullopt;
    return kernel::SkipNormalization{centres};
  }

  std::optional<KernelSpec> rotary() const {
    if (builder_.dtype(op_.operand(1)) != DType::I64 || !has(2, shape(2)) || !has(3, shape(2)))
      return std::nullopt;
    return kernel::Rotary{rotatedHeadsOf(op_.attributes, shape(0), shape(2))};
  }

  std::optional<KernelSpec> attention() const {
    const Tensor total = builder_.constant(op_.operand(grouped::Total));
    if (!total || total.size() != 1 || !gives(1) || !gives(2)) return std::nullopt;
    const GroupedAttention form(op_, shape(0), total.toInts()[0]);
    const Shape fresh{form.batch, form.length, form.keyHeads * form.headSize};
    const bool hasPast = static_cast<bool>(op_.operand(grouped::PastKey));
    const Shape past{form.batch, form.keyHeads, hasPast ? shape(grouped::PastKey)[2] : 0,
                     form.headSize};
    const bool hasTables = op_.operand(grouped::Cosines) && shape(grouped::Cosines).size() == 2 &&
                           2 * shape(grouped::Cosines)[1] <= form.headSize &&
                           has(grouped::Cosines, shape(grouped::Cosines)) &&
                           has(grouped::Sines, shape(grouped::Cosines));
    if ((!form.isPacked && !(has(grouped::Key, fresh) && has(grouped::Value, fresh))) ||
        (hasPast && !(has(grouped::PastKey, past) && has(grouped::PastValue, past))) ||
        !(has(grouped::LastKeys, {form.batch}, DType::I32) ||
          has(grouped::LastKeys, {form.batch, 1}, DType::I32)) ||
        (form.rotates && !hasTables) || op_.operand(grouped::Positions))
      return std::nullopt;
    return kernel::Attention{form};
  }

  const PlanBuilder& builder_;
  const Node& op_;
};

}  // namespace

std::optional<KernelSpec> sequenceKernelFor(const PlanBuilder& builder, const Node& op) try {
  return SequenceOp(builder, op).select();
} catch (const Unsupported&) {
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace irscope
