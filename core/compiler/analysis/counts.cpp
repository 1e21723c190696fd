#include "core/compiler/analysis/counts.h"

#include <algorithm>

#include "core/compiler/ir/prefetch.h"
#include "core/compiler/ops/op_def.h"
#include "core/support/error.h"

namespace irscope {
namespace {

std::optional<Dim> symbolicMacs(const NodeTable& module, const Node& node) {
  const OperandDims operands = [&](size_t i) { return module.dims(node.operand(i)); };
  const Dims* result = node.results.empty() ? nullptr : module.dims(node.result());
  if (!operands(0) || !result || operands(0)->empty()) return std::nullopt;
  const MacsRule rule = namesakeOf(node).macs;
  return rule ? rule(node, operands, *result) : 0;
}

}  // namespace

OpCounts countOps(const Module& module) {
  const bool awaitsInference = !hasTypes(module);
  OpCounts counts;
  const std::vector<const Node*> nodes = module.allNodes();
  for (size_t i = 0; const Node* node : nodes) {
    prefetchAhead(i++, nodes);
    if (!node->isOp()) continue;
    ++counts.byOp[node->op];
    ++counts.ops;
    if (awaitsInference || node->isDynamic()) ++counts.dynamic;
    if (std::ranges::any_of(node->results, [](const Result& r) { return r.type.hasUnknown(); }))
      ++counts.unknown;
  }
  return counts;
}

std::map<std::string, int64_t> countKinds(const Module& module) {
  std::map<std::string, int64_t> kinds;
  for (const Node* node : module.allNodes())
    if (node->isOp() && !node->kind.empty()) ++kinds[node->kind];
  return kinds;
}

bool isHeavy(const Node& node) {
  const Family family = familyOf(node);
  return node.isOp() && (family == Family::Convolution || family == Family::Matrix);
}

std::optional<Dim> macsExpression(const NodeTable& module, const Node& node) {
  if (!isHeavy(node)) return 0;
  try {
    return symbolicMacs(module, node);
  } catch (const Error&) {
    return std::nullopt;  // Nonsense sizes in a broken file; inference reports those.
  }
}

std::optional<int64_t> macsOf(const NodeTable& module, const Node& node) {
  const auto macs = macsExpression(module, node);
  return macs && macs->isStatic() ? std::optional(macs->value()) : std::nullopt;
}

}  // namespace irscope
