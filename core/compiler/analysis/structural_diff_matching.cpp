#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/analysis/structural_diff_hashes.h"

namespace irscope {
namespace {

using hashes::Hash;
using hashes::mix;
using Nodes = std::vector<const Node*>;

/// One module, with the keys by which its nodes are paired.
struct Side {
  struct Keys {
    Hash op = 0;
    Hash label = 0;
    /// Of the node and all that it is computed from; of it and all that is computed from it.
    Hash upstream = 0;
    Hash downstream = 0;
    /// Of the name of its function.
    Hash scope = 0;
    size_t position = 0;
  };

  explicit Side(const Module& source)
      : module(source),
        nodes(source.allNodes()),
        uses(source),
        keys(source.idLimit()),
        partners(source.idLimit()) {
    for (size_t position = 0; position < nodes.size(); ++position) computeForward(position);
    for (const Node* node : std::views::reverse(nodes)) computeBackward(*node);
  }

  void computeForward(size_t position) {
    const Node& node = *nodes[position];
    const Node& parent = module.node(module.parent(node.id));
    Keys& own = keys[indexOf(node.id)];
    own.position = position;
    own.op = hashes::ofOp(node);
    own.label = hashes::ofNode(node);
    own.scope = keys[indexOf(parent.id)].scope;
    if (node.role == Role::Function && parent.role == Role::Module)
      own.scope = *functions.insert(hashes::ofText(node.name)).first;
    // What a region computes from its arguments depends on the op that holds it.
    Hash hash = mix(own.label, own.scope);
    if (node.role == Role::Argument) {
      const bool follows = position > 0 && nodes[position - 1]->role == Role::Argument;
      hash = mix(hash, follows         ? keys[indexOf(nodes[position - 1]->id)].upstream
                       : parent.isOp() ? keys[indexOf(parent.id)].upstream
                                       : 0);
    }
    for (const Value operand : node.operands)
      hash = mix(mix(hash, keys[indexOf(operand.node)].upstream), operand.index);
    own.upstream = hash;
  }

  void computeBackward(const Node& node) {
    Keys& own = keys[indexOf(node.id)];
    Hash users = 0;
    for (const NodeId user : uses.users(node.id)) users += mix(1, keys[indexOf(user)].downstream);
    own.downstream = mix(mix(own.label, own.scope), users);
  }

  const Keys& keysOf(const Node& node) const { return keys[indexOf(node.id)]; }
  NodeId partnerOf(NodeId id) const { return partners[indexOf(id)]; }
  bool isFree(const Node& node) const { return partnerOf(node.id) == NodeId::None; }

  Nodes usersOf(const Node& node) const {
    Nodes users;
    for (const NodeId user : uses.users(node.id)) users.push_back(&module.node(user));
    return users;
  }

  /// Its arguments, or else its ops and the rest, one level down.
  Nodes childrenOf(const Node& node, bool arguments) const {
    Nodes children;
    for (const Region& region : node.regions)
      for (const Block& block : region.blocks)
        for (const NodeId id : arguments ? block.arguments : block.nodes)
          children.push_back(&module.node(id));
    return children;
  }

  const Module& module;
  Nodes nodes;
  UseIndex uses;
  std::vector<Keys> keys;
  std::vector<NodeId> partners;
  /// Their scopes.
  std::set<Hash> functions;
};

/// Pairs the surest nodes first, and lets each pair vouch for its neighbours.
class Matcher {
 public:
  Matcher(const Module& before, const Module& after) : before_(before), after_(after) {}

  Matching run() {
    pairEverywhere(Rule::Unique, [](const Side& side, const Node& node) {
      const bool isNamed = node.role == Role::Function || !side.module.isDump();
      return isNamed && !node.name.starts_with('%')
                 ? mix(side.keysOf(node).op, hashes::ofText(node.name))
                 : 0;
    });
    pairEverywhere(Rule::Unique, [](const Side& side, const Node& node) {
      const std::string& source = node.location.source;
      return source.empty() || !node.isOp() ? 0
                                            : mix(side.keysOf(node).label, hashes::ofText(source));
    });
    pairEverywhere(Rule::Unique, [](const Side& side, const Node& node) {
      return mix(side.keysOf(node).upstream, side.keysOf(node).downstream);
    });
    pairEverywhere(Rule::Unique, byKey<&Side::Keys::upstream>);
    pairEverywhere(Rule::Unique, byKey<&Side::Keys::downstream>);
    spread();
    pairEverywhere(Rule::Unique, [](const Side& side, const Node& node) {
      return node.isOp() ? side.keysOf(node).label : 0;
    });
    spread();
    pairInOrder(byKey<&Side::Keys::upstream>, false);
    pairInOrder(byKey<&Side::Keys::label>, true);
    pairInOrder(byKey<&Side::Keys::label>, false);
    pairInOrder(byKey<&Side::Keys::op>, true);
    pairEverywhere(Rule::Even, [](const Side& side, const Node& node) {
      return node.role == Role::Module && &node != &side.module.root() ? side.keysOf(node).op : 0;
    });
    before_.partners[indexOf(before_.module.root().id)] = after_.module.root().id;
    after_.partners[indexOf(after_.module.root().id)] = before_.module.root().id;
    return {std::move(before_.partners), std::move(after_.partners)};
  }

 private:
  /// 0 for a node that the key does not apply to.
  using Key = Hash (*)(const Side&, const Node&);
  enum class Rule : uint8_t {
    Unique,   ///< only where each side has one node with the key
    Even,     ///< in order, where both have as many
    InOrder,  ///< in order, as far as both have any
  };

  template <Hash Side::Keys::* Member>
  static Hash byKey(const Side& side, const Node& node) {
    return side.keysOf(node).*Member;
  }

  void pair(const Node& before, const Node& after) {
    // No op goes from one function to another while both were there and both stay.
    if (const Hash left = before_.keysOf(before).scope, entered = after_.keysOf(after).scope;
        left != entered && after_.functions.contains(left) && before_.functions.contains(entered))
      return;
    before_.partners[indexOf(before.id)] = after.id;
    after_.partners[indexOf(after.id)] = before.id;
    pairs_.emplace_back(&before, &after);
  }

  void pairEverywhere(Rule rule, Key key) { pairAmong(before_.nodes, after_.nodes, rule, key); }

  void pairAmong(const Nodes& before, const Nodes& after, Rule rule, Key key) {
    struct Bucket {
      size_t countBefore = 0;
      size_t taken = 0;
      Nodes after;
    };
    std::unordered_map<Hash, Bucket> buckets;
    for (const Node* node : after)
      if (after_.isFree(*node)) buckets[key(after_, *node)].after.push_back(node);
    buckets.erase(0);
    if (buckets.empty()) return;
    std::vector<std::pair<const Node*, Bucket*>> candidates;
    for (const Node* node : before) {
      const auto bucket = before_.isFree(*node) ? buckets.find(key(before_, *node)) : buckets.end();
      if (bucket == buckets.end()) continue;
      ++bucket->second.countBefore;
      candidates.emplace_back(node, &bucket->second);
    }
    for (const auto& [node, bucket] : candidates) {
      const bool isEven = bucket->countBefore == bucket->after.size();
      const bool isAllowed =
          rule == Rule::InOrder || (isEven && (rule == Rule::Even || bucket->countBefore == 1));
      if (isAllowed && bucket->taken < bucket->after.size())
        pair(*node, *bucket->after[bucket->taken++]);
    }
  }

  /// Pairs the neighbours of pairs: first all that are the same, then those of the same op.
  void spread() {
    while (loosened_ < pairs_.size()) {
      const bool isStrict = spread_ < pairs_.size();
      const auto [before, after] = pairs_[isStrict ? spread_++ : loosened_++];
      pairNeighbours(*before, *after,
                     isStrict ? byKey<&Side::Keys::label> : byKey<&Side::Keys::op>);
    }
  }

  void pairNeighbours(const Node& before, const Node& after, Key key) {
    for (size_t i = 0; i < std::min(before.operands.size(), after.operands.size()); ++i) {
      const Node* a = before_.module.find(before.operands[i].node);
      const Node* b = after_.module.find(after.operands[i].node);
      if (a && b && before_.isFree(*a) && after_.isFree(*b) && key(before_, *a) == key(after_, *b))
        pair(*a, *b);
    }
    // Sharing a constant says little of two ops.
    if (before.role != Role::Constant)
      pairAmong(before_.usersOf(before), after_.usersOf(after), Rule::Even, key);
    if (before.regions.empty()) return;
    pairAmong(before_.childrenOf(before, true), after_.childrenOf(after, true), Rule::InOrder, key);
    if (before.role != Role::Function)
      pairAmong(before_.childrenOf(before, false), after_.childrenOf(after, false), Rule::Even,
                key);
  }

  /// Walks the text, giving each free node the next free one with its key. With `withinGap`, that
  /// must lie between the partners of the ops around it.
  void pairInOrder(Key key, bool withinGap) {
    std::unordered_map<Hash, std::set<size_t>> candidates;
    for (const Node* node : after_.nodes)
      if (after_.isFree(*node))
        candidates[key(after_, *node)].insert(after_.keysOf(*node).position);
    const std::vector<size_t> limits = nextPartnerPositions();
    size_t floor = 0;
    for (const Node* node : before_.nodes) {
      const bool isOrdered =
          node->isOp() || node->role == Role::Terminator || node->role == Role::Group;
      if (before_.isFree(*node) && (isOrdered || !withinGap)) {
        std::set<size_t>& positions = candidates[key(before_, *node)];
        auto next = firstFree(positions, floor);
        if (next == positions.end() && !withinGap) next = firstFree(positions, 0);
        if (next != positions.end() &&
            (!withinGap || *next < limits[before_.keysOf(*node).position]) &&
            (isOrdered || before_.usersOf(*node).empty() || key == byKey<&Side::Keys::label>)) {
          pair(*node, *after_.nodes[*next]);
          spread();
        }
      }
      if (isOrdered && !before_.isFree(*node)) floor = partnerPosition(*node);
    }
  }

  std::set<size_t>::iterator firstFree(std::set<size_t>& positions, size_t from) const {
    auto next = positions.lower_bound(from);
    while (next != positions.end() && !after_.isFree(*after_.nodes[*next]))
      next = positions.erase(next);
    return next;
  }

  size_t partnerPosition(const Node& node) const {
    return after_.keys[indexOf(before_.partnerOf(node.id))].position;
  }

  /// For each position, where the partner of the next paired op stands.
  std::vector<size_t> nextPartnerPositions() const {
    std::vector<size_t> limits(before_.nodes.size());
    size_t limit = after_.nodes.size();
    for (size_t position = limits.size(); position-- > 0;) {
      limits[position] = limit;
      const Node& node = *before_.nodes[position];
      if (node.isOp() && !before_.isFree(node)) limit = partnerPosition(node);
    }
    return limits;
  }

  Side before_;
  Side after_;
  std::vector<std::pair<const Node*, const Node*>> pairs_;
  /// How many of the pairs have had their neighbours paired strictly, and loosely.
  size_t spread_ = 0;
  size_t loosened_ = 0;
};

}  // namespace

Matching matchNodes(const Module& before, const Module& after) {
  return Matcher(before, after).run();
}

}  // namespace irscope
