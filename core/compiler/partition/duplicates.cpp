#include "core/compiler/partition/duplicates.h"

#include <algorithm>
#include <map>

#include "core/compiler/ops/family.h"
#include "core/support/text.h"

namespace irscope {

std::vector<std::vector<NodeId>> findDuplicates(const Module& module) {
  constexpr int64_t kLargestCompared = 8;
  // A key only narrows the search: attributes are compared whole.
  std::multimap<std::string, const Node*> firsts;
  std::vector<NodeId> firstOf(module.idLimit());
  std::map<NodeId, std::vector<NodeId>> sets;
  for (const Node* node : module.allNodes()) {
    firstOf[indexOf(node->id)] = node->id;
    std::string key;
    if (node->data && node->data.size() <= kLargestCompared)
      key = cat(typeText(node->data), node->data.byteView());
    else if (node->isOp() && node->regions.empty() && !isRandom(*node))
      key = cat(node->op, ' ',
                join(node->operands, " ",
                     [&](Value operand) {
                       return cat(indexOf(firstOf[indexOf(operand.node)]), '.', operand.index);
                     }),
                ' ', join(node->attributes, " ", [](const Attributes::Entry& entry) {
                  return toString(entry.second);
                }));
    if (key.empty()) continue;
    const auto [begin, end] = firsts.equal_range(key);
    const auto same = std::find_if(begin, end, [&](const auto& entry) {
      return entry.second->attributes == node->attributes && entry.second->domain == node->domain &&
             entry.second->results.size() == node->results.size();
    });
    if (same == end) {
      firsts.emplace(std::move(key), node);
      continue;
    }
    const NodeId first = firstOf[indexOf(node->id)] = same->second->id;
    if (node->isOp()) sets.try_emplace(first, std::vector{first}).first->second.push_back(node->id);
  }
  std::vector<std::vector<NodeId>> found;
  found.reserve(sets.size());
  for (auto& [first, set] : sets) found.push_back(std::move(set));
  return found;
}

}  // namespace irscope
