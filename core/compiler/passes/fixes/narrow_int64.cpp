#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Doubles hold every bound that matters exactly, and do not overflow.
struct ValueRange {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;

  static ValueRange over(const std::vector<double>& values) {
    if (values.empty()) return {0, 0};
    return {std::ranges::min(values), std::ranges::max(values)};
  }
  bool fitsInt32() const { return least >= INT32_MIN && most <= INT32_MAX; }
};

using dumps::isAnyOf;

/// The operands of an op that have the type of its data, where that may be i32. Others, such as a
/// Reshape's shape, have to stay i64.
std::vector<size_t> dataOperandsOf(const Node& node) {
  if (node.is("Where")) return {1, 2};
  if (isAnyOf(node.kind, {"Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Concat", "Equal",
                          "Less", "LessOrEqual", "Greater", "GreaterOrEqual"})) {
    std::vector<size_t> all(node.operands.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  if (isAnyOf(node.kind, {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice",
                          "Expand", "Tile", "Gather", "Abs", "Neg", "Cast"}))
    return {0};
  return {};
}

/// Proves bounds on the i64 tensors, and computes in i32 the ops whose operands and result fit.
class Narrower {
 public:
  explicit Narrower(Rewriter& rewriter) : rewriter_(rewriter), module_(*rewriter.base()) {}

  void run() {
    for (const Node* node : module_.ungrouped(module_.entry()->body())) {
      if (node->results.size() != 1) continue;
      if (isInt64(node->result())) bounds_[node->result()] = boundsOf(*node);
      if (node->isOp() && node->domain.empty()) narrow(*node);
    }
  }

 private:
  bool isInt64(Value value) const { return value && module_.type(value).dtype == DType::I64; }
  ValueRange at(Value value) const {
    return bounds_.contains(value) ? bounds_.at(value) : ValueRange{};
  }

  ValueRange boundsOf(const Node& node) const {
    if (node.role == Role::Constant && node.data) return ValueRange::over(node.data.toDoubles());
    if (!node.isOp() || !node.operand(0)) return {};
    const Type& first = module_.type(node.operand(0));
    if (isAnyOf(node.kind, {"ArgMax", "ArgMin"}) && first.staticShape())
      return {0, static_cast<double>(elementCount(*first.staticShape()))};
    if (node.is("Cast") && first.dtype == DType::Bool) return {0, 1};
    if (node.is("Cast") && first.dtype == DType::I32) return {INT32_MIN, INT32_MAX};
    if (node.is("Cast") && isInteger(first.dtype) && bitWidth(first.dtype) < 32)
      return {INT16_MIN, UINT16_MAX};

    std::vector<double> ends;
    for (const size_t i : dataOperandsOf(node)) {
      if (!at(node.operand(i)).fitsInt32()) return {};
      ends.insert(ends.end(), {at(node.operand(i)).least, at(node.operand(i)).most});
    }
    if (ends.empty()) return {};
    if (node.is("Add")) return {ends[0] + ends[2], ends[1] + ends[3]};
    if (node.is("Sub")) return {ends[0] - ends[3], ends[1] - ends[2]};
    if (node.is("Mul"))
      return ValueRange::over(
          {ends[0] * ends[2], ends[0] * ends[3], ends[1] * ends[2], ends[1] * ends[3]});
    const ValueRange hull = ValueRange::over(ends);
    const double largest = std::max(-hull.least, hull.most);
    return isAnyOf(node.kind, {"Div", "Mod", "Abs", "Neg"}) ? ValueRange{-largest, largest} : hull;
  }

  /// An index that is valid for an axis of a static size fits, whatever is known of it.
  bool hasNarrowIndices(const Node& node) const {
    if (!isAnyOf(node.kind, {"Gather", "GatherElements", "ScatterElements"}) ||
        !isInt64(node.operand(1)))
      return false;
    const auto shape = module_.type(node.operand(0)).staticShape();
    return at(node.operand(1)).fitsInt32() ||
           (shape && !shape->empty() && std::ranges::max(*shape) <= INT32_MAX);
  }

  void narrow(const Node& original) {
    std::vector<size_t> operands = dataOperandsOf(original);
    const bool fits = !operands.empty() &&
                      (!isInt64(original.result()) || at(original.result()).fitsInt32()) &&
                      std::ranges::all_of(
                          operands, [&](size_t i) { return at(original.operand(i)).fitsInt32(); });
    if (!fits) operands.clear();
    const bool widens = fits && isInt64(original.result()) && !original.is("Cast");
    if (hasNarrowIndices(original)) operands.push_back(1);
    // A Cast straight after an ArgMax is as narrow as it gets.
    if (operands.empty() || (original.is("Cast") && !narrowed_.contains(original.operand(0))))
      return;

    Match::Declines declines;
    const Match match(rewriter_, "narrow-int64", rewriter_.node(original.id), declines);
    match.replace({}, [&] {
      std::vector<Value> values = match.root().operands;
      for (const size_t i : operands) values[i] = inInt32(match, original.operand(i), values[i]);
      const Value result = match.op(original.kind, "", values, original.attributes);
      if (!widens) return result;
      narrowed_[original.result()] = result;
      return match.op("Cast", ".i64", {result}, {{"to", static_cast<int64_t>(DType::I64)}});
    });
  }

  /// `now` is what has taken the place of `original`.
  Value inInt32(const Match& match, Value original, Value now) {
    if (narrowed_.contains(original) && rewriter_.find(narrowed_.at(original).node))
      return narrowed_.at(original);
    const Node& source = rewriter_.producer(now);
    const std::string suffix = cat(".i32.", narrowed_.size());
    if (source.role == Role::Constant && source.data)
      return match.constant(suffix, source.data.castTo(DType::I32));
    // A widening Cast is passed over.
    const bool isWidened = source.is("Cast") &&
                           bitWidth(rewriter_.type(source.operand(0)).dtype) <= 32 &&
                           at(original).fitsInt32();
    const Value from = isWidened ? source.operand(0) : now;
    if (rewriter_.type(from).dtype == DType::I32) return from;
    return narrowed_[original] =
               match.op("Cast", suffix, {from}, {{"to", static_cast<int64_t>(DType::I32)}});
  }

  Rewriter& rewriter_;
  const Module& module_;
  /// By the values of the stage before.
  std::unordered_map<Value, ValueRange> bounds_;
  std::unordered_map<Value, Value> narrowed_;
};

FixPass narrowInt64() {
  return {.id = "narrow-int64",
          .title = "Compute in int32 where the values fit",
          .rank = 26,
          .pass = {.summary = "Indices, and int64 ops whose values are proved to fit, become "
                              "int32. Inputs and outputs keep their types.",
                   .run = [](Rewriter& rewriter, const Progress&) { Narrower(rewriter).run(); }},
          .needsTarget = true};
}

const FixRegistration kNarrowInt64{narrowInt64};

}  // namespace
}  // namespace irscope
