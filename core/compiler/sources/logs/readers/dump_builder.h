#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/compiler/ir/listing.h"
#include "core/compiler/ir/module.h"
#include "core/compiler/sources/logs/text/excerpt.h"
#include "core/support/progress.h"

namespace irscope::dumps {

struct ParsedDump {
  ModulePtr module;
  ListingPtr listing;
  bool truncated = false;
};

/// Turns what a reader finds into a module and its listing: it keeps the open regions, the names in
/// scope and the spans. Every `text` and every name is a view of `code()`.
class DumpBuilder {
 public:
  DumpBuilder(const Excerpt& excerpt, Format format, const Progress& progress);

  std::string_view code() const { return excerpt_.code; }
  Node& at(NodeId id) { return nodes_.at(id); }
  Type& type(Value value) { return at(value.node).results[value.index].type; }

  /// A node that starts where `text` does, in no block yet.
  Node& create(Role role, std::string_view op, std::string_view text);
  /// Appends a node to the open block.
  void place(const Node& node);
  /// Creates and places a node with one result.
  Node& addValue(Role role, std::string_view op, std::string_view text,
                 std::vector<Value> operands = {});
  Node& addTuple(std::vector<Value> members, std::string_view text);
  Node& addItem(Value tuple, int64_t index, std::string_view text);
  Node& addAlias(Value value, std::string_view text);
  Node& addReturn(std::vector<Value> results, std::string_view text);
  /// Adds an argument to the open block, and binds its name.
  Node& addArgument(std::string_view name, Type type, std::string_view text);

  void openRegion(std::string_view name, bool isFunctionBody = false);
  /// The first block of a region is open from the start; this labels it if it is still empty.
  void openBlock(std::string_view label);
  void addSuccessor(std::string_view label);
  void closeRegion(Node& owner);
  /// Closes its body, places it, and defines it as all that was understood from `head` on.
  void closeFunction(Node& function, std::string_view head);
  size_t depth() const { return open_.size(); }

  /// What had been read when a statement began, to go back to if it fails.
  struct Checkpoint {
    size_t depth;
    size_t placed;
    size_t spans;
    size_t skipped;
    size_t end;
  };
  Checkpoint checkpoint() const;
  void rollBack(const Checkpoint& checkpoint);

  /// Makes `name` mean a value until the open region closes.
  void bind(std::string_view name, Value value);
  /// Names a node and its first result, and binds that.
  void bindResult(std::string_view name, Node& node);
  /// No value if the name is not bound.
  Value find(std::string_view name) const;
  /// The value of a name that is used here. It may be bound later in the function; if it never is,
  /// it becomes an argument.
  Value use(std::string_view name);

  /// Records that `call` writes those of its operands that are allocated and not yet written. It
  /// gains a result for each, and later uses of the buffer read that.
  void traceWrites(Node& call);
  /// When the module is finished, every use of `from` uses `to`.
  void replace(Value from, Value to) { replacements_[from] = to; }
  /// Leaves a node, and whatever it holds, out of the module.
  void remove(NodeId id) { removed_.insert(id); }

  void define(const Node& node, std::string_view text);
  void mention(NodeId node, std::string_view text);
  /// Shows text that belongs to the dump and to no node.
  void include(std::string_view text);
  /// From the start of `text` to the end of the last text that was defined or included.
  std::string_view understoodFrom(std::string_view text) const {
    return code().substr(offsetOf(text), end_ - offsetOf(text));
  }
  void skip(std::string_view text, std::string_view reason);
  /// For a part of a function, where values from the rest of it are no fault.
  void expectUnboundNames() { expectsUnbound_ = true; }
  void markTruncated() { truncated_ = true; }
  /// For those who need only the module.
  void omitListing() { hasListing_ = false; }
  /// For a format that says which function runs.
  void markEntry(std::string_view name) { entry_ = name; }

  /// `entry`, if it is not empty, names the function to show first.
  ParsedDump finish(std::string_view entry);

 private:
  struct OpenRegion {
    Region region;
    bool isFunctionBody = false;
    /// What each name that was bound here meant before.
    std::vector<std::pair<std::string_view, Value>> shadowed;
    /// Each with the index of the block that branches to it.
    std::vector<std::pair<size_t, std::string_view>> branches;
    /// Of a function body: a stand-in for each name that has been used and not bound.
    std::unordered_map<std::string_view, Value> unbound;
  };
  struct Skipped {
    size_t begin = 0;
    size_t end = 0;
    std::string_view reason;
  };

  size_t offsetOf(std::string_view text) const { return text.data() - code().data(); }
  uint32_t lineOf(size_t offset) const;
  std::string_view upToCut(std::string_view text) const;
  OpenRegion& functionBody();
  Region popRegion();
  void adoptUnbound(OpenRegion& body);
  Value throughAliases(Value value);
  Value replaced(Value value) const;
  void wrapLooseOps();
  void reportSkipped();
  std::vector<bool> prune(NodeId root);
  void placeCalls();
  NodeId chooseEntry(std::string_view wanted, const std::vector<bool>& isHeld);
  ListingPtr makeListing(const Module& module);

  const Excerpt& excerpt_;
  const Progress& progress_;
  ModuleBuilder nodes_;
  NodeId lastNode_ = NodeId::None;
  ModuleInfo info_;
  std::vector<OpenRegion> open_;
  std::unordered_map<std::string_view, Value> names_;
  std::unordered_map<Value, Value> written_;
  std::unordered_map<Value, Value> replacements_;
  std::unordered_set<NodeId> removed_;
  /// Functions and modules, each with the number of nodes that it holds.
  std::vector<std::pair<NodeId, size_t>> functions_;
  std::string_view entry_;
  std::vector<Span> spans_;
  std::vector<Skipped> skipped_;
  /// The end of the last text that was understood.
  size_t end_ = 0;
  bool truncated_ = false;
  bool hasListing_ = true;
  bool expectsUnbound_ = false;
};

}  // namespace irscope::dumps
