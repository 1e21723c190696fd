#include <algorithm>
#include <unordered_map>

#include "core/compiler/passes/passes.h"

namespace irscope {
namespace {

/// An op without a definition may be random, or have effects.
bool isRepeatable(const Node& node) {
  if (node.role == Role::Constant) return node.data.size() <= kMaxContents;
  return node.isOp() && node.def && !node.is("Dropout");
}

size_t hashOf(const Node& node) {
  const std::hash<std::string_view> ofText;
  size_t hash = ofText(node.op) ^
                ofText({reinterpret_cast<const char*>(node.data.bytes()), node.data.byteSize()});
  for (const Value operand : node.operands) hash = hash * 1000003 + std::hash<Value>()(operand);
  return hash;
}

bool computesTheSame(const Node& a, const Node& b) {
  const auto isWanted = [](const Result& result) { return !result.name.empty(); };
  return a.role == b.role && a.def == b.def && a.operands == b.operands && a.data == b.data &&
         a.attributes == b.attributes && a.placement == b.placement &&
         std::ranges::equal(a.results, b.results, {}, isWanted, isWanted);
}

void run(Rewriter& rewriter, const Progress& progress) {
  std::unordered_map<size_t, std::vector<NodeId>> seen;
  for (const Node* original : rewriter.base()->allNodes()) {
    progress.throwIfCancelled();
    const Node& node = rewriter.node(original->id);
    if (!isRepeatable(node)) continue;
    std::vector<NodeId>& candidates = seen[hashOf(node)];
    const auto earlier = std::ranges::find_if(candidates, [&](NodeId id) {
      return rewriter.inSameBlock(id, node.id) && computesTheSame(rewriter.node(id), node);
    });
    if (earlier == candidates.end()) {
      candidates.push_back(node.id);
      continue;
    }
    rewriter.transact(node.isOp() ? "share-op" : "share-constant", {*earlier, node.id}, [&] {
      for (uint32_t i = 0; i < node.results.size(); ++i)
        rewriter.replace(node.result(i), {*earlier, i});
      rewriter.erase(node.id);
    });
  }
}

}  // namespace

Pass cse() { return {"cse", "Computes once what the graph computes twice.", run}; }

}  // namespace irscope
