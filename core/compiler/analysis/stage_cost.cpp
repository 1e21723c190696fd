#include "core/compiler/analysis/stage_cost.h"

#include <limits>

#include "core/compiler/analysis/counts.h"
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

}  // namespace

StageCost costOf(const Module& module) {
  StageCost cost;
  Total weights;
  for (const Node* node : module.allNodes()) {
    if (holdsData(*node)) {
      if (node->data)
        add(weights, node->data.byteSize());
      else if (!node->results.empty())
        add(weights, node->results.front().type.byteSize());
    }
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
