#include "core/compiler/sources/logs/op_kinds/linalg_generic.h"

#include <algorithm>
#include <span>

#include "core/compiler/sources/logs/op_kinds/op_kinds.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

constexpr size_t kMostSteps = 5;

/// The index of each axis of an operand: "d0", "d2 + d5".
using IndexMap = std::vector<std::string_view>;

struct Step {
  std::string word;
  std::string kind;
};

bool isCast(std::string_view op) {
  return startsWithAny(op, {"arith.ext", "arith.trunc", "arith.index_cast", "arith.bitcast"}) ||
         endsWithAny(op, {"tofp", "fptosi", "fptoui"});
}

bool mentions(std::string_view expression, std::string_view loop) {
  for (size_t at = 0; (at = expression.find(loop, at)) != kNowhere; at += loop.size())
    if (!isDigit(charAt(expression, at + loop.size()))) return true;
  return false;
}

class Generic {
 public:
  explicit Generic(OpView& op) : op_(op), maps_(op.text({"indexing_maps"})) {
    for (std::string_view rest = maps_; !(rest = after(rest, "->")).empty();)
      indices_.push_back(splitList(enclosed(rest, '(')));
    for (size_t loop = 0; const std::string_view type : splitList(enclosed(iterators_, '['))) {
      if (contains(type, "reduction")) reduced_.push_back(cat('d', loop));
      ++loop;
    }
    for (const NodeId id : op.node.body().nodes) {
      const Node& node = op.nodes.at(id);
      if (node.isOp()) body_.push_back(&node);
      if (node.role == Role::Terminator) yielded_ = node.operands;
    }
  }

  Step describe() {
    if (yielded_.empty() || iterators_.empty()) return {};
    return reduced_.empty() ? describeElementwise() : describeReduction();
  }

 private:
  const Node& producerOf(Value value) const { return op_.nodes.at(value.node); }

  bool isZero(Value value) const {
    const Node& node = producerOf(value);
    return node.role == Role::Constant && node.data && node.data.size() == 1 &&
           node.data.at(0) == 0;
  }

  /// A maximum or a minimum may be written as a comparison and a choice.
  Step stepOf(const Node& node) const {
    std::string kind(kindOfOp(node.op, Format::Mlir));
    std::span<const Value> compared = node.operands;
    if (node.op == "arith.select" && node.operands.size() == 3) {
      const Node& test = producerOf(node.operands[0]);
      const std::string predicate =
          test.attributes.has("syntax") ? toString(*test.attributes.find("syntax")) : "";
      compared = compared.subspan(1);
      const bool isGreater = contains(predicate, "gt") || contains(predicate, "ge");
      if (test.op.starts_with("arith.cmp") &&
          std::ranges::is_permutation(test.operands, compared) &&
          (isGreater || contains(predicate, "lt") || contains(predicate, "le")))
        kind = isGreater == (test.operands[0] == compared[0]) ? "Max" : "Min";
    }
    if (kind == "Max" && std::ranges::any_of(compared, [&](Value v) { return isZero(v); }))
      kind = "Relu";
    if (isCast(node.op)) kind = "Cast";
    return {kind.empty() ? std::string(lastComponent(node.op)) : lowercase(kind), kind};
  }

  std::vector<Step> steps() const {
    const bool chooses = std::ranges::count(body_, "arith.select", &Node::op) > 0;
    std::vector<Step> steps;
    for (const Node* node : body_)
      if (!chooses || !node->op.starts_with("arith.cmp")) steps.push_back(stepOf(*node));
    const auto isCastStep = [](const Step& step) { return step.kind == "Cast"; };
    if (!std::ranges::all_of(steps, isCastStep)) std::erase_if(steps, isCastStep);
    return steps;
  }

  static std::string wordsOf(std::span<const Step> steps) {
    return join(steps.first(std::min(steps.size(), kMostSteps)), " + ",
                [](const Step& step) { return step.word; }) +
           (steps.size() > kMostSteps ? cat(" + ", steps.size() - kMostSteps, " more") : "");
  }

  Step describeElementwise() const {
    if (std::ranges::count(body_, "tensor.extract", &Node::op) > 0) return {"gather", "Gather"};
    const std::vector<Step> all = steps();
    if (std::ranges::count(all, "index", &Step::word) > 0) return {wordsOf(all), {}};
    if (!all.empty()) return {wordsOf(all), all.front().kind};
    const std::vector<NodeId>& arguments = op_.node.body().arguments;
    if (std::ranges::count(arguments, yielded_[0].node) == 0) return {"fill", "ConstantOfShape"};
    if (indices_.size() != 2) return {};
    if (indices_[0] == indices_[1]) return {"copy", "Identity"};
    if (std::ranges::is_permutation(indices_[0], indices_[1])) return {"transpose", "Transpose"};
    const auto isKept = [&](std::string_view index) {
      return index == "0" || std::ranges::count(indices_[1], index) > 0;
    };
    return std::ranges::all_of(indices_[0], isKept) ? Step{"broadcast", "Expand"} : Step{};
  }

  bool isReduced(std::string_view index) const {
    return std::ranges::any_of(reduced_,
                               [&](const std::string& loop) { return mentions(index, loop); });
  }

  bool hasWindow() const {
    return !indices_.empty() && std::ranges::any_of(indices_[0], [&](std::string_view index) {
      return contains(index, "+") && isReduced(index);
    });
  }

  Step describeReduction() {
    const std::vector<Step> all = steps();
    if (all.empty() || indices_.size() < 2) return {};
    if (yielded_.size() > 1) return {cat("reduce ", wordsOf(all)), {}};
    const std::string& combiner = all.back().kind;
    const auto sums = [&](const IndexMap& map) {
      return std::ranges::any_of(map, [&](std::string_view index) { return isReduced(index); });
    };
    if (all.size() == 2 && all[0].kind == "Mul" && combiner == "Add" && indices_.size() == 3 &&
        sums(indices_[0]) && sums(indices_[1]) && indices_[0] != indices_[1]) {
      op_.node.attributes.set("terms", termsOfSum());
      return hasWindow() ? Step{"conv", "Conv"} : Step{"matmul", "MatMul"};
    }
    if (!isAnyOf(combiner, {"Add", "Mul", "Max", "Min"})) return {cat("reduce ", wordsOf(all)), {}};
    const std::string how = combiner == "Add" ? "Sum" : combiner == "Mul" ? "Prod" : combiner;
    const std::string ahead =
        all.size() > 1 ? wordsOf(std::span(all).first(all.size() - 1)) + " + " : "";
    if (hasWindow()) return {cat(ahead, lowercase(how), " pool"), how == "Max" ? "MaxPool" : ""};
    return {cat(ahead, "reduce ", lowercase(how)), "Reduce" + how};
  }

  /// 0 if it is not static.
  int64_t termsOfSum() const {
    int64_t terms = 1;
    for (const std::string& loop : reduced_) {
      int64_t extent = 0;
      for (size_t operand = 0; operand < 2; ++operand) {
        const size_t axis = std::ranges::find(indices_[operand], loop) - indices_[operand].begin();
        const auto dims = op_.operandDims(operand);
        if (dims && axis < std::min(dims->size(), indices_[operand].size()) &&
            (*dims)[axis].isStatic())
          extent = (*dims)[axis].value();
      }
      if (__builtin_mul_overflow(terms, extent, &terms)) return 0;
    }
    return terms;
  }

  OpView& op_;
  std::string maps_;
  std::string iterators_ = op_.text({"iterator_types"});
  /// Of each operand.
  std::vector<IndexMap> indices_;
  std::vector<std::string> reduced_;
  std::vector<const Node*> body_;
  std::vector<Value> yielded_;
};

}  // namespace

std::string describeGeneric(OpView& op) {
  if (op.node.regions.empty()) return {};
  Step step = Generic(op).describe();
  if (!step.word.empty()) op.node.attributes.set(kComputes, std::move(step.word));
  return step.kind;
}

}  // namespace irscope::dumps
