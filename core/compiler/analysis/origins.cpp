#include "core/compiler/analysis/origins.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/dump_origins.h"
#include "core/compiler/ir/prefetch.h"
#include "core/support/text.h"

namespace irscope {
namespace {

std::string remedyFor(Cause cause) {
  switch (cause) {
    case Cause::Input:
      return "Pin the input's sizes, with --dim or --shape.";
    case Cause::Parameter:
      return "Run bind-params before shape inference.";
    case Cause::Foldable:
      return "Run fold-constants and dynamic-to-static before partitioning.";
    case Cause::Data:
      return "No pass can remove it: split the model at this op, and run that step on the CPU.";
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

bool isDynamicOp(const Node& node) { return node.isOp() && node.isDynamic(); }

/// Finds the origins and, for each node, those that reach it.
class Tracer {
 public:
  /// The `known` origins keep their indices.
  Tracer(const Module& module, std::vector<ShapeOrigin> known)
      : module_(module), reached_(module.idLimit()), handedOn_(module.idLimit()) {
    for (ShapeOrigin& origin : known) {
      const uint32_t index = add(std::move(origin));
      for (const NodeId carrier : origins_[index].carriers) carried_[carrier].add(index);
    }
    if (isModel())
      for (const NodeId input : module.entry()->body().arguments) noteInput(module.node(input));
    traceRegions(module.root());
    if (!isModel() && !origins_.empty()) traceAcrossCalls();
  }

  std::vector<ShapeOrigin> worstFirst() && {
    std::vector<int64_t> ops(origins_.size() + 1);
    std::vector<int64_t> heavyOps(ops.size());
    for (const Node* node : origins_.empty() ? std::vector<const Node*>{} : module_.allNodes()) {
      if (!isDynamicOp(*node)) continue;
      const int64_t heavy = isHeavy(*node) ? 1 : 0;
      // Each count is noted as its difference from the one before.
      for (const auto [first, end] : reached_[indexOf(node->id)].runs()) {
        ++ops[first];
        --ops[end];
        heavyOps[first] += heavy;
        heavyOps[end] -= heavy;
      }
    }
    for (size_t i = 0; i < origins_.size(); ++i) {
      ops[i + 1] += origins_[i].affectedOps = ops[i];
      heavyOps[i + 1] += origins_[i].heavyOps = heavyOps[i];
    }
    std::ranges::stable_sort(origins_, std::greater<>(), [](const ShapeOrigin& origin) {
      return std::pair(origin.heavyOps, origin.affectedOps);
    });
    return std::move(origins_);
  }

  ShapeReport report() && {
    for (const Node* node : module_.allNodes())
      if (!node->isDynamic() && !indices_.contains(node->id)) reached_[indexOf(node->id)] = {};
    return {std::move(origins_), std::move(reached_)};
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
    for (const std::string& symbol : type.symbols()) {
      inputsWith_[symbol].add(index);
      if (type.hasUnknown()) unknownInputsWith_[symbol].add(index);
    }
  }

  /// A function may stand ahead of its callers, or behind them.
  void traceAcrossCalls() {
    constexpr int kMostRounds = 3;
    for (int round = 0; round < kMostRounds && !passed_.empty(); ++round) {
      const auto known = std::pair(passed_, returned_);
      traceRegions(module_.root());
      if (known == std::pair(passed_, returned_)) break;
    }
    // Late in IREE, a dispatch no longer names its kernel.
    const auto isOfHost = [&](const ShapeOrigin& origin) {
      return !isInExecutable(module_, module_.node(origin.node));
    };
    if (std::ranges::count_if(origins_, isOfHost) != 1) return;
    const auto sole =
        static_cast<uint32_t>(std::ranges::find_if(origins_, isOfHost) - origins_.begin());
    for (const Node* function : module_.functions()) {
      if (!isInExecutable(module_, *function) || passed_.contains(function->name)) continue;
      passed_[function->name].add(sole);
      traceRegions(*function);
    }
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
  IndexSet traceInModel(const Node& node, const std::vector<Value>& sources) {
    IndexSet bySymbols;
    IndexSet unknowns;
    for (const Result& result : node.results) {
      for (const std::string& symbol : result.type.symbols()) {
        bySymbols.add(inputsWith_[symbol]);
        unknowns.add(unknownInputsWith_[symbol]);
      }
      for (const Origin* origin : result.type.origins()) {
        if (const Node* source = module_.find(origin->node))
          unknowns.add(add({source->id, origin->cause,
                            cat(describe(*source), lineRemarkOf(source->authorship),
                                " makes a `?`: ", origin->detail, '.'),
                            remedyFor(origin->cause)}));
      }
    }
    if (std::ranges::none_of(node.results, &Type::hasUnknown, &Result::type)) return bySymbols;
    for (const Value source : sources)
      if (source && module_.type(source).hasUnknown())
        unknowns.add(handedOn_[indexOf(source.node)]);
    bySymbols.add(unknowns);
    handedOn_[indexOf(node.id)] = std::move(unknowns);
    return bySymbols;
  }

  /// A static value may still hold a dynamic one's sizes, so it passes its origins on; they count
  /// only for a dynamic node that has no better explanation.
  IndexSet traceInDump(const Node& node, const std::vector<Value>& sources) {
    IndexSet direct;
    IndexSet latent;
    for (const Value source : sources)
      if (source)
        (module_.type(source).isDynamic() ? direct : latent).add(reached_[indexOf(source.node)]);
    followCalls(node, direct, latent);
    if (const auto carried = carried_.find(node.id); carried != carried_.end())
      latent.add(carried->second);
    if (const auto own = indices_.find(node.id); own != indices_.end()) {
      if (!node.isDynamic()) direct = {};
      direct.add(own->second);
    } else if (!node.isDynamic() || direct.empty()) {
      direct.add(latent);
    }
    return direct;
  }

  void followCalls(const Node& node, const IndexSet& direct, IndexSet& latent) {
    const auto tell = [&](IndexSet& other) {
      other.add(direct);
      other.add(latent);
    };
    const auto learn = [&](const auto& table, const std::string& function) {
      if (const auto found = table.find(function); found != table.end()) latent.add(found->second);
    };
    const Node& owner = module_.node(module_.parent(node.id));
    if (!node.callee.empty()) {
      tell(passed_[node.callee]);
      learn(returned_, node.callee);
    } else if (owner.role == Role::Function && node.role == Role::Terminator) {
      tell(returned_[owner.name]);
    } else if (owner.role == Role::Function &&
               (node.role == Role::Argument || node.op == "hal.interface.constant.load")) {
      learn(passed_, owner.name);
    }
  }

  const Module& module_;
  std::vector<ShapeOrigin> origins_;
  std::unordered_map<NodeId, IndexSet> carried_;
  /// In a dump, by the name of a function: what reaches its calls, and what it returns.
  std::map<std::string, IndexSet> passed_;
  std::map<std::string, IndexSet> returned_;
  std::unordered_map<NodeId, uint32_t> indices_;
  std::unordered_map<std::string, IndexSet> inputsWith_;
  std::unordered_map<std::string, IndexSet> unknownInputsWith_;
  std::vector<IndexSet> reached_;
  /// In a model, what goes along with a `?`: not the inputs that have only symbols.
  std::vector<IndexSet> handedOn_;
};

}  // namespace

std::vector<const ShapeOrigin*> ShapeReport::originsOf(NodeId node) const {
  std::vector<const ShapeOrigin*> found;
  if (indexOf(node) < reached.size())
    for (const auto [first, end] : reached[indexOf(node)].runs())
      for (uint32_t index = first; index < end; ++index) found.push_back(&origins[index]);
  return found;
}

const ShapeOrigin* ShapeReport::worstOf(NodeId node, bool (*qualifies)(const ShapeOrigin&)) const {
  if (indexOf(node) < reached.size())
    for (const auto [first, end] : reached[indexOf(node)].runs())
      for (uint32_t index = first; index < end; ++index)
        if (qualifies == nullptr || qualifies(origins[index])) return &origins[index];
  return nullptr;
}

std::vector<NodeId> ShapeReport::affectedBy(const Module& module,
                                            const std::vector<const ShapeOrigin*>& some) const {
  IndexSet sought;
  for (const ShapeOrigin* origin : some) sought.add(static_cast<uint32_t>(origin - origins.data()));
  std::vector<NodeId> affected;
  for (const Node* node : module.allNodes())
    if (isDynamicOp(*node) && reached[indexOf(node->id)].intersects(sought))
      affected.push_back(node->id);
  return affected;
}

ShapeReport findOrigins(const Module& module) {
  std::vector<ShapeOrigin> ranked =
      Tracer(module, module.isDump() ? dumpOrigins(module) : std::vector<ShapeOrigin>{})
          .worstFirst();
  if (ranked.empty()) return {};
  // Tracing again is cheaper than numbering each node's set anew.
  return Tracer(module, std::move(ranked)).report();
}

std::vector<NodeId> pathFromOrigin(const Module& module, const ShapeReport& report,
                                   const ShapeOrigin& origin, NodeId node) {
  // Backwards and breadth first, going through the affected ops for as long as there are any.
  const std::vector<NodeId> ops = report.affectedBy(module, {&origin});
  const std::unordered_set<NodeId> affected(ops.begin(), ops.end());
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
