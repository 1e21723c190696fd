#pragma once

#include <functional>
#include <map>

#include "core/compiler/ir/history.h"
#include "core/compiler/ir/module.h"

namespace irscope {

/// The only way to change a model's IR. Edits happen inside `transact`, which records them.
///
/// A `const Node&` stays valid until the rewriter is gone, but shows the node as it was when it was
/// fetched. `Node::regions` is brought up to date only by `finish`.
class Rewriter : public NodeTable {
 public:
  explicit Rewriter(ModulePtr base);

  /// The snapshot that the pass started from.
  const ModulePtr& base() const { return base_; }

  /// Each once.
  std::vector<NodeId> users(Value value) const;
  size_t useCount(Value value) const;
  bool isUnused(NodeId id) const;
  bool inSameBlock(NodeId a, NodeId b) const;
  /// The nodes of a region as they now stand, in order.
  std::vector<NodeId> blockNodes(NodeId owner, uint32_t region) const {
    return sorted({owner, region, 0});
  }

  /// Runs `edits` as one recorded rewrite. New nodes take their lineage from `matched`.
  void transact(std::string_view rule, std::vector<NodeId> matched,
                const std::function<void()>& edits);
  /// Calls `pass`, and abandons it when it begins a rewrite after the first `count`.
  void runUpTo(size_t count, const std::function<void()>& pass);
  /// Records why a pattern that nearly matched did not apply.
  void decline(std::string_view rule, NodeId node, std::string reason);

  /// Adds a node to the block of `anchor`, ahead of it, and gives it an id. Its regions, if any,
  /// are empty. A result's name gets a suffix if it is taken.
  NodeId insert(NodeId anchor, Node node);
  /// Adds an argument or a last node to the first region of `owner`.
  NodeId append(NodeId owner, Node node);
  Value insertConstant(NodeId anchor, Tensor data, std::string name);
  /// Copies a node and its regions ahead of `anchor`. Operands are looked up in `values`, which
  /// gains the copy's results. `prefix` goes before every name.
  NodeId insertCopy(NodeId anchor, const Node& original, const std::string& prefix,
                    std::map<Value, Value>& values);
  /// Adds an input to the model, and takes an unused one away.
  Value addInput(std::string name, Type type);
  void eraseInput(NodeId id);
  /// Changes a node; it keeps its id. Its regions and the number of its results must stay.
  void update(NodeId id, const std::function<void(Node&)>& change);
  /// Makes every user of `from` use `to`. A `to` that is new in this rewrite inherits the name.
  void replace(Value from, Value to);
  /// Moves a node to the block of `anchor`, ahead of it.
  void move(NodeId id, NodeId anchor);
  /// Removes an unused node and its regions.
  void erase(NodeId id);
  /// Erases a node if it is unused, then likewise whatever only it used. Inputs stay, those
  /// with a default too.
  void eraseIfUnused(NodeId id);
  /// Moves nodes of one block into a new group. No path may leave `members` and come back.
  NodeId group(const std::vector<NodeId>& members, std::string_view op, std::string name);

  ModuleInfo& mutableInfo() { return info_; }
  const History& history() const { return history_; }

  struct Outcome {
    ModulePtr module;  ///< the base itself if nothing was rewritten
    History history;
  };
  Outcome finish();

 private:
  struct BlockKey {
    NodeId owner = NodeId::None;
    uint32_t region = 0;
    uint32_t block = 0;

    auto operator<=>(const BlockKey&) const = default;
  };
  struct Slot {
    BlockKey block;
    /// Where it would like to stand in its block. Operands still come first.
    uint32_t position = 0;
    /// Where the counts of its results start in `Index::useCounts`.
    uint32_t firstCount = 0;
    /// The head of its list in `Index::uses`; 0 ends a list.
    uint32_t lastUse = 0;
  };
  struct Names;
  struct Use {
    NodeId user = NodeId::None;
    uint32_t previous = 0;
  };
  /// Flat, and built on first need: most passes change little or nothing.
  struct Index {
    std::vector<Slot> byNode;
    std::vector<uint32_t> useCounts;
    /// May hold former users: removing them at once would be quadratic.
    std::vector<Use> uses{Use{}};

    void reserveCounts(const Node& node);
    void countUses(const Node& node, int change);
  };

  Index& index() const;
  Slot& slotOf(NodeId id) const { return index().byNode[indexOf(id)]; }

  Rewrite& current();
  NodeId allocate(BlockKey block, uint32_t position, Node node);
  NodeId copyInto(BlockKey block, uint32_t position, const Node& original,
                  const std::string& prefix, std::map<Value, Value>& values);
  void store(Node node);
  void noteUpdate(NodeId id);
  void redirect(NodeId user, const std::map<Value, Value>& replacements);
  std::string unusedName(const std::string& wanted);
  void place(NodeId id, BlockKey block, uint32_t position);
  std::vector<NodeId>& members(BlockKey block);
  std::vector<NodeId> nodesIn(BlockKey block) const;
  std::vector<NodeId> childrenOf(NodeId id) const;
  std::vector<NodeId> dependencies(NodeId id) const;
  NodeId ancestorIn(BlockKey block, NodeId id) const;
  std::vector<NodeId> sorted(BlockKey block) const;

  ModulePtr base_;
  mutable Index index_;
  /// The blocks that were edited, unordered and possibly with former members.
  std::map<BlockKey, std::vector<NodeId>> editedBlocks_;
  std::vector<NodePtr> superseded_;
  /// The names of values, gathered when the first node is added.
  std::shared_ptr<Names> names_;
  History history_;
  size_t rewriteLimit_ = SIZE_MAX;
  bool inTransaction_ = false;
  /// The first id and the lineage of what the open transaction creates.
  size_t firstNewId_ = 0;
  std::vector<NodeId> lineage_;
  std::shared_ptr<const Notes> inheritedNotes_;
  /// Of the matched nodes, with their ops.
  using Author = std::pair<std::string, AuthorshipPtr>;
  std::vector<Author> authors_;
};

}  // namespace irscope
