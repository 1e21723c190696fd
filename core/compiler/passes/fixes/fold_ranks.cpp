#include <algorithm>
#include <set>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/slicing.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/framework/slice_bounds.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// What every accelerator takes.
constexpr size_t kUsualRank = 4;

/// Runs of axes that an op treats alike, each of which can be one axis.
class AxisRuns {
 public:
  /// `joins(a, b)` is asked of neighbours, once the axes that are 1 in `shape` and not `kept` are
  /// gone.
  AxisRuns(const Shape& shape, const std::set<int64_t>& kept,
           const std::function<bool(int64_t, int64_t)>& joins) {
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] == 1 && !kept.contains(axis)) continue;
      if (runs_.empty() || !joins(runs_.back().back(), axis)) runs_.emplace_back();
      runs_.back().push_back(axis);
    }
  }

  /// All but `kept` are alike.
  static AxisRuns around(const Shape& shape, const std::set<int64_t>& kept) {
    return {shape, kept,
            [&](int64_t a, int64_t b) { return !kept.contains(a) && !kept.contains(b); }};
  }

  size_t size() const { return runs_.size(); }

  /// -1 for an axis that is gone.
  int64_t runOf(int64_t axis) const {
    const auto found = std::ranges::find_if(
        runs_, [&](const Shape& run) { return std::ranges::count(run, axis) > 0; });
    return found == runs_.end() ? -1 : found - runs_.begin();
  }

  Shape folded(const Shape& shape) const {
    Shape sizes;
    for (const Shape& run : runs_) sizes.push_back(extentOf(shape, run.front(), run.back() + 1));
    return sizes;
  }

 private:
  std::vector<Shape> runs_;
};

/// Rewrites one op of static shapes between Reshapes.
class RankFolder {
 public:
  explicit RankFolder(const Match& match) : match_(match), node_(match.root()) {}

  bool run() {
    if (!node_.def || !node_.regions.empty() || !node_.operand(0)) return false;
    std::vector<Value> values = node_.operands;
    for (uint32_t i = 0; i < node_.results.size(); ++i) values.push_back(node_.result(i));
    bool isStatic = true;
    for (const Value value : values) {
      const Dims* dims = match_.dims(value);
      rank_ = std::max(rank_, dims ? dims->size() : 0);
      isStatic &= !value || match_.rewriter().type(value).byteSize() > 0;
    }
    if (rank_ <= kUsualRank || node_.def->fusion == Fusion::View) return false;
    if (!isStatic) return match_.decline("its sizes are not static");
    if (node_.is("Transpose")) return foldTranspose();
    if (node_.is("Gather")) return foldGather();
    if (node_.is("Slice")) return foldSlice();
    if (node_.is("Concat")) return foldAlongAxis(node_.operands.size(), 0);
    if (node_.is("Split")) return foldAlongAxis(1, 0);
    if ((node_.is("Softmax") || node_.is("LogSoftmax")) && !node_.attributes.has("flatten"))
      return foldAlongAxis(1, -1);
    if (hasTrait(node_, Trait::ReducesAxes)) return foldReduction();
    const bool isPlain = node_.def->fusion == Fusion::Elementwise &&
                         !hasTrait(node_, Trait::Quantiser) && !hasTrait(node_, Trait::TakesScales);
    return (isPlain || node_.is("Expand")) && foldBroadcast();
  }

 private:
  Shape shapeOf(Value value) const { return match_.rewriter().type(value).staticShape().value(); }

  int64_t axisOf(int64_t fallback) const {
    return normalizeIndex(node_.attributes.integer("axis", fallback),
                          std::ssize(shapeOf(node_.operand(0))));
  }

  Value reshaped(Value value, const Shape& shape) {
    const std::string suffix = cat(".fold", count_++);
    return match_.op("Reshape", suffix,
                     {value, match_.constant(suffix + ".shape", Tensor::ofInts(shape))});
  }

  /// `build` changes a copy of the op, whose results then get their old shapes back.
  bool rebuild(size_t newRank, const std::function<void(Node&)>& build) {
    if (newRank >= rank_) return match_.decline("none of its axes can be joined");
    return match_.rewrite({}, [&] {
      Node copy = node_;
      build(copy);
      for (Result& result : copy.results) result = {.name = result.name + ".folded"};
      const NodeId id = match_.rewriter().insert(node_.id, std::move(copy));
      for (uint32_t i = 0; i < node_.results.size(); ++i) {
        const Value restored = reshaped({id, i}, shapeOf(node_.result(i)));
        match_.rewriter().update(
            restored.node, [&](Node& reshape) { reshape.results[0].type = node_.results[i].type; });
        match_.rewriter().replace(node_.result(i), restored);
      }
    });
  }

  bool foldTranspose() {
    const Shape shape = shapeOf(node_.operand(0));
    Shape order = permutationOf(node_.attributes, shape.size());
    std::erase_if(order, [&](int64_t axis) { return shape[axis] == 1; });
    const AxisRuns runs(shape, {}, [&](int64_t a, int64_t b) {
      return std::ranges::find(order, a) + 1 == std::ranges::find(order, b);
    });
    for (int64_t& axis : order) axis = runs.runOf(axis);
    order.erase(std::ranges::unique(order).begin(), order.end());
    if (order.size() <= 1)
      return match_.replace({},
                            [&] { return reshaped(node_.operand(0), shapeOf(node_.result())); });
    return rebuild(runs.size(), [&](Node& copy) {
      copy.operands[0] = reshaped(copy.operands[0], runs.folded(shape));
      copy.attributes.set("perm", order);
    });
  }

  bool foldGather() {
    const Shape shape = shapeOf(node_.operand(0));
    const AxisRuns runs = AxisRuns::around(shape, {axisOf(0)});
    return rebuild(runs.size(), [&](Node& copy) {
      copy.operands = {reshaped(copy.operands[0], runs.folded(shape)),
                       reshaped(copy.operands[1], {elementCount(shapeOf(copy.operands[1]))})};
      copy.attributes.set("axis", runs.runOf(axisOf(0)));
    });
  }

  bool foldSlice() {
    const auto bounds = constantBounds(match_, node_);
    if (!bounds) return match_.decline("its bounds are not constant");
    std::set<int64_t> sliced;
    for (const auto& [axis, ignored] : *bounds) sliced.insert(axis);
    const Shape shape = shapeOf(node_.operand(0));
    const AxisRuns runs = AxisRuns::around(shape, sliced);
    if (runs.size() >= rank_) return match_.decline("none of its axes can be joined");
    SlicedAxes folded;
    for (const auto& [axis, range] : *bounds) folded[runs.runOf(axis)] = range;
    return match_.replace({}, [&] {
      return reshaped(addSlice(match_, "", reshaped(node_.operand(0), runs.folded(shape)), folded),
                      shapeOf(node_.result()));
    });
  }

  bool foldAlongAxis(size_t dataOperands, int64_t usualAxis) {
    const AxisRuns runs = AxisRuns::around(shapeOf(node_.operand(0)), {axisOf(usualAxis)});
    return rebuild(runs.size(), [&](Node& copy) {
      for (Value& operand : std::span(copy.operands).first(dataOperands))
        operand = reshaped(operand, runs.folded(shapeOf(operand)));
      copy.attributes.set("axis", runs.runOf(axisOf(usualAxis)));
    });
  }

  bool foldReduction() {
    const auto named = match_.ints(node_.operand(1));
    if (!named || named->empty()) return match_.decline("its axes are not a constant list");
    const Shape shape = shapeOf(node_.operand(0));
    std::set<int64_t> reduced;
    for (const int64_t axis : *named) reduced.insert(normalizeIndex(axis, std::ssize(shape)));
    const AxisRuns runs(shape, reduced, [&](int64_t a, int64_t b) {
      return reduced.contains(a) == reduced.contains(b);
    });
    std::set<int64_t> axes;
    for (const int64_t axis : reduced) axes.insert(runs.runOf(axis));
    return rebuild(runs.size(), [&](Node& copy) {
      copy.operands = {reshaped(copy.operands[0], runs.folded(shape)),
                       match_.constant(".axes", Tensor::ofInts({axes.begin(), axes.end()}))};
    });
  }

  /// Two axes are alike if each operand is broadcast along both or along neither.
  bool foldBroadcast() {
    const Shape result = shapeOf(node_.result());
    std::map<size_t, Shape> operands;
    for (size_t i = 0; i < (node_.is("Expand") ? 1 : node_.operands.size()); ++i) {
      if (!node_.operand(i) || (i > 0 && shapeOf(node_.operand(i)).empty())) continue;
      Shape& shape = operands[i] = shapeOf(node_.operand(i));
      shape.insert(shape.begin(), result.size() - shape.size(), 1);
    }
    const AxisRuns runs(result, {}, [&](int64_t a, int64_t b) {
      return std::ranges::all_of(operands, [&](const auto& entry) {
        return (entry.second[a] == 1) == (entry.second[b] == 1);
      });
    });
    return rebuild(runs.size(), [&](Node& copy) {
      for (const auto& [i, shape] : operands)
        copy.operands[i] = reshaped(copy.operands[i], runs.folded(shape));
      if (node_.is("Expand"))
        copy.operands[1] = match_.constant(".shape", Tensor::ofInts(runs.folded(result)));
    });
  }

  const Match& match_;
  const Node& node_;
  size_t rank_ = 0;
  int count_ = 0;
};

FixPass foldRanks() {
  return {.id = "fold-ranks",
          .title = "Fold tensors of more than four axes",
          .rank = 24,
          .pass = patternPass(
              {}, "Axes of size 1 are dropped, and neighbours that an op treats alike become one.",
              {ofNewOps(foldConstantOp()),
               {"merge-views", "", mergeViews},
               {"fold-rank", "", [](const Match& match) { return RankFolder(match).run(); }}}),
          .needsTarget = true};
}

const FixRegistration kFoldRanks{foldRanks};

}  // namespace
}  // namespace irscope
