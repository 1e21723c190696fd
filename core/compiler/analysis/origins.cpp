#include "core/compiler/analysis/origins.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/dump_origins.h"
#include "core/compiler/ir/prefetch.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Sorted indices of origins.
using OriginSet = std::vector<uint32_t>;

void unite(OriginSet& set, const OriginSet& more) {
  if (more.empty() || set == more) return;
  OriginSet both;
  std::ranges::set_union(set, more, std::back_inserter(both));
  set = std::move(both);
}

std::string remedyFor(Cause cause) {
  switch (cause) {
    case Cause::Input:
      return "Pin the input's sizes, with --dim or --shape.";
    case Cause::Parameter:
      return "Run bind-params before shape inference.";
    case Cause::Foldable:
      return "Run fold-constants and dynamic-to-static before partitioning.";
    case Cause::Data:
      return "No pass can remove it: cut the model before this op, and run the rest on the CPU.";
    case Cause::Branch:
      return "Pin the sizes or inputs that decide the condition, so that one branch is left.";
    case Cause::Unknown:
      return {};
  }
  return {};
}

/// The operands of a node, and what its regions yield.
std::vector<Value> sourcesOf(const Module& module, const Node& node) {
  std::vector<Value> sources = node.operands;
  for (const Region& region : node.regions)
    for (const Block& block : region.blocks)
      std::ranges::copy(module.resultsOf(block), std::back_inserter(sources));
  std::erase(sources, Value{});
  return sources;
}

/// Finds the origins and, for each node, those that reach it.
class Tracer {
 public:
  explicit Tracer(const Module& module) : module_(module), reached_(module.idLimit()) {
    if (isModel()) {
      for (const NodeId input : module.entry()->body().arguments) noteInput(module.node(input));
    } else {
      for (ShapeOrigin& origin : dumpOrigins(module)) add(std::move(origin));
    }
    traceRegions(module.root());
  }

  ShapeReport report() && {
    if (origins_.empty()) return {.reached = std::move(reached_)};
    for (const Node* node : module_.allNodes()) {
      OriginSet& set = reached_[indexOf(node->id)];
      if (!node->isDynamic() && !indices_.contains(node->id)) set.clear();
      for (const uint32_t index : node->isOp() && node->isDynamic() ? set : OriginSet{}) {
        origins_[index].affected.push_back(node->id);
        origins_[index].heavyOps += isHeavy(*node) ? 1 : 0;
      }
    }
    std::vector<uint32_t> order(origins_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>(), [&](uint32_t index) {
      return std::pair(origins_[index].heavyOps, origins_[index].affected.size());
    });
    ShapeReport report{.reached = std::move(reached_)};
    std::vector<uint32_t> ranks(order.size());
    for (const uint32_t index : order) {
      ranks[index] = report.origins.size();
      report.origins.push_back(std::move(origins_[index]));
    }
    for (OriginSet& set : report.reached) {
      for (uint32_t& index : set) index = ranks[index];
      std::ranges::sort(set);
    }
    return report;
  }

 private:
  bool isModel() const { return !module_.isDump(); }

  uint32_t add(ShapeOrigin origin) {
    const auto [entry, isNew] = indices_.try_emplace(origin.node, origins_.size());
    if (isNew) origins_.push_back(std::move(origin));
    return entry->second;
  }

  void noteInput(const Node& input) {
    const Type& type = input.results[0].type;
    if (!type.isDynamic()) return;
    const uint32_t index = add({input.id, Cause::Input,
                                cat("The input '", input.name, "' is ", type.toString(),
                                    ", so its size is known only at run time."),
                                remedyFor(Cause::Input)});
    for (const std::string& symbol : type.symbols()) unite(inputsWith_[symbol], {index});
  }

  void traceRegions(const Node& owner) {
    for (const Region& region : owner.regions) {
      for (const Block& block : region.blocks) {
        for (const NodeId id : block.arguments) trace(module_.node(id), owner.operands);
        for (size_t i = 0; const NodeId id : block.nodes) {
          prefetchAhead(i++, block.nodes, module_);
          traceRegions(module_.node(id));
          trace(module_.node(id), sourcesOf(module_, module_.node(id)));
        }
      }
    }
  }

  void trace(const Node& node, const std::vector<Value>& sources) {
    reached_[indexOf(node.id)] =
        isModel() ? traceInModel(node, sources) : traceInDump(node, sources);
  }

  /// A `?` names one origin, but where several meet (a Concat of four slices) each is to blame.
  OriginSet traceInModel(const Node& node, const std::vector<Value>& sources) {
    OriginSet set;
    for (const Result& result : node.results) {
      for (const std::string& symbol : result.type.symbols()) unite(set, inputsWith_[symbol]);
      for (const Origin* origin : result.type.origins()) {
        if (const Node* source = module_.find(origin->node))
          unite(set, {add({source->id, origin->cause,
                           cat(describe(*source), " makes a `?`: ", origin->detail, '.'),
                           remedyFor(origin->cause)})});
      }
    }
    if (std::ranges::none_of(node.results, &Type::hasUnknown, &Result::type)) return set;
    for (const Value source : sources) {
      if (!source || !module_.type(source).hasUnknown()) continue;
      OriginSet inherited = reached_[indexOf(source.node)];
      std::erase_if(inherited, [&](uint32_t index) { return isSymbolicInput(origins_[index]); });
      unite(set, inherited);
    }
    return set;
  }

  bool isSymbolicInput(const ShapeOrigin& origin) const {
    const Node& node = module_.node(origin.node);
    return node.role == Role::Argument && !node.results[0].type.hasUnknown();
  }

  /// A static value may still hold a dynamic one's sizes, so it passes its origins on; they count
  /// only for a dynamic node that has no better explanation.
  OriginSet traceInDump(const Node& node, const std::vector<Value>& sources) {
    OriginSet direct;
    OriginSet latent;
    for (const Value source : sources)
      if (source)
        unite(module_.type(source).isDynamic() ? direct : latent, reached_[indexOf(source.node)]);
    if (const auto own = indices_.find(node.id); own != indices_.end()) {
      if (!node.isDynamic()) direct.clear();
      unite(direct, {own->second});
    } else if (!node.isDynamic() || direct.empty()) {
      unite(direct, latent);
    }
    return direct;
  }

  const Module& module_;
  std::vector<ShapeOrigin> origins_;
  std::unordered_map<NodeId, uint32_t> indices_;
  std::unordered_map<std::string, OriginSet> inputsWith_;
  std::vector<OriginSet> reached_;
};

}  // namespace

std::vector<const ShapeOrigin*> ShapeReport::originsOf(NodeId node) const {
  std::vector<const ShapeOrigin*> found;
  if (indexOf(node) < reached.size())
    for (const uint32_t index : reached[indexOf(node)]) found.push_back(&origins[index]);
  return found;
}

ShapeReport findOrigins(const Module& module) { return Tracer(module).report(); }

std::vector<NodeId> pathFromOrigin(const Module& module, const ShapeOrigin& origin, NodeId node) {
  // Backwards and breadth first, going through the affected ops for as long as there are any.
  const std::unordered_set<NodeId> affected(origin.affected.begin(), origin.affected.end());
  std::unordered_map<NodeId, NodeId> next{{node, NodeId::None}};
  std::deque<NodeId> preferred{node};
  std::deque<NodeId> others;
  while (!next.contains(origin.node) && !(preferred.empty() && others.empty())) {
    std::deque<NodeId>& queue = preferred.empty() ? others : preferred;
    const Node& user = module.node(queue.front());
    queue.pop_front();
    const Node& asked = user.role == Role::Argument ? module.node(module.parent(user.id)) : user;
    for (const Value source : sourcesOf(module, asked)) {
      const NodeId id = module.throughGroups(source).node;
      if (next.emplace(id, user.id).second)
        (affected.contains(id) ? preferred : others).push_back(id);
    }
  }
  std::vector<NodeId> path;
  if (next.contains(origin.node))
    for (NodeId id = origin.node; id != NodeId::None; id = next[id]) path.push_back(id);
  return path;
}

}  // namespace irscope
