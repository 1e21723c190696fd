#include "core/compiler/partition/op_graph.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/compiler/ir/prefetch.h"
#include "core/compiler/ir/weights.h"

namespace irscope {

OpGraph::OpGraph(const Module& module, const Region& region, const Intake* intake)
    : module_(module), intake_(intake) {
  using Fate = Intake::Fate;
  const Intake::Entry kept;
  absl::flat_hash_map<NodeId, std::vector<NodeId>> awaitingHost;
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
        inputs.push_back({.value = value,
                          .isWeight = holdsData(module.producer(value)) ||
                                      (intake && intake->of(value.node).fate == Fate::Folded)});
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
      const Intake::Entry& entry = intake ? intake->of(node->id) : kept;
      if (entry.fate == Fate::BeforeHost) awaitingHost[entry.host].push_back(node->id);
      if (entry.fate == Fate::BeforeHost || entry.fate == Fate::Dropped) {
        // Each value once, or a chain of diamonds would double the list at every step.
        std::vector<Input>& behind = behindStructure[node->id];
        for (const Input& input : inputs)
          if ((behind.empty() || !input.isWeight) &&
              std::ranges::count(behind, input.value, &Input::value) == 0)
            behind.push_back(input);
      }
      if (const auto host = indices.find(entry.host);
          entry.fate == Fate::AfterHost && host != indices.end()) {
        const size_t index = host->second;
        ops_[index].companions.push_back(node->id);
        indices[node->id] = index;
      }
      if (node->role == Role::Structure) {
        std::ranges::sort(inputs, {}, &Input::value);
        inputs.erase(std::ranges::unique(inputs, {}, &Input::value).begin(), inputs.end());
        behindStructure[node->id] = inputs;
      }
      if (!node->isOp() || entry.fate != Fate::Kept) continue;
      for (const Input& input : inputs) {
        if (!input.producer) continue;
        std::vector<size_t>& users = ops_[*input.producer].users;
        if (users.empty() || users.back() != size()) users.push_back(size());
      }
      indices[node->id] = size();
      ops_.push_back({entry.standIn ? entry.standIn.get() : node, node->id, std::move(inputs)});
      if (auto waiting = awaitingHost.extract(node->id))
        ops_.back().companions = std::move(waiting.mapped());
    }
  }
}

std::vector<NodeId> OpGraph::members(size_t index) const {
  std::vector<NodeId> nodes{id(index)};
  nodes.insert(nodes.end(), ops_[index].companions.begin(), ops_[index].companions.end());
  return nodes;
}

OpGraph OpGraph::ofEntry(const Module& module, const Intake* intake) {
  const Node* entry = module.entry();
  return {module, entry && !entry->regions.empty() ? entry->regions.front() : Region{}, intake};
}

}  // namespace irscope
