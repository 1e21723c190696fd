#include "core/compiler/analysis/adoption.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/inferred_history.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/standard/defaults.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Which node of the earlier stage each node of the written one is.
class Namesakes {
 public:
  Namesakes(const Module& before, const Module& written,
            const std::map<std::string, TwinTensor>& twins)
      : before_(before),
        written_(written),
        twins_(twins),
        earlier_(written.idLimit()),
        isTaken_(before.idLimit()) {
    link(written.root(), before.root());
  }

  NodeId of(NodeId written) const { return earlier_[indexOf(written)]; }

 private:
  void link(const Node& node, const Node& earlier) {
    earlier_[indexOf(node.id)] = earlier.id;
    isTaken_[indexOf(earlier.id)] = true;
    for (const Region& region : node.regions) {
      const auto same = std::ranges::find(earlier.regions, region.name, &Region::name);
      if (same != earlier.regions.end()) linkBlocks(region.blocks.front(), same->blocks.front());
    }
  }

  void linkBlocks(const Block& block, const Block& earlier) {
    linkBy(block.arguments, earlier.arguments, [](const Node& node) { return node.name; });
    linkBy(block.nodes, earlier.nodes,
           [](const Node& node) { return node.data ? node.results[0].name : node.name; });
    linkBy(block.nodes, earlier.nodes, [&](const Node& node) {
      const std::string name = node.results.empty() ? "" : node.results[0].name;
      const auto twin = twins_.find(name);
      return twin == twins_.end() ? name : twin->second.original;
    });
    linkBy(block.nodes, earlier.nodes, [](const Node& node) {
      return node.data ? cat(std::hash<std::string_view>()(node.data.byteView())) : std::string();
    });
  }

  static bool mayBeOne(const Node& a, const Node& b) {
    return a.role == b.role && a.op == b.op && a.domain == b.domain &&
           a.results.size() == b.results.size() && a.data == b.data;
  }

  void linkBy(const std::vector<NodeId>& nodes, const std::vector<NodeId>& earlier,
              const std::function<std::string(const Node&)>& keyOf) {
    std::unordered_multimap<std::string, const Node*> free;
    for (const NodeId id : earlier)
      if (!isTaken_[indexOf(id)]) free.emplace(keyOf(before_.node(id)), &before_.node(id));
    for (const NodeId id : nodes) {
      if (of(id) != NodeId::None) continue;
      const Node& node = written_.node(id);
      const std::string key = keyOf(node);
      if (key.empty() && node.role != Role::Terminator) continue;
      const auto [first, last] = free.equal_range(key);
      const auto found = std::find_if(
          first, last, [&](const auto& entry) { return mayBeOne(node, *entry.second); });
      if (found == last) continue;
      link(node, *found->second);
      free.erase(found);
    }
  }

  const Module& before_;
  const Module& written_;
  const std::map<std::string, TwinTensor>& twins_;
  std::vector<NodeId> earlier_;
  std::vector<bool> isTaken_;
};

/// Builds the written stage again, under the earlier one's ids.
class Renumbering {
 public:
  Renumbering(const Module& before, const Module& written, std::map<std::string, TwinTensor> twins)
      : before_(before), written_(written), twins_(std::move(twins)), ids_(written.idLimit()) {
    const Namesakes namesakes(before, written, twins_);
    nodes_ = written.allNodes();
    nodes_.push_back(&written.root());
    limit_ = before.idLimit();
    for (const Node* node : nodes_) {
      const NodeId earlier = namesakes.of(node->id);
      ids_[indexOf(node->id)] = earlier != NodeId::None ? earlier : static_cast<NodeId>(limit_++);
    }
  }

  /// New ops take their lineage from `history`.
  ModulePtr build(const History& history) {
    ModuleBuilder builder;
    for (size_t id = 1; id < limit_; ++id) builder.add(Role::Op, {});
    for (const Node* node : nodes_) builder.at(idOf(node->id)) = renumbered(*node);
    for (const Rewrite& rewrite : history.rewrites) {
      const std::vector<NodeId> sources = sourcesOf(rewrite);
      for (const NodeId id : rewrite.created) {
        Node& created = builder.at(id);
        created.sources = sources;
        if (created.isOp()) created.authorship = authorshipFor(created, rewrite);
      }
    }
    ModuleInfo info = written_.info();
    info.entry = idOf(info.entry);
    info.inferred = false;
    // What is wrong with the user's file still is. What ONNX's checker holds against the
    // compiler's own ops is not the user's concern.
    info.diagnostics = before_.info().diagnostics;
    info.unknownNumbers = before_.info().unknownNumbers;
    info.twins = twins_;
    return builder.finish(idOf(written_.root().id), std::move(info));
  }

 private:
  NodeId idOf(NodeId written) const { return ids_[indexOf(written)]; }

  Node renumbered(Node node) const {
    node.id = idOf(node.id);
    for (Value& operand : node.operands) operand.node = idOf(operand.node);
    for (Region& region : node.regions) {
      for (Block& block : region.blocks) {
        for (NodeId& id : block.arguments) id = idOf(id);
        for (NodeId& id : block.nodes) id = idOf(id);
      }
    }
    const Node* earlier = before_.find(node.id);
    // An input keeps its pins and its symbols, and a weight is held once.
    if (earlier && node.role == Role::Argument && before_.parent(node.id) == before_.info().entry)
      return *earlier;
    if (earlier) node.sources = earlier->sources;
    node.authorship = earlier ? earlier->authorship : nullptr;
    if (earlier) keepOrderOfRegions(node, *earlier);
    if (node.isOp()) node.attributes = attributesWorthStating(node, earlier);
    if (node.data) {
      // A copy, so that the compiler's file can go.
      node.data = earlier ? earlier->data : node.data.clone();
      node.results[0].type = Type::of(node.data);
    }
    // The compiler's notes on types may be older than its rewrite.
    if (node.def != nullptr)
      for (Result& result : node.results) result.declared = nullptr;
    return node;
  }

  /// ONNX Runtime writes every default out, which is no change.
  static Attributes attributesWorthStating(const Node& node, const Node* earlier) {
    if (earlier && node.attributes == earlier->attributes) return node.attributes;
    Attributes stated = attributesWithoutDefaults(node);
    if (earlier == nullptr) return stated;
    if (stated == attributesWithoutDefaults(*earlier)) return earlier->attributes;
    for (const auto& [name, value] : node.attributes)
      if (earlier->attributes.has(name)) stated.set(name, value);
    return stated;
  }

  static void keepOrderOfRegions(Node& node, const Node& earlier) {
    std::ranges::stable_sort(node.regions, {}, [&](const Region& region) {
      return std::ranges::find(earlier.regions, region.name, &Region::name);
    });
  }

  /// That of the convolution or product that it replaces, else of the op whose result it gives.
  AuthorshipPtr authorshipFor(const Node& created, const Rewrite& rewrite) const {
    std::pair<int, AuthorshipPtr> best{-1, nullptr};
    for (const NodeId id : rewrite.matched) {
      const Node& node = before_.node(id);
      const bool givesSame = !node.results.empty() && !created.results.empty() &&
                             node.results[0].name == created.results[0].name;
      const int likeness = (isHeavy(node) && isHeavy(created) ? 2 : 0) + (givesSame ? 1 : 0);
      if (node.authorship && likeness >= best.first) best = {likeness, node.authorship};
    }
    return best.second;
  }

  std::vector<NodeId> sourcesOf(const Rewrite& rewrite) const {
    std::set<NodeId> sources;
    for (const NodeId id : rewrite.matched) {
      const Node& node = before_.node(id);
      sources.insert(node.sources.begin(), node.sources.end());
      if (node.sources.empty()) sources.insert(id);
    }
    return {sources.begin(), sources.end()};
  }

  const Module& before_;
  const Module& written_;
  std::map<std::string, TwinTensor> twins_;
  std::vector<const Node*> nodes_;
  std::vector<NodeId> ids_;
  size_t limit_ = 0;
};

}  // namespace

Rewriter::Outcome adoptStage(const ModulePtr& before, const Module& written,
                             std::map<std::string, TwinTensor> twins, const std::string& rule) {
  Renumbering renumbering(*before, written, std::move(twins));
  History history = inferHistory(*before, *renumbering.build({}), rule);
  if (history.rewrites.empty()) return {before};
  ModulePtr module = withTypes(renumbering.build(history));
  return {std::move(module), std::move(history)};
}

}  // namespace irscope
