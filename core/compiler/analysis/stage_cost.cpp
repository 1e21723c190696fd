#include "core/compiler/analysis/stage_cost.h"

#include <algorithm>
#include <limits>
#include <set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/ir/dim_expr.h"
#include "core/compiler/ir/weights.h"
#include "core/support/text.h"

namespace irscope {
namespace {

void add(Total& total, std::optional<int64_t> amount) {
  if (!amount || *amount < 0 || *amount > std::numeric_limits<int64_t>::max() - total.known)
    total.isPartial = true;
  else
    total.known += *amount;
}

bool isFused(const Node& node) { return node.role == Role::Group && node.op == kFusedGroup; }

std::string labelOf(const Total& total, const std::string& amount) {
  if (!total.isPartial) return amount;
  return total.known == 0 ? "unknown" : "≥ " + amount;
}

std::optional<int64_t> bytesOfWeight(const Node& node) {
  if (node.data) return node.data.byteSize();
  return node.results.empty() ? 0 : node.results.front().type.byteSize();
}

std::string macsText(const Module& module, std::span<const NodeId> ops) try {
  Polynomial terms;
  bool isPartial = false;
  for (const NodeId id : ops) {
    const std::optional<Dim> macs = macsExpression(module, module.node(id));
    if (macs && !macs->hasUnknown())
      std::ranges::copy(DimExpr::termsOf(*macs), std::back_inserter(terms));
    else
      isPartial = true;
  }
  const Dim sum = DimExpr::canonical(std::move(terms));
  if (sum == Dim(0)) return isPartial ? "MACs unknown" : "";
  terms = DimExpr::termsOf(sum);
  const Term largest = std::ranges::max(terms, {}, &Term::coefficient);
  std::string text = metric(static_cast<double>(largest.coefficient));
  for (const Atom* factor : largest.factors) {
    if (factor->kind != Atom::Kind::Symbol) return "MACs vary with " + listed(sum.symbols(), 3);
    text += "·" + factor->text;
  }
  return cat(isPartial ? "≥ " : "", text, terms.size() > 1 ? " + …" : "", " MACs");
} catch (const Error&) {
  return "MACs unknown";
}

}  // namespace

std::string OpsCost::label() const {
  constexpr int64_t kLeastWeightBytes = 1024;
  if (weightBytes < kLeastWeightBytes) return macs;
  return macs.empty() ? byteSize(weightBytes) + " of weights"
                      : cat(macs, " · ", byteSize(weightBytes));
}

OpsCost costOf(const Module& module, std::span<const NodeId> ops) {
  std::set<NodeId> weights;
  Total bytes;
  for (const NodeId id : ops)
    for (const Value operand : module.node(id).operands)
      if (operand && holdsData(module.producer(operand)) && weights.insert(operand.node).second)
        add(bytes, bytesOfWeight(module.producer(operand)));
  return {macsText(module, ops), bytes.known};
}

StageCost costOf(const Module& module) {
  StageCost cost;
  Total weights;
  for (const Node* node : module.allNodes()) {
    if (holdsData(*node)) add(weights, bytesOfWeight(*node));
    if (node->isOp()) add(cost.macs, macsOf(module, *node));
    if ((!node->isOp() && !isFused(*node)) || isFused(module.node(module.parent(node->id))))
      continue;
    for (const Result& result : node->results)
      if (result.type.kind == TypeKind::Tensor || !result.type.isTyped())
        add(cost.resultBytes, result.type.byteSize());
  }
  cost.weightBytes = weights.known;
  return cost;
}

std::string macsLabel(const Total& macs) {
  return labelOf(macs, metric(static_cast<double>(macs.known)));
}

std::string bytesLabel(const Total& bytes) { return labelOf(bytes, byteSize(bytes.known)); }

}  // namespace irscope
