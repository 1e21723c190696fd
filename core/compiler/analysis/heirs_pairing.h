#pragma once

#include <functional>
#include <optional>
#include <set>

#include "core/compiler/analysis/structural_diff.h"

namespace irscope::succession {

using NodeList = std::vector<const Node*>;

/// One of the two dumps.
struct Generation {
  Generation(const Module& its, std::vector<NodeId>& itsPartners);

  std::string_view functionOf(const Node& node) const {
    const Node* function = functions[indexOf(node.id)];
    return function ? std::string_view(function->name) : "";
  }
  const Node* partnerOf(const Node& node, const Generation& other) const {
    return other.module.find(partners[indexOf(node.id)]);
  }
  bool isFree(const Node& node) const { return partners[indexOf(node.id)] == NodeId::None; }

  NodeList producersOf(const Node& node) const;
  /// Its producers. An argument of a function that is called once stands for what is passed.
  NodeList sourcesOf(const Node& node) const;
  NodeList usersOf(const Node& node);

  /// Goes from `starts` through nodes that have no partner. Gives those, and the others that it
  /// met.
  std::pair<NodeList, NodeList> flood(NodeList starts, bool isDownstream);

  const Module& module;
  NodeList ops;
  /// By node: the function that holds it, and its partner in the other dump.
  std::vector<const Node*> functions;
  std::vector<NodeId>& partners;
  /// Of its functions.
  std::set<std::string_view> names;
  std::optional<UseIndex> uses;
};

/// Which node of one dump is which of the other: what `matchNodes` gives, and ways to correct it.
class Pairing {
 public:
  Pairing(const Module& from, const Module& to, bool isForward);
  Pairing(const Pairing&) = delete;
  Pairing& operator=(const Pairing&) = delete;

  Generation& from() { return from_; }
  Generation& to() { return to_; }
  /// Whether `from` is the earlier dump.
  bool isForward() const { return isForward_; }

  void unpairStrangers();
  /// Layers that are just alike may each have gone into a function of their own. Only what they are
  /// given tells which is where.
  void tellLookalikesApart(const Node& op);
  /// Without locations, layers that share an empty tensor or a fill look like each other's
  /// neighbours. Ahead of the kernels, their order and their sizes tell more.
  void keepLayersInOrder();
  /// A lowering keeps the order of the ops of a kind, and often the names of their results.
  void pairAcrossLowering();

  /// Whether an op of `from` is gone, has moved or has changed.
  bool differs(const Node& op) const;

 private:
  void link(const Node& from, const Node& to, bool isLinked);
  void relink(const Node& from, const Node& to);
  /// The same rule as in `matchNodes`.
  bool mayBeOne(const Node& op, const Node& partner) const;
  void pairInOrder(const std::function<uint64_t(const Node&)>& keyOf);

  bool isForward_;
  Matching matching_;
  Generation from_;
  Generation to_;
};

}  // namespace irscope::succession
