#include "core/compiler/sources/pt2/mutation.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "core/compiler/sources/conversion/model_bytes.h"
#include "core/compiler/sources/conversion/regions.h"
#include "core/compiler/sources/pt2/conversions.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"

namespace irscope::pt2 {
namespace {

using dumps::isAnyOf;

/// The tensors that share memory. Each is a view of its parent, up to the one that owns it.
class Mutations {
 public:
  explicit Mutations(Rewriter& ir) : ir_(ir) {}

  void run() {
    const std::vector<NodeId> ops = opsInsideOut(ir_);
    if (std::ranges::none_of(ops, [&](NodeId id) { return isInPlace(ir_.node(id)); })) return;
    // Graphs within control flow may not change what is outside them.
    for (const NodeId id : ir_.blockNodes(ir_.info().entry, 0)) {
      const Node& written = ir_.node(id);
      refreshOperands(written);
      for (const NodeId inner : innerNodesOf(id)) refreshOperands(ir_.node(inner));
      if (written.isOp() && written.operand(0) && !written.results.empty()) follow(written);
    }
  }

 private:
  struct View {
    Value parent;
    /// Null where it is the whole parent, as the result of an op in place is.
    const Node* op = nullptr;
    bool isDense = true;
  };
  /// A tensor as it is after so many writes to its memory.
  struct Version {
    Value value;
    size_t writes = 0;
  };

  std::vector<NodeId> innerNodesOf(NodeId owner) const {
    std::vector<NodeId> nodes{owner};
    for (size_t i = 0; i < nodes.size(); ++i)
      for (uint32_t region = 0; region < ir_.node(nodes[i]).regions.size(); ++region)
        std::ranges::copy(ir_.blockNodes(nodes[i], region), std::back_inserter(nodes));
    nodes.erase(nodes.begin());
    return nodes;
  }

  /// From the tensor itself to the view of the owner.
  std::vector<Value> chainOf(Value value) const {
    std::vector<Value> chain;
    for (; views_.contains(value); value = views_.at(value).parent) chain.push_back(value);
    if (chain.size() > 10 * kMaxRegionNesting)
      fail("a tensor that is written is a view of too many others");
    return chain;
  }

  Value ownerOf(Value value) const {
    const std::vector<Value> chain = chainOf(value);
    return chain.empty() ? value : views_.at(chain.back()).parent;
  }

  void follow(const Node& op) {
    const Value parent = op.operand(0);
    const std::string kind = conversionNameOf(op);
    const bool isDense = !views_.contains(parent) || views_.at(parent).isDense;
    const auto& declared = ir_.producer(parent).results[parent.index].declared;
    const bool keepsType =
        declared && op.results[0].declared && declared->dtype == op.results[0].declared->dtype;
    const bool isSame = isAnyOf(kind, {"alias", "detach", "dropout"}) ||
                        (kind == "to" && keepsType && !op.attributes.has("copy"));
    const bool keepsOrder =
        isAnyOf(kind, {"view", "view_as", "squeeze", "unsqueeze", "unflatten", "_unsafe_view"}) ||
        (isDense && isAnyOf(kind, {"reshape", "reshape_as", "flatten"}));
    const bool reorders =
        isAnyOf(kind, {"slice", "select", "narrow", "permute", "transpose", "t", "movedim", "split",
                       "split_with_sizes", "chunk", "unbind", "expand", "diagonal", "unfold"});
    if (isInPlace(op) && !isSame && !keepsOrder && !reorders) write(op);
    if (!isInPlace(op) && !isSame && !keepsOrder && !reorders) return;
    const bool isWhole = !keepsOrder && !reorders;
    for (uint32_t i = 0; i < op.results.size(); ++i) {
      // A row of ops in place then makes no long chain.
      const bool skips = isWhole && views_.contains(parent) && !views_.at(parent).op;
      views_[op.result(i)] = {skips ? views_.at(parent).parent : parent, isWhole ? nullptr : &op,
                              isDense && !reorders};
      versions_[op.result(i)] = {op.result(i), writes_[ownerOf(parent)]};
    }
  }

  Value addOp(NodeId anchor, std::string_view kind, const std::string& name, Values operands) {
    Node op;
    op.op = kind;
    op.name = name;
    op.operands = std::move(operands);
    op.results = {{.name = name}};
    dialect().adopt(op);
    return {ir_.insert(anchor, std::move(op)), 0};
  }

  /// The same view of another tensor.
  Value viewAgain(Value view, Value parent, NodeId anchor, bool isOfPositions) {
    const Node* op = views_.at(view).op;
    if (!op) return parent;
    Node copy = ir_.node(op->id);
    copy.name += isOfPositions ? "/positions" : "/again";
    copy.operands[0] = parent;
    for (Result& result : copy.results) result = {.name = copy.name};
    return {ir_.insert(anchor, std::move(copy)), view.index};
  }

  /// What the owner holds now. A write through a view is spelled out only once that is needed.
  Value currentOwner(Value owner, NodeId anchor) {
    Value current = versions_.try_emplace(owner, owner).first->second.value;
    for (const Node* op : std::exchange(pending_[owner], {})) {
      const std::vector<Value> chain = chainOf(op->operand(0));
      if (std::ranges::none_of(chain, [&](Value view) { return views_.at(view).op; })) {
        current = op->result();
        continue;
      }
      Value positions = addOp(anchor, kPositionsOp, op->name + "/positions", {current});
      for (const Value view : std::views::reverse(chain))
        positions = viewAgain(view, positions, anchor, true);
      current =
          addOp(anchor, kWriteBackOp, op->name + "/whole", {current, positions, op->result()});
    }
    return (versions_[owner] = {current, writes_[owner]}).value;
  }

  void write(const Node& op) {
    const Value owner = ownerOf(op.operand(0));
    pending_[owner].push_back(&op);
    ++writes_[owner];
  }

  bool isStale(Value value) {
    const auto known = versions_.find(value);
    const size_t writes = value ? writes_[ownerOf(value)] : 0;
    return known == versions_.end()
               ? writes > 0
               : known->second.writes != writes || known->second.value != value;
  }

  Value current(Value value, NodeId anchor) {
    const Value owner = ownerOf(value);
    if (value == owner) return currentOwner(owner, anchor);
    if (versions_.at(value).writes != writes_[owner])
      versions_[value] = {viewAgain(value, current(views_.at(value).parent, anchor), anchor, false),
                          writes_[owner]};
    return versions_[value].value;
  }

  void refreshOperands(const Node& user) {
    if (std::ranges::none_of(user.operands, [&](Value operand) { return isStale(operand); }))
      return;
    NodeId anchor = user.id;
    while (ir_.parent(anchor) != ir_.info().entry) anchor = ir_.parent(anchor);
    ir_.transact("read-after-write", {user.id}, [&] {
      Values operands = user.operands;
      for (Value& operand : operands)
        if (operand && isStale(operand)) operand = current(operand, anchor);
      ir_.update(user.id, [&](Node& node) { node.operands = operands; });
    });
  }

  Rewriter& ir_;
  // All by values as the file has them.
  std::unordered_map<Value, View> views_;
  std::unordered_map<Value, Version> versions_;
  std::unordered_map<Value, size_t> writes_;
  std::unordered_map<Value, std::vector<const Node*>> pending_;
};

}  // namespace

void spellOutMutations(Rewriter& ir) { Mutations(ir).run(); }

}  // namespace irscope::pt2
