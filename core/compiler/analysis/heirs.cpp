#include "core/compiler/analysis/heirs.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/analysis/structural_diff_hashes.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using NodeList = std::vector<const Node*>;
using Places = std::unordered_set<uint64_t>;

/// With more unmatched ops around it, those that took their place cannot be told apart.
constexpr size_t kMostStrangers = 12;
constexpr size_t kMostLookalikes = 500;

std::vector<uint64_t> placesOf(const Node& node) {
  if (node.location.trail) return node.location.trail->places;
  if (node.location.source.empty()) return {};
  return {hashes::ofText(node.location.source)};
}

/// Inlining wraps a place in that of the call.
bool standsFor(const Node& node, const Places& places) {
  const auto isAmong = [&](uint64_t place) { return places.contains(place); };
  const Trail* trail = node.location.trail.get();
  if (!trail) return !node.location.source.empty() && isAmong(hashes::ofText(node.location.source));
  return std::ranges::any_of(trail->places, isAmong) || std::ranges::any_of(trail->parts, isAmong);
}

bool areFromElsewhere(const Node& a, const Node& b) {
  // To inline a call, XLA puts its name ahead of each op's.
  if (a.location.source.ends_with(b.location.source) ||
      b.location.source.ends_with(a.location.source))
    return false;
  const auto holds = [](const Node& holder, const Node& other) {
    const std::vector<uint64_t> places = placesOf(other);
    return standsFor(holder, {places.begin(), places.end()});
  };
  return !holds(a, b) && !holds(b, a);
}

uint64_t shapeOf(const Node& node) {
  uint64_t hash = 1;
  if (!node.results.empty() && node.results[0].type.dims)
    for (const Dim dim : *node.results[0].type.dims)
      hash = hashes::mix(hash, dim.isStatic() ? dim.value() : -1);
  return hash;
}

/// The product of its static sizes.
uint64_t elementsOf(const Node& node) {
  uint64_t count = 1;
  if (!node.results.empty() && node.results[0].type.dims)
    for (const Dim dim : *node.results[0].type.dims) count *= dim.isStatic() ? dim.value() : 1;
  return count;
}

bool computes(const Node& op) {
  return dumps::startsWithAny(op.op, {"linalg.", "iree_linalg_ext."}) && op.op != "linalg.fill";
}

bool multiplies(const Node& op) {
  // These hold another op as text.
  if (dumps::isAnyOf(op.op, {"llvm.inline_asm", "vector.mask"}) && op.attributes.has("syntax")) {
    const std::string inner = toString(*op.attributes.find("syntax"));
    return dumps::contains(inner, "mma") || dumps::contains(inner, "vector.contract");
  }
  return dumps::isAnyOf(dumps::lastComponent(op.op), {"contract", "outerproduct", "fma", "fmuladd",
                                                      "mulf", "fmul", "warp_group_dot"}) ||
         dumps::contains(op.op, "mma.") || dumps::contains(op.op, "mfma");
}

/// It only puts a value elsewhere, or in another form.
bool onlyMoves(const Node& op) {
  return op.op != "T.store" &&
         dumps::startsWithAny(
             dumps::lastComponent(op.op),
             {"insert", "extract", "shuffle", "transfer_", "subview", "assume", "alloc",
              "sblock_alloc", "undef", "load", "maskedload", "store", "bitcast", "unrealized"});
}

/// One of the two dumps.
struct Generation {
  explicit Generation(const Module& its)
      : module(its), nodes(its.allNodes()), functions(its.idLimit()) {
    for (const Node* node : nodes) {
      const Node*& function = functions[indexOf(node->id)];
      function = node->role == Role::Function ? node : functions[indexOf(module.parent(node->id))];
      if (function == node) names.insert(node->name);
      if (node->isOp()) ops.push_back(node);
    }
  }

  std::string_view functionOf(const Node& node) const {
    const Node* function = functions[indexOf(node.id)];
    return function ? std::string_view(function->name) : "";
  }
  const Node* partnerOf(const Node& node, const Generation& other) const {
    return other.module.find((*partners)[indexOf(node.id)]);
  }
  bool isFree(const Node& node) const { return (*partners)[indexOf(node.id)] == NodeId::None; }

  NodeList producersOf(const Node& node) const {
    NodeList found;
    for (const Value operand : node.operands) found.push_back(&module.producer(operand));
    return found;
  }
  /// Its producers. An argument of a function that is called once stands for what is passed.
  NodeList sourcesOf(const Node& node) const {
    NodeList found = producersOf(node);
    const Node* function = functions[indexOf(node.id)];
    if (!function || std::ranges::count(ops, function->name, &Node::callee) != 1) return found;
    const Node& call = **std::ranges::find(ops, function->name, &Node::callee);
    const std::vector<NodeId>& arguments = function->body().arguments;
    for (const Node*& source : found) {
      const size_t index = std::ranges::find(arguments, source->id) - arguments.begin();
      if (index < arguments.size() && call.operand(index))
        source = &module.producer(call.operand(index));
    }
    return found;
  }
  NodeList usersOf(const Node& node) {
    if (!uses) uses.emplace(module);
    NodeList found;
    for (const NodeId user : uses->users(node.id)) found.push_back(&module.node(user));
    return found;
  }

  /// Goes from `starts` through nodes that have no partner. Gives those, and the others that it
  /// met.
  std::pair<NodeList, NodeList> flood(NodeList starts, bool isDownstream) {
    std::pair<NodeList, NodeList> found;
    std::unordered_set<const Node*> seen(starts.begin(), starts.end());
    while (!starts.empty()) {
      const Node& node = *starts.back();
      starts.pop_back();
      for (const Node* next : isDownstream ? usersOf(node) : producersOf(node)) {
        if (next->role == Role::Constant || !seen.insert(next).second) continue;
        const bool passes = isFree(*next) || next->role == Role::Structure;
        if (passes) starts.push_back(next);
        if (!passes || next->isOp()) (passes ? found.first : found.second).push_back(next);
      }
    }
    return found;
  }

  const Module& module;
  NodeList nodes;
  NodeList ops;
  std::vector<const Node*> functions;
  std::set<std::string_view> names;
  std::vector<NodeId>* partners = nullptr;
  std::optional<UseIndex> uses;
};

class Succession {
 public:
  Succession(const Module& from, const Module& to, bool isForward, const Sought& sought)
      : from_(from),
        to_(to),
        isForward_(isForward),
        sought_(sought),
        matching_(isForward ? matchNodes(from, to) : matchNodes(to, from)) {
    from_.partners = isForward ? &matching_.forward : &matching_.backward;
    to_.partners = isForward ? &matching_.backward : &matching_.forward;
  }

  Heirs of(std::span<const NodeId> ids) {
    for (const NodeId id : ids) tracked_.push_back(&from_.module.node(id));
    if (addByRecord()) return finish();
    // What follows a serialised kernel is only the code that loads it.
    if (isForward_ && tracked_.front()->op == "hal.executable.binary" &&
        from_.isFree(*tracked_.front()))
      return {.knownBy = KnownBy::Structure, .isTouched = true, .hasNewOps = true};
    unpairStrangers();
    tellLookalikesApart(*tracked_.front());
    keepLayersInOrder();
    const Node* kept = from_.partnerOf(*tracked_.front(), to_);
    heirs_.keepsFirst = kept && kept->op == tracked_.front()->op;
    for (const Node* op : tracked_) heirs_.isTouched |= differs(*op);
    if (std::ranges::any_of(tracked_, [&](const Node* op) { return from_.isFree(*op); }))
      pairAcrossLowering();
    first_ = from_.partnerOf(*tracked_.front(), to_);

    std::map<std::string_view, NodeList> byFunction;
    for (const Node* op : tracked_) byFunction[from_.functionOf(*op)].push_back(op);
    for (const auto& [function, ops] : byFunction) follow(function, ops);
    if (isForward_ && seeksProducts() && !sought_.places.empty()) addUnlocatedProducts();
    Heirs heirs = finish();
    heirs.isTouched |= heirs.nodes.size() != tracked_.size();
    return heirs;
  }

 private:
  void add(const NodeList& nodes, KnownBy knownBy) {
    for (const Node* node : nodes)
      if (node->isOp() && found_.insert(node->id).second)
        heirs_.knownBy = std::max(heirs_.knownBy, knownBy);
  }

  bool seeksProducts() const {
    return dumps::isAnyOf(sought_.kind, {"Conv", "ConvTranspose", "MatMul", "Gemm"});
  }

  /// The body of a named linalg op has no location, so neither have the products made from it.
  void addUnlocatedProducts() {
    std::set<NodeId> reached = found_;
    for (const Node* op : to_.ops) {
      if (!op->location.source.empty() || std::ranges::none_of(op->operands, [&](Value operand) {
            return reached.contains(operand.node);
          }))
        continue;
      reached.insert(op->id);
      if (multiplies(*op)) add({op}, KnownBy::Location);
    }
  }

  /// Inductor's C++ kernels list no sources, but are called after the ops that they hold.
  void addByKernelName() {
    const Generation& graph = isForward_ ? from_ : to_;
    const Generation& code = isForward_ ? to_ : from_;
    for (const Node* op : isForward_ ? tracked_ : graph.ops) {
      const std::string word = cat('_', dumps::lastComponent(op->op), '_');
      NodeList calls;
      std::ranges::copy_if(code.ops, std::back_inserter(calls),
                           [&](const Node* call) { return dumps::contains(call->callee, word); });
      if (calls.size() == 1 && (isForward_ || std::ranges::count(tracked_, calls[0]) > 0))
        add({isForward_ ? calls[0] : op}, KnownBy::Structure);
    }
  }

  bool addByRecord() {
    const Generation& later = isForward_ ? to_ : from_;
    const auto sourcesOf = [](const Node* op) {
      return op->location.trail ? std::span(op->location.trail->madeFrom)
                                : std::span<const std::string>();
    };
    if (std::ranges::all_of(later.ops, [&](const Node* op) { return sourcesOf(op).empty(); }))
      return false;
    heirs_ = {.knownBy = KnownBy::Record, .isTouched = true};
    for (const Node* op : tracked_)
      for (const Node* other : to_.ops)
        if (std::ranges::count(sourcesOf(isForward_ ? other : op),
                               (isForward_ ? op : other)->name) > 0)
          add({other}, KnownBy::Record);
    if (found_.empty()) addByKernelName();
    return true;
  }

  void link(const Node& from, const Node& to, bool isLinked) {
    (*from_.partners)[indexOf(from.id)] = isLinked ? to.id : NodeId::None;
    (*to_.partners)[indexOf(to.id)] = isLinked ? from.id : NodeId::None;
  }

  void relink(const Node& from, const Node& to) {
    if (const Node* former = to_.partnerOf(to, from_)) link(*former, to, false);
    if (const Node* former = from_.partnerOf(from, to_)) link(from, *former, false);
    link(from, to, true);
  }

  /// The same rule as in `matchNodes`.
  bool mayBeOne(const Node& op, const Node& partner) const {
    const std::string_view left = from_.functionOf(op);
    const std::string_view entered = to_.functionOf(partner);
    return left == entered || !to_.names.contains(left) || !from_.names.contains(entered);
  }

  void unpairStrangers() {
    for (const Node* op : from_.ops)
      if (const Node* partner = from_.partnerOf(*op, to_);
          partner && (areFromElsewhere(*op, *partner) || (isHeavy(*op) != isHeavy(*partner))))
        link(*op, *partner, false);
  }

  /// Without locations, layers that share an empty tensor or a fill look like each other's
  /// neighbours. Ahead of the kernels, their order and their sizes tell more.
  void keepLayersInOrder() {
    if (from_.module.info().format != Format::Mlir || !sought_.places.empty() ||
        (isForward_ && dumps::contains(from_.functionOf(*tracked_.front()), "_dispatch_")))
      return;
    const auto isAlike = [](const Node* a, const Node* b) {
      return a->kind == b->kind && elementsOf(*a) == elementsOf(*b);
    };
    for (const Node* op : from_.ops)
      if (const Node* partner = from_.partnerOf(*op, to_);
          partner && computes(*op) && elementsOf(*op) != elementsOf(*partner))
        link(*op, *partner, false);
    for (const bool onlyHeavy : {false, true}) {
      const auto layersOf = [&](const Generation& generation) {
        NodeList layers;
        std::ranges::copy_if(generation.ops, std::back_inserter(layers), [&](const Node* op) {
          return onlyHeavy ? isHeavy(*op) : computes(*op);
        });
        return layers;
      };
      const NodeList before = layersOf(from_);
      const NodeList after = layersOf(to_);
      if (!std::ranges::equal(before, after, isAlike)) continue;
      for (size_t index = 0; index < before.size(); ++index) relink(*before[index], *after[index]);
    }
  }

  /// Layers that are just alike may each have gone into a function of their own. Only what they are
  /// given tells which is where.
  void tellLookalikesApart(const Node& op) {
    const Node* partner = from_.partnerOf(op, to_);
    if (partner && from_.functionOf(op) == to_.functionOf(*partner)) return;
    NodeList candidates;
    std::ranges::copy_if(to_.ops, std::back_inserter(candidates), [&](const Node* other) {
      const Node* its = to_.partnerOf(*other, from_);
      return other->op == op.op && other->callee == op.callee &&
             hashes::ofTypes(*other) == hashes::ofTypes(op) && !areFromElsewhere(op, *other) &&
             from_.functionOf(op) != to_.functionOf(*other) && mayBeOne(op, *other) &&
             (!its || from_.functionOf(*its) != to_.functionOf(*other));
    });
    if (candidates.empty() || candidates.size() > kMostLookalikes) return;
    const NodeList sources = from_.sourcesOf(op);
    const auto likenessOf = [&](const Node* other) {
      const NodeList its = to_.sourcesOf(*other);
      int likeness = 0;
      for (size_t index = 0; index < std::min(sources.size(), its.size()); ++index)
        likeness += (from_.partnerOf(*sources[index], to_) == its[index] ? 2 : 0) +
                    (hashes::ofTypes(*sources[index]) == hashes::ofTypes(*its[index]) ? 1 : 0);
      return std::pair(likeness, other == partner);
    };
    const Node& best = *std::ranges::max(candidates, {}, likenessOf);
    if (partner ? likenessOf(&best) <= likenessOf(partner)
                : candidates.size() > 1 || !to_.isFree(best))
      return;
    relink(op, best);
  }

  bool differs(const Node& op) const {
    const Node* partner = from_.partnerOf(op, to_);
    if (!partner || from_.functionOf(op) != to_.functionOf(*partner)) return true;
    const auto holderOf = [](const Module& module, const Node& node) {
      return hashes::ofOp(module.node(module.parent(node.id)));
    };
    return holderOf(from_.module, op) != holderOf(to_.module, *partner) ||
           !(isForward_ ? whatDiffers(from_.module, to_.module, matching_, op.id)
                        : whatDiffers(to_.module, from_.module, matching_, partner->id))
                .empty();
  }

  /// A lowering keeps the order of the ops of a kind, and often the names of their results.
  void pairAcrossLowering() {
    const auto kindOf = [](const Node& op) {
      if (isHeavy(op)) return hashes::ofText(op.kind == "Gemm" ? "MatMul" : op.kind);
      return op.kind.empty() ? 0 : hashes::ofText(op.kind);
    };
    const auto with = [&](const Node& op, uint64_t more) {
      return kindOf(op) == 0 ? 0 : hashes::mix(kindOf(op), more);
    };
    pairInOrder([](const Node& op) { return op.callee.empty() ? 0 : hashes::ofText(op.callee); });
    pairInOrder([&](const Node& op) {
      return with(op, hashes::mix(hashes::ofText(op.location.source), shapeOf(op)));
    });
    pairInOrder([&](const Node& op) { return with(op, hashes::ofText(op.location.source)); });
    pairInOrder([&](const Node& op) {
      const bool isNamed =
          !dumps::startsWithAny(op.name, {"%", "line "}) && op.location.source.empty();
      return isNamed ? hashes::mix(hashes::ofText(op.name), hashes::ofTypes(op)) : 0;
    });
  }

  template <typename Key>
  void pairInOrder(const Key& keyOf) {
    std::unordered_map<uint64_t, std::pair<NodeList, NodeList>> buckets;
    for (const Node* op : from_.ops)
      if (from_.isFree(*op)) buckets[keyOf(*op)].first.push_back(op);
    for (const Node* op : to_.ops)
      if (to_.isFree(*op)) buckets[keyOf(*op)].second.push_back(op);
    buckets.erase(0);
    for (const auto& [key, bucket] : buckets)
      for (size_t i = 0; bucket.first.size() == bucket.second.size() && i < bucket.first.size();
           ++i)
        if (mayBeOne(*bucket.first[i], *bucket.second[i]))
          link(*bucket.first[i], *bucket.second[i], true);
  }

  /// An op that stands for many places is followed for the sought one alone.
  Places placesOfAll(const NodeList& ops, bool& isSought) const {
    const Places sought(sought_.places.begin(), sought_.places.end());
    isSought = std::ranges::any_of(ops, [&](const Node* op) { return standsFor(*op, sought); });
    Places places = isSought ? sought : Places();
    for (const Node* op : ops) {
      if (!isSought) std::ranges::copy(placesOf(*op), std::inserter(places, places.end()));
      if (!isForward_ && op->location.trail && op->location.trail->places.size() == 1)
        places.insert(op->location.trail->parts.begin(), op->location.trail->parts.end());
    }
    return places;
  }

  void follow(std::string_view function, const NodeList& ops) {
    NodeList gone;
    for (const Node* op : ops) {
      if (const Node* partner = from_.partnerOf(*op, to_))
        add({partner}, op->location.source.empty() ? KnownBy::Structure : KnownBy::Location);
      else
        gone.push_back(op);
    }
    bool isSought = false;
    const Places places = placesOfAll(ops, isSought);
    // While the op stays, a new function may have its place for a mere constant.
    const Node* kept = from_.partnerOf(*ops.front(), to_);
    const bool mayHaveLeft = !kept || to_.functionOf(*kept) != function;
    NodeList related;
    for (const Node* op : to_.ops) {
      const std::string_view its = to_.functionOf(*op);
      if (standsFor(*op, places) &&
          (its == function ||
           (mayHaveLeft && (!from_.names.contains(its) || !to_.names.contains(function)))))
        related.push_back(op);
    }
    const auto sharers = std::ranges::count_if(from_.ops, [&](const Node* op) {
      return from_.functionOf(*op) == function && standsFor(*op, places);
    });
    if (!related.empty() && ((isSought && sought_.isSole) || sharers <= std::ssize(ops))) {
      if (!isSought || !sought_.isSole)
        std::erase_if(related, [&](const Node* op) { return !to_.isFree(*op) && gone.empty(); });
      return add(related, KnownBy::Location);
    }
    if (!gone.empty()) followGone(function, gone, related, gone.size() == ops.size());
  }

  static bool isKernel(const Generation& generation, std::string_view name) {
    const Node* function = generation.module.function(name);
    return function && function->op == dumps::kPrimFunc;
  }

  void followGone(std::string_view function, const NodeList& gone, const NodeList& related,
                  bool isAll) {
    if (isAll && isKernel(to_, function) && !isKernel(from_, function)) {
      for (const Node* op : to_.ops)
        if (op->callee == function) add({op}, KnownBy::Structure);
      return;
    }
    NodeList fresh;
    std::ranges::copy_if(related, std::back_inserter(fresh),
                         [&](const Node* op) { return to_.isFree(*op); });
    NodeList near = inPlaceOf(gone);
    if (!fresh.empty()) {
      std::erase_if(near, [&](const Node* op) { return std::ranges::count(fresh, op) == 0; });
      return add(near.empty() ? fresh : near, KnownBy::Location);
    }
    // A new op has the place of the one that it was made for.
    if (!isForward_ && isAll && !related.empty()) return;
    if (isForward_ && !dumps::contains(function, "_dispatch_") &&
        std::ranges::none_of(near,
                             [&](const Node* heir) { return mayCompute(*heir, *gone.front()); }))
      near.clear();
    if (near.empty() && isAll) near = absorbersOf(gone);
    if (near.empty() && isAll) near = acrossCalls(function, gone);
    if (related.empty() || isAll) add(near, KnownBy::Structure);
  }

  /// False if the body of a `linalg.generic` lacks the arithmetic of `op`.
  bool mayCompute(const Node& heir, const Node& op) const {
    const auto stepsOf = [](const Module& module, const Node& generic) {
      std::multiset<std::string_view> steps;
      for (const Node* step : module.descendants(generic))
        if (step->isOp()) steps.insert(step->op);
      return steps;
    };
    if (heir.op != "linalg.generic") return !heir.op.starts_with("tensor.") || op.regions.empty();
    if (op.op == heir.op)
      return std::ranges::includes(stepsOf(to_.module, heir), stepsOf(from_.module, op));
    return !dumps::isAnyOf(op.kind, {"Add", "Sub", "Mul", "Div"}) ||
           std::ranges::count(to_.module.descendants(heir), op.kind, &Node::kind) > 0;
  }

  NodeList partnersOf(const NodeList& nodes) const {
    NodeList partners;
    for (const Node* node : nodes) partners.push_back(from_.partnerOf(*node, to_));
    return partners;
  }

  /// The new ops between what fed `gone` and what used it.
  NodeList inPlaceOf(const NodeList& gone) {
    const auto [strangersBelow, users] = from_.flood(gone, true);
    const auto [strangersAbove, producers] = from_.flood(gone, false);
    if (strangersBelow.size() + strangersAbove.size() > kMostStrangers) return {};
    const NodeList feeding = to_.flood(partnersOf(users), false).first;
    const NodeList fed = to_.flood(partnersOf(producers), true).first;
    const std::unordered_set<const Node*> isFed(fed.begin(), fed.end());
    NodeList between;
    std::ranges::copy_if(feeding, std::back_inserter(between),
                         [&](const Node* op) { return isFed.contains(op); });
    if (between.empty() && (users.empty() || producers.empty()))
      between = users.empty() ? fed : feeding;
    // Within a kernel it matters little whose op is whose.
    const bool isShared = !(strangersBelow.empty() && strangersAbove.empty()) &&
                          !dumps::contains(from_.functionOf(*gone.front()), "_dispatch_");
    return isShared && isForward_ ? ownAmong(between, *gone.front()) : between;
  }

  /// Of the ops that took the place of `op` and of its neighbours, those that can be told to be
  /// its.
  static NodeList ownAmong(const NodeList& heirs, const Node& op) {
    NodeList own;
    std::ranges::copy_if(heirs, std::back_inserter(own), [&](const Node* heir) {
      return !op.kind.empty() && heir->kind == op.kind;
    });
    if (own.size() > 1)
      std::erase_if(own, [&](const Node* heir) { return shapeOf(*heir) != shapeOf(op); });
    if (own.size() == 1) return own;
    return heirs.size() == 1 ? heirs : NodeList();
  }

  /// A neighbour that now computes more has had it fused in.
  NodeList absorbersOf(const NodeList& gone) {
    for (const bool isDownstream : {true, false}) {
      NodeList changed;
      for (const Node* neighbour : from_.flood(gone, isDownstream).second)
        if (const Node* now = from_.partnerOf(*neighbour, to_);
            isForward_ && now->isOp() && !now->regions.empty() && mayCompute(*now, *gone.front()) &&
            now->body().nodes.size() >
                (neighbour->regions.empty() ? 0 : neighbour->body().nodes.size()))
          changed.push_back(now);
      if (!changed.empty()) return changed;
    }
    return {};
  }

  /// TVM turns a function into a kernel of the same name, and later keeps only the kernels.
  NodeList acrossCalls(std::string_view function, const NodeList& gone) const {
    NodeList found;
    for (const Node* op : to_.ops) {
      const std::string_view its = to_.functionOf(*op);
      if (its == function) return {};
      if (op->callee == function || std::ranges::count(gone, its, &Node::callee) > 0)
        found.push_back(op);
    }
    return found;
  }

  /// What a kernel needs around its work, such as an empty tensor, is cloned into other kernels
  /// with its location. Those do not hold the op for that.
  void dropScaffolding() {
    const Module& module = to_.module;
    const auto unitOf = [&](NodeId id) {
      const Node* unit = &module.node(id);
      while (unit != &module.root() && unit->role != Role::Function &&
             (unit->regions.empty() || !unit->op.starts_with("flow.dispatch.")))
        unit = &module.node(module.parent(unit->id));
      return unit;
    };
    const Node* own = unitOf(heirs_.nodes.front());
    const std::string_view home = from_.functionOf(*tracked_.front());
    const bool isOutlined = own->role == Role::Function && !from_.names.contains(own->name) &&
                            dumps::contains(own->name, "_dispatch_") && to_.names.contains(home);
    std::set<const Node*> working{own};
    for (const NodeId id : heirs_.nodes)
      if (computes(module.node(id)) || computes(module.node(module.parent(id))))
        working.insert(unitOf(id));
    std::erase_if(heirs_.nodes, [&](NodeId id) {
      const Node* unit = unitOf(id);
      return !working.contains(unit) && (isOutlined || unit->isOp());
    });
  }

  Heirs finish() {
    const std::string_view function = from_.functionOf(*tracked_.front());
    const auto rankOf = [&](NodeId id) {
      const Node& op = to_.module.node(id);
      const bool isTensor =
          !op.results.empty() && op.results[0].type.dims && !op.results[0].type.dims->empty();
      return std::tuple(&op == first_ && heirs_.keepsFirst,
                        seeksProducts() ? isHeavy(op) : op.is(sought_.kind) && !op.kind.empty(),
                        &op == first_, to_.functionOf(op) == function,
                        seeksProducts() && multiplies(op), !op.callee.empty(), !onlyMoves(op),
                        !op.kind.empty() && isTensor, isTensor, id);
    };
    heirs_.nodes.assign(found_.begin(), found_.end());
    if (!heirs_.nodes.empty()) {
      const auto best = std::ranges::max_element(heirs_.nodes, {}, rankOf);
      std::rotate(heirs_.nodes.begin(), best, best + 1);
      if (isForward_) dropScaffolding();
    }
    if (heirs_.nodes.empty() && heirs_.knownBy != KnownBy::Record)
      heirs_.knownBy = KnownBy::Structure;
    heirs_.hasNewOps =
        std::ranges::any_of(to_.ops, [&](const Node* op) { return to_.isFree(*op); });
    return std::move(heirs_);
  }

  Generation from_;
  Generation to_;
  bool isForward_;
  const Sought& sought_;
  Matching matching_;
  NodeList tracked_;
  /// The partner of the first of them.
  const Node* first_ = nullptr;
  std::set<NodeId> found_;
  Heirs heirs_;
};

}  // namespace

Sought soughtBy(const Module& module, const Node& op) {
  Sought sought{.places = placesOf(op), .kind = op.kind};
  const Places places(sought.places.begin(), sought.places.end());
  // Only MLIR makes each op keep a location. A line of Python may stand for one op in one graph,
  // and for other ops in another.
  sought.isSole =
      op.location.trail && std::ranges::none_of(module.allNodes(), [&](const Node* other) {
        return other != &op && other->isOp() && standsFor(*other, places);
      });
  return sought;
}

Heirs heirsOf(const Module& from, const Module& to, bool isForward, std::span<const NodeId> ops,
              const Sought& sought) {
  return Succession(from, to, isForward, sought).of(ops);
}

}  // namespace irscope
