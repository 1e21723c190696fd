#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/compiler/passes/framework/pass.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// An op without a definition may be random, or have effects.
bool isRepeatable(const Node& node) {
  if (node.role == Role::Constant) return node.data.size() <= kMaxContents;
  return node.isOp() && node.def && !node.is("Dropout");
}

size_t hashOf(const Node& node) {
  const std::hash<std::string_view> ofText;
  size_t hash = ofText(node.op) ^ ofText(node.data.byteView());
  for (const Value operand : node.operands) hash = hash * 1000003 + std::hash<Value>()(operand);
  return hash;
}

bool computesTheSame(const Node& a, const Node& b) {
  const auto isWanted = [](const Result& result) { return !result.name.empty(); };
  return a.role == b.role && a.def == b.def && a.operands == b.operands && a.data == b.data &&
         a.attributes == b.attributes && a.placement == b.placement &&
         std::ranges::equal(a.results, b.results, {}, isWanted, isWanted);
}

/// Shape arithmetic reaches the same sizes by many roads. Empty unless it is all known.
std::string sizesKey(const Node& node) {
  if (!node.isOp() || node.results.size() != 1) return {};
  const Type& type = node.results[0].type;
  if (!type.contents || type.contents->exact || !isInteger(type.dtype) ||
      std::ranges::any_of(type.contents->symbolic, &Dim::hasUnknown))
    return {};
  return type.toString() +
         join(type.contents->symbolic, ",", [](Dim dim) { return dim.toString(); });
}

void shareSizes(Rewriter& rewriter) {
  std::map<std::pair<NodeId, std::string>, NodeId> seen;
  for (const Node* node : rewriter.base()->allNodes()) {
    const std::string key = sizesKey(*node);
    if (key.empty() || !rewriter.find(node->id)) continue;
    NodeId& earlier = seen[{rewriter.parent(node->id), key}];
    if (!rewriter.find(earlier) || !rewriter.inSameBlock(earlier, node->id)) {
      earlier = node->id;
      continue;
    }
    rewriter.transact("share-sizes", {earlier, node->id}, [&] {
      rewriter.replace(node->result(), {earlier, 0});
      rewriter.eraseIfUnused(node->id);
    });
  }
}

void mergeDuplicates(Rewriter& rewriter, const Progress& progress) {
  shareSizes(rewriter);
  absl::flat_hash_map<size_t, std::vector<NodeId>> seen;
  for (const Node* original : rewriter.base()->allNodes()) {
    progress.throwIfCancelled();
    if (!rewriter.find(original->id)) continue;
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

Pass cse(const PipelineOptions& /*options*/) {
  return {"cse", "Computes once what the graph computes twice.", mergeDuplicates};
}

const PassRegistration kCse{cse};

}  // namespace
}  // namespace irscope
