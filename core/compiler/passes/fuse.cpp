#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>

#include "core/compiler/codegen/lower_scalar.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/framework/pattern.h"
#include "core/compiler/passes/quantised/grids.h"
#include "core/support/error.h"

namespace irscope {
namespace {

constexpr size_t kMaxKernelOps = 32;

enum class Part : uint8_t { None, Elementwise, Reduction, Producer };

bool isFloatOrBool(DType dtype) { return isFloat(dtype) || dtype == DType::Bool; }

const std::optional<Dims>& dimsOf(const Node& node) { return node.results[0].type.dims; }

/// Grown backwards from its one result. All else that it computes stays inside, so it cannot take
/// part in a cycle.
struct Group {
  /// The last op first.
  std::vector<NodeId> members;
  /// What its loops run over, and which of those axes it reduces, if any.
  Dims domain;
  std::vector<bool> axes;
  bool hasProducer = false;
  /// Why its last op did not join its users; empty if it has none.
  std::string boundary;

  bool holds(NodeId id) const { return std::ranges::count(members, id) > 0; }
};

class Fuser {
 public:
  explicit Fuser(Rewriter& rewriter) : rewriter_(rewriter) {
    for (const Node* node : rewriter.base()->descendants(*rewriter.base()->entry())) {
      if (!node->isOp() || rewriter.node(rewriter.parent(node->id)).op == kFusedGroup) continue;
      ops_.push_back(node);
      if (followsReduction(*node)) afterReduction_.insert(node->id);
    }
  }

  void run() {
    // Producers claim their tails first, as a tail costs nothing there.
    sweep(false);
    absl::erase_if(groupOf_, [&](const auto& entry) { return !groups_[entry.second].hasProducer; });
    sweep(true);
    for (Group& group : groups_) {
      if (group.hasProducer) explainAgain(group);
    }
    for (const Node* op : ops_) {
      const auto found = groupOf_.find(op->id);
      if (found != groupOf_.end() && groups_[found->second].members.front() == op->id) {
        commit(groups_[found->second]);
      }
    }
  }

 private:
  std::optional<std::vector<bool>> axesOf(const Node& node) const {
    const std::optional<Dims>& dims = rewriter_.type(node.operand(0)).dims;
    const Tensor* axes = rewriter_.constant(node.operand(1));
    try {
      return dims ? reducedAxes(node, dims->size(), axes ? *axes : Tensor()) : std::nullopt;
    } catch (const Error&) {
      return std::nullopt;  // Inference reports an axis that is out of range.
    }
  }

  /// One with a single scale is as any elementwise op.
  bool isPlainQuantiser(const Node& node) const {
    const auto grid = tensorGridOf(rewriter_, node);
    return grid && grid->isOfBytes() && dimsOf(node) && !rewriter_.constant(node.operand(0));
  }

  Part partOf(const Node& node) const {
    if (node.isOp() && node.def && isPlainQuantiser(node)) return Part::Elementwise;
    if (!node.isOp() || !node.def || node.results.size() != 1 || !dimsOf(node) ||
        !node.operand(0) || !isFloatOrBool(node.results[0].type.dtype)) {
      return Part::None;
    }
    if (node.def->fusion == Fusion::Producer) return Part::Producer;
    if (!hasScalarForm(node)) return Part::None;
    if (reduces(node)) return axesOf(node) ? Part::Reduction : Part::None;
    return node.def->fusion == Fusion::Elementwise ? Part::Elementwise : Part::None;
  }

  /// Whether it has one element for each row that a reduction has summed up.
  bool followsReduction(const Node& node) const {
    const Part part = partOf(node);
    if (part != Part::Elementwise) return part == Part::Reduction && shrinks(node);
    return std::ranges::any_of(node.operands, [&](Value operand) {
      return afterReduction_.contains(operand.node) && rewriter_.type(operand).dims == dimsOf(node);
    });
  }

  void sweep(bool withReductions) {
    for (const Node* op : std::views::reverse(ops_)) {
      const Part part = partOf(*op);
      if (part == Part::None || (part == Part::Reduction && !withReductions)) continue;
      if (!groupOf_.contains(op->id)) assign(*op, part);
    }
  }

  void assign(const Node& node, Part part) {
    const std::vector<NodeId> users = rewriter_.users(node.result());
    const std::string obstacle = users.empty() ? "" : whyNotJoin(node, users);
    const bool joins = !users.empty() && obstacle.empty();
    if (!joins) groups_.push_back({.domain = *dimsOf(node), .boundary = obstacle});
    const size_t index = joins ? groupOf_.at(users.front()) : groups_.size() - 1;
    Group& group = groups_[index];
    group.members.push_back(node.id);
    group.hasProducer = part == Part::Producer;
    if (part == Part::Reduction) {
      group.domain = *rewriter_.type(node.operand(0)).dims;
      group.axes = *axesOf(node);
    }
    groupOf_[node.id] = index;
  }

  /// The users of a producer's tail may since have come together around a reduction.
  void explainAgain(Group& group) const {
    const std::vector<NodeId> users =
        rewriter_.users(rewriter_.node(group.members.front()).result());
    if (users.empty() || !groupOf_.contains(users.front())) return;
    const Group& next = groups_[groupOf_.at(users.front())];
    if (!next.axes.empty() &&
        std::ranges::all_of(users, [&](NodeId id) { return next.holds(id); })) {
      group.boundary = cat("the kernel of ", describe(rewriter_.node(users.front())),
                           " reduces whole rows, so it cannot be a tail of ",
                           describe(rewriter_.node(group.members.back())));
    }
  }

  std::string whyNoUser(const Node& user) const {
    if (user.role == Role::Terminator) {
      const Node& owner = rewriter_.node(rewriter_.parent(user.id));
      return owner.role == Role::Function ? "its result is an output of the model"
                                          : cat("its result leaves ", describe(owner));
    }
    if (partOf(user) == Part::Producer) {
      return cat(describe(user), " reads each element many times, so it needs them in memory");
    }
    if (partOf(user) == Part::Reduction) {
      return cat(describe(user), " reduces it, and other ops need it too");
    }
    if (user.def && user.def->fusion == Fusion::View) {
      return cat(describe(user), " gives it another shape");
    }
    if (hasScalarForm(user) && !isFloatOrBool(user.results[0].type.dtype)) {
      return cat(describe(user), " computes integers, and fused loops compute floats");
    }
    return cat(describe(user), " has no form that runs inside another kernel");
  }

  /// Empty if it can join the group of its users.
  std::string whyNotJoin(const Node& node, const std::vector<NodeId>& users) const {
    for (const NodeId id : users) {
      const Node& user = rewriter_.node(id);
      if (!groupOf_.contains(id) || partOf(user) == Part::Producer) return whyNoUser(user);
    }
    const Node& user = rewriter_.node(users.front());
    const Group& group = groups_[groupOf_.at(user.id)];
    if (const auto other = std::ranges::find_if(users, [&](NodeId id) { return !group.holds(id); });
        other != users.end()) {
      return cat(describe(user), " and ", describe(rewriter_.node(*other)),
                 " both need its result, and are in different kernels");
    }
    if (!rewriter_.inSameBlock(node.id, user.id) || node.placement != user.placement) {
      return cat(describe(user), " runs elsewhere");
    }
    if (group.hasProducer) {
      return cat(describe(user), " is already the tail of ",
                 describe(rewriter_.node(group.members.back())));
    }
    if (group.members.size() == kMaxKernelOps) {
      return cat("the kernel of ", describe(user), " is full, at ", kMaxKernelOps, " ops");
    }
    return whyNotShareLoops(node, user, group);
  }

  std::string whyNotShareLoops(const Node& node, const Node& user, const Group& group) const {
    const Part part = partOf(node);

    if (node.is("QuantizeLinear")) return "its integers are a tensor of the quantised model";
    if (part != Part::Reduction) {
      if (dimsOf(node) == group.domain || afterReduction_.contains(node.id)) return {};
      return cat(describe(user), " broadcasts it, and would compute it many times");
    }
    const Dims& input = *rewriter_.type(node.operand(0)).dims;
    if (dimsOf(node)->size() != input.size()) return "it drops the axes that it reduces";
    if (group.axes.empty() ? group.domain == input || group.domain == dimsOf(node)
                           : group.domain == input && group.axes == axesOf(node)) {
      return {};
    }
    return cat("the kernel of ", describe(user), " loops over other axes");
  }

  std::string_view ruleFor(const Group& group) const {
    if (group.hasProducer) return "fuse-producer-tail";
    if (!group.axes.empty()) return "fuse-reduction";
    const auto isBroadcast = [&](Value operand) {
      const std::optional<Dims>& dims = operand ? rewriter_.type(operand).dims : std::nullopt;
      return dims && !dims->empty() && dims != group.domain;
    };
    const bool broadcasts = std::ranges::any_of(group.members, [&](NodeId id) {
      return std::ranges::any_of(rewriter_.node(id).operands, isBroadcast);
    });
    return broadcasts ? "fuse-broadcast" : "fuse-elementwise";
  }

  void commit(const Group& group) {
    std::vector<NodeId> stopped{group.members.front()};
    if (group.members.size() > 1) {
      const std::vector<NodeId> members(group.members.rbegin(), group.members.rend());
      const std::string name = rewriter_.node(members.front()).name + ".fused";
      rewriter_.transact(ruleFor(group), members,
                         [&] { stopped.push_back(rewriter_.group(members, kFusedGroup, name)); });
    }
    if (group.boundary.empty()) return;
    for (const NodeId id : stopped) rewriter_.decline("fuse-with-user", id, group.boundary);
  }

  Rewriter& rewriter_;
  std::vector<const Node*> ops_;
  absl::flat_hash_set<NodeId> afterReduction_;
  std::vector<Group> groups_;
  absl::flat_hash_map<NodeId, size_t> groupOf_;
};

/// A chain of elementwise ops in one kernel passes through memory once.
Pass fuse(const PipelineOptions& /*options*/) {
  return {"fuse",
          "Groups elementwise ops into kernels, with the convolution or product before them or the "
          "reductions among them.",
          [](Rewriter& rewriter, const Progress&) { Fuser(rewriter).run(); }, Phase::Partition};
}

const PassRegistration kFuse{fuse};

}  // namespace
}  // namespace irscope
