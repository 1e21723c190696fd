#include <algorithm>
#include <set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/origins.h"
#include "core/compiler/passes/parts/parts.h"

namespace irscope {
namespace {

bool hasSizeFromData(const Type& type) {
  return std::ranges::count(type.origins(), Cause::Data, &Origin::cause) > 0;
}

}  // namespace

PartNumbers partsEndingAt(const OpGraph& graph, const std::vector<Value>& cuts) {
  const auto isCut = [&](Value value) { return std::ranges::count(cuts, value) > 0; };
  std::vector<size_t> cutsBefore(graph.size());
  size_t last = 0;
  for (size_t op = 0; op < graph.size(); ++op) {
    for (const OpGraph::Input& input : graph.ops()[op].inputs)
      if (input.producer)
        cutsBefore[op] =
            std::max(cutsBefore[op], cutsBefore[*input.producer] + (isCut(input.value) ? 1 : 0));
    last = std::max(last, cutsBefore[op]);
  }
  PartNumbers numbers(graph.size(), last);
  for (size_t op = graph.size(); op-- > 0;) {
    if (std::ranges::count(cuts, graph.id(op), &Value::node) > 0) numbers[op] = cutsBefore[op];
    for (const size_t user : graph.ops()[op].users)
      numbers[op] = std::min(numbers[op], numbers[user]);
  }
  return numbers;
}

PartNumbers partsAroundData(const OpGraph& graph) {
  const Module& module = graph.module();
  std::set<NodeId> starts;
  for (const ShapeOrigin& origin : findOrigins(module).origins)
    for (NodeId id = origin.node; origin.cause == Cause::Data && id != NodeId::None;
         id = module.parent(id))
      starts.insert(id);

  PartNumbers numbers(graph.size());
  std::vector<bool> isWeight(graph.size());
  // Layers that work on all that a step has found, and the ops after them.
  std::vector<bool> isInLongLayers(graph.size());
  for (size_t op = 0; op < graph.size(); ++op) {
    const auto& inputs = graph.ops()[op].inputs;
    const auto holdsWeights = [&](const OpGraph::Input& input) {
      return input.isWeight || (input.producer && isWeight[*input.producer]);
    };
    isWeight[op] = std::ranges::all_of(inputs, holdsWeights);
    for (const OpGraph::Input& input : inputs)
      if (input.producer) numbers[op] = std::max(numbers[op], numbers[*input.producer]);
    const bool isLayer = isHeavy(graph.node(op)) && std::ranges::any_of(inputs, holdsWeights);
    const bool hasFoundSize = std::ranges::any_of(inputs, [&](const OpGraph::Input& input) {
      return input.producer && hasSizeFromData(module.type(input.value));
    });
    isInLongLayers[op] =
        (isLayer && hasFoundSize) || std::ranges::any_of(inputs, [&](const OpGraph::Input& input) {
          return input.producer && isInLongLayers[*input.producer];
        });
    const bool isOfStep = starts.contains(graph.id(op)) || (hasFoundSize && !isInLongLayers[op]);
    if (numbers[op] % 2 == 0 ? isOfStep : isLayer) ++numbers[op];
  }
  return numbers;
}

}  // namespace irscope
