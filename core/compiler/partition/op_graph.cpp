#include "core/compiler/partition/op_graph.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/compiler/ir/prefetch.h"
#include "core/compiler/ir/weights.h"

namespace irscope {

OpGraph::OpGraph(const Module& module, const Region& region) : module_(module) {
  absl::flat_hash_map<NodeId, size_t> indices;
  absl::flat_hash_map<NodeId, std::vector<Input>> behindStructure;
  const auto inputsOf = [&](const Node& node) {
    std::vector<Value> values = node.operands;
    std::ranges::copy(module.captures(node), std::back_inserter(values));
    std::vector<Input> inputs;
    inputs.reserve(values.size());
    for (const Value written : values) {
      const Value value = module.throughGroups(written);
      if (const auto op = indices.find(value.node); op != indices.end())
        inputs.push_back({value, op->second});
      else if (const auto behind = behindStructure.find(value.node);
               behind != behindStructure.end())
        std::ranges::copy(behind->second, std::back_inserter(inputs));
      else if (value)
        inputs.push_back({.value = value, .isWeight = holdsData(module.producer(value))});
    }
    return inputs;
  };

  for (const Block& block : region.blocks) {
    const std::vector<const Node*> nodes = module.ungrouped(block);
    if (ops_.empty()) ops_.reserve(nodes.size());
    for (size_t i = 0; const Node* node : nodes) {
      prefetchAhead(i++, nodes);
      std::vector<Input> inputs = inputsOf(*node);
      if (node->role == Role::Terminator) std::ranges::copy(inputs, std::back_inserter(outputs_));
      if (node->role == Role::Structure) {
        std::ranges::sort(inputs, {}, &Input::value);
        inputs.erase(std::ranges::unique(inputs, {}, &Input::value).begin(), inputs.end());
        behindStructure[node->id] = inputs;
      }
      if (!node->isOp()) continue;
      for (const Input& input : inputs) {
        if (!input.producer) continue;
        std::vector<size_t>& users = ops_[*input.producer].users;
        if (users.empty() || users.back() != size()) users.push_back(size());
      }
      indices[node->id] = size();
      ops_.push_back({node, node->id, std::move(inputs)});
    }
  }
}

OpGraph OpGraph::ofEntry(const Module& module) {
  const Node* entry = module.entry();
  return {module, entry && !entry->regions.empty() ? entry->regions.front() : Region{}};
}

}  // namespace irscope
