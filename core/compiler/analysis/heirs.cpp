#include "core/compiler/analysis/heirs.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/heirs_of_gone.h"
#include "core/compiler/analysis/heirs_ops.h"
#include "core/compiler/analysis/heirs_pairing.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope {
namespace succession {
namespace {

class Succession {
 public:
  Succession(const Module& from, const Module& to, bool isForward, const Sought& sought)
      : pairing_(from, to, isForward),
        from_(pairing_.from()),
        to_(pairing_.to()),
        isForward_(isForward),
        sought_(sought) {}

  Heirs of(std::span<const NodeId> ids) {
    for (const NodeId id : ids) tracked_.push_back(&from_.module.node(id));
    if (addByRecord()) return finish();
    // What follows a serialised kernel is only the code that loads it.
    if (isForward_ && tracked_.front()->op == "hal.executable.binary" &&
        from_.isFree(*tracked_.front()))
      return {.knownBy = KnownBy::Structure, .isTouched = true, .hasNewOps = true};
    pairing_.unpairStrangers();
    pairing_.tellLookalikesApart(*tracked_.front());
    if (from_.module.info().format == Format::Mlir && sought_.places.empty() &&
        !(isForward_ && dumps::contains(from_.functionOf(*tracked_.front()), "_dispatch_")))
      pairing_.keepLayersInOrder();
    const Node* kept = from_.partnerOf(*tracked_.front(), to_);
    heirs_.keepsFirst = kept && kept->op == tracked_.front()->op;
    for (const Node* op : tracked_) heirs_.isTouched |= pairing_.differs(*op);
    if (std::ranges::any_of(tracked_, [&](const Node* op) { return from_.isFree(*op); }))
      pairing_.pairAcrossLowering();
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
    if (gone.empty()) return;
    const auto [nodes, knownBy] =
        heirsOfGone(pairing_, function, gone, related, gone.size() == ops.size());
    add(nodes, knownBy);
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

  Pairing pairing_;
  Generation& from_;
  Generation& to_;
  bool isForward_;
  const Sought& sought_;
  NodeList tracked_;
  /// The partner of the first of them.
  const Node* first_ = nullptr;
  std::set<NodeId> found_;
  Heirs heirs_;
};

}  // namespace
}  // namespace succession

Sought soughtBy(const Module& module, const Node& op) {
  Sought sought{.places = succession::placesOf(op), .kind = op.kind};
  const succession::Places places(sought.places.begin(), sought.places.end());
  // Only MLIR makes each op keep a location. A line of Python may stand for one op in one graph,
  // and for other ops in another.
  sought.isSole =
      op.location.trail && std::ranges::none_of(module.allNodes(), [&](const Node* other) {
        return other != &op && other->isOp() && succession::standsFor(*other, places);
      });
  return sought;
}

Heirs heirsOf(const Module& from, const Module& to, bool isForward, std::span<const NodeId> ops,
              const Sought& sought) {
  return succession::Succession(from, to, isForward, sought).of(ops);
}

}  // namespace irscope
