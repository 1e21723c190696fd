#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/canonical/patterns.h"

namespace irscope {
namespace {

/// The operand that the root gives back unchanged; else no value.
Value passedThrough(const Match& match) {
  const Node& node = match.root();
  const Value first = node.operand(0);
  const auto onlyIf = [&](bool holds) { return holds ? first : Value{}; };
  if (node.is("Identity") || (node.is("Concat") && node.operands.size() == 1)) return first;
  if ((node.def && node.def->fusion == Fusion::View) || node.is("Expand") || node.is("Tile"))
    return onlyIf(keepsShape(match, first));
  if (node.is("Pad")) return onlyIf(isFilledWith(match, node.operand(1), 0));
  if (node.is("Dropout"))
    return onlyIf((!node.operand(2) || isFilledWith(match, node.operand(2), 0)) &&
                  (node.results.size() == 1 || match.rewriter().useCount(node.result(1)) == 0));
  if (node.is("Cast") || node.is("CastLike")) {
    const DType from = match.rewriter().type(first).dtype;
    return onlyIf(from != DType::Unknown && from == node.results[0].type.dtype);
  }
  if (node.is("Transpose"))
    return onlyIf(node.attributes.has("perm") &&
                  std::ranges::is_sorted(node.attributes.integers("perm")));
  if (node.is("Slice"))
    return onlyIf(keepsShape(match, first) &&
                  (!node.operand(4) || isFilledWith(match, node.operand(4), 1)));

  if (node.is("Pow"))
    return onlyIf(isFilledWith(match, node.operand(1), 1) && keepsShape(match, first));
  if (node.is("Sum") || node.is("Min") || node.is("Max")) return onlyIf(node.operands.size() == 1);
  if (node.is("Split")) return onlyIf(node.results.size() == 1);
  if (node.is("Relu") || node.is("Abs")) return onlyIf(match.producer(first, node.kind) != nullptr);
  if (node.is("Not") || node.is("Neg")) {
    const Node* inner = match.producer(first, node.kind);
    return inner ? inner->operand(0) : Value{};
  }
  if (node.is("Where")) {
    for (const size_t side : {1, 2})
      if (isFilledWith(match, first, side == 1 ? 1 : 0) && keepsShape(match, node.operand(side)))
        return node.operand(side);
  }

  const bool isSum = node.is("Add") || node.is("Sub");
  if (!isSum && !node.is("Mul") && !node.is("Div")) return {};
  const Value second = node.operand(1);
  if (isFilledWith(match, second, isSum ? 0 : 1) && keepsShape(match, first)) return first;
  const bool commutes = node.is("Add") || node.is("Mul");
  return commutes && isFilledWith(match, first, isSum ? 0 : 1) && keepsShape(match, second)
             ? second
             : Value{};
}

bool dropIdentity(const Match& match) {
  const Value same = passedThrough(match);
  return same && match.replace({}, [&] { return same; });
}

bool castLikeToCast(const Match& match) {
  const DType to = match.root().results[0].type.dtype;
  if (!isNumeric(to)) return false;
  return match.replace({}, [&] {
    return match.op("Cast", "", {match.root().operand(0)}, {{"to", static_cast<int64_t>(to)}});
  });
}

bool holdsEveryValueOf(DType wide, DType narrow) {
  if (narrow == DType::Bool) return isNumeric(wide);
  if (!isNumeric(narrow) || bitWidth(wide) <= bitWidth(narrow)) return false;
  if (isFloat(wide)) return isFloat(narrow) || bitWidth(wide) >= 2 * bitWidth(narrow);
  return isInteger(narrow) && (wide == DType::I16 || wide == DType::I32 || wide == DType::I64);
}

bool mergeCasts(const Match& match) {
  const Node* inner = match.producer(match.root().operand(0), "Cast");
  if (!inner) return false;
  const DType from = match.rewriter().type(inner->operand(0)).dtype;
  const DType via = inner->results[0].type.dtype;
  const DType to = match.root().results[0].type.dtype;
  if (!holdsEveryValueOf(via, from) || !isNumeric(to))
    return match.decline("the inner Cast may change values");
  if (isInteger(from) && isFloat(via) && isInteger(to) && to != from &&
      !holdsEveryValueOf(to, from))
    return match.decline("floats and integers overflow differently");
  return match.replace({inner->id}, [&] {
    return to == from ? inner->operand(0)
                      : match.op("Cast", "", {inner->operand(0)}, match.root().attributes);
  });
}

/// On the last axis, the meaning before opset 13 and today's agree.
bool modernizeSoftmax(const Match& match) {
  const Node& node = match.root();
  const Dims* dims = node.attributes.has("flatten") ? match.dims(node.result()) : nullptr;
  if (!dims || !node.domain.empty() || node.attributes.integer("axis") != std::ssize(*dims) - 1)
    return false;
  return match.rewrite({}, [&] {
    match.rewriter().update(node.id, [](Node& changed) { changed.attributes.erase("flatten"); });
  });
}

}  // namespace

bool keepsShape(const Match& match, Value operand) {
  const Dims* before = match.dims(operand);
  const Dims* after = match.dims(match.root().result());
  return before && after && std::ranges::equal(*before, *after, [](Dim a, Dim b) {
           return equal(a, b) == Answer::Yes;
         });
}

bool isFilledWith(const Match& match, Value value, double filler) {
  const Tensor* data = match.rewriter().constant(value);
  return data && isNumeric(data->dtype()) && data->size() <= kMaxContents &&
         std::ranges::all_of(data->toDoubles(), [&](double element) { return element == filler; });
}

std::vector<Pattern> identityPatterns() {
  return {{"drop-identity", "", dropIdentity},
          {"castlike-to-cast", "CastLike", castLikeToCast},
          {"merge-casts", "Cast", mergeCasts},
          {"last-axis-softmax", "", modernizeSoftmax}};
}

}  // namespace irscope
