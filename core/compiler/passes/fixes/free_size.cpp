#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/sizes/input_sizes.h"

namespace irscope {
namespace {

int64_t productBefore(const Shape& shape, size_t axis) {
  return elementCount({shape.begin(), shape.begin() + static_cast<int64_t>(axis)});
}

/// Where an axis of the source lies in the target. Empty if it is split, or could be in either of
/// two.
std::optional<size_t> placeOf(const Shape& source, size_t axis, const Shape& target,
                              const std::vector<bool>& isTaken) {
  const int64_t before = productBefore(source, axis);
  const int64_t size = source[axis];
  std::vector<size_t> alike;
  std::vector<size_t> around;
  for (size_t place = 0; place < target.size(); ++place) {
    const int64_t start = productBefore(target, place);
    if (start == before && target[place] == size && !isTaken[place]) alike.push_back(place);
    if (before % start == 0 && start * target[place] % (before * size) == 0 && target[place] > 1)
      around.push_back(place);
  }
  if (std::ranges::count(alike, axis) > 0) return axis;
  if (!alike.empty()) return alike.size() == 1 ? std::optional(alike[0]) : std::nullopt;
  return around.size() == 1 ? std::optional(around[0]) : std::nullopt;
}

/// Goes through the graph with types of its own, since one Reshape that it frees makes the
/// operand of the next symbolic.
class SizeFreer {
 public:
  explicit SizeFreer(Rewriter& rewriter)
      : rewriter_(rewriter), module_(withTypes(rewriter.base())) {}

  void run() {
    if (inputSymbols(*module_).empty()) return;
    const ConstraintReport report = findConstraints(*module_);
    for (const Constraint& constraint : report.constraints) {
      const SizeCondition& fact = constraint.condition;
      if (fact.kind == SizeCondition::Kind::Equal && fact.modulus == Dim(0) &&
          symbolOf(fact.left) && fact.right.isStatic())
        traced_[*symbolOf(fact.left)] = fact.right.value();
    }
    for (const Diagnostic& hazard : report.hazards)
      if (const Dims* dims = module_->dims(module_->node(hazard.node).operand(0));
          dims && !dims->empty() && symbolOf(dims->front()))
        traced_.emplace(*symbolOf(dims->front()), 1);
    for (const NodeId id : module_->entry()->body().nodes)
      if (module_->node(id).isOp()) visit(module_->node(id));
  }

 private:
  const Type& typeOf(Value value) const {
    const auto changed = types_.find(value.node);
    return changed == types_.end() ? module_->type(value) : changed->second[value.index];
  }

  void visit(const Node& node) try {
    if (const auto meant = node.is("Reshape") ? meantShapeOf(node) : std::nullopt) {
      rewrite(node, *meant);
      types_[node.id] = {Type::tensor(node.results[0].type.dtype, *meant)};
      return;
    }
    if (!node.def || std::ranges::none_of(node.operands,
                                          [&](Value value) { return types_.contains(value.node); }))
      return;
    std::vector<const Type*> operands;
    for (const Value operand : node.operands)
      operands.push_back(operand ? &typeOf(operand) : nullptr);
    types_[node.id] = inferResults(node, operands);
  } catch (const Error&) {
    return;  // Its old types stand, so nothing after it is freed.
  }

  /// A symbol that no constraint fixes alone is taken to have the target's size on its axis.
  std::optional<Shape> tracedShapeOf(const Dims& source, const Shape& target) {
    SymbolSizes sizes = traced_;
    const bool hasFree = std::ranges::count(target, -1) > 0;
    Shape shape;
    for (size_t axis = 0; axis < source.size(); ++axis) {
      if (const auto symbol = symbolOf(source[axis]);
          symbol && !hasFree && axis < target.size() && target[axis] > 0)
        sizes.emplace(*symbol, target[axis]);
      const Dim size = source[axis].substitute(sizes);
      if (!size.isStatic() || size.value() < 1) return std::nullopt;
      shape.push_back(size.value());
    }
    guessed_ = std::move(sizes);
    return shape;
  }

  std::optional<Dims> meantShapeOf(const Node& reshape) {
    const Type& type = typeOf(reshape.operand(0));
    const auto written = typeOf(reshape.operand(1)).contents;
    if (!written || !written->exact || !type.isDynamic() || type.hasUnknown()) return std::nullopt;
    const auto source = tracedShapeOf(*type.dims, written->exact.toInts());
    if (!source) return std::nullopt;
    const Type tracedType = Type::tensor(type.dtype, {source->begin(), source->end()});
    const auto resultFor = [&](const Type& operand) {
      return inferResults(reshape, std::vector{&operand, &typeOf(reshape.operand(1))})[0];
    };
    const Shape target = *resultFor(tracedType).staticShape();

    Dims meant(target.begin(), target.end());
    std::vector<bool> isTaken(target.size());
    for (size_t axis = 0; axis < source->size(); ++axis) {
      const Dim dim = (*type.dims)[axis];
      if (dim.isStatic()) continue;
      const auto place = placeOf(*source, axis, target, isTaken);
      if (!place) {
        rewriter_.decline("free-size", reshape.id,
                          cat("its target shape does not show where ", dim.toString(), " goes"));
        return std::nullopt;
      }
      isTaken[*place] = true;
      meant[*place] = floorDiv(meant[*place], (*source)[axis]) * dim;
    }
    if (resultFor(type).dims == meant) return std::nullopt;
    traced_ = guessed_;
    return meant;
  }

  void rewrite(const Node& reshape, const Dims& meant) {
    const Dims source = *typeOf(reshape.operand(0)).dims;
    std::vector<int64_t> target;
    for (size_t axis = 0; axis < meant.size(); ++axis)
      target.push_back(meant[axis].isStatic()                                ? meant[axis].value()
                       : axis < source.size() && source[axis] == meant[axis] ? 0
                                                                             : -1);
    // All but one of the rest are read off the operand.
    std::map<size_t, int64_t> readFrom;
    for (size_t axis = 0; axis < meant.size() && std::ranges::count(target, -1) > 1; ++axis) {
      const auto same = std::ranges::find(source, meant[axis]);
      if (target[axis] != -1 || same == source.end()) continue;
      readFrom[axis] = same - source.begin();
      target[axis] = 1;
    }
    if (std::ranges::count(target, -1) > 1) fail("more than one of its sizes is a product");

    Match::Declines declines;
    const Match match(rewriter_, "free-size", rewriter_.node(reshape.id), declines);
    match.rewrite({}, [&] {
      Value shape = match.constant(".shape", Tensor::ofInts(target));
      if (!readFrom.empty()) {
        std::vector<int64_t> picks;
        for (size_t axis = 0; axis < target.size(); ++axis)
          picks.push_back(readFrom.contains(axis) ? std::ssize(target) + readFrom[axis]
                                                  : static_cast<int64_t>(axis));
        const Value both = match.op("Concat", ".sizes",
                                    {shape, match.op("Shape", ".own", {match.root().operand(0)})},
                                    {{"axis", int64_t{0}}});
        shape =
            match.op("Gather", ".picked", {both, match.constant(".picks", Tensor::ofInts(picks))});
      }
      rewriter_.mutableInfo().symbolRanges.clear();
      rewriter_.update(reshape.id, [&](Node& node) {
        node.operands[1] = shape;
        node.attributes.erase("allowzero");
      });
    });
  }

  Rewriter& rewriter_;
  ModulePtr module_;
  /// The sizes that the model was traced at.
  SymbolSizes traced_;
  SymbolSizes guessed_;
  std::map<NodeId, std::vector<Type>> types_;
};

bool swallowsNoBatch(const Module& before, const SymbolSizes& sizes) {
  const auto isOne = [&](const std::string& batch) {
    return !sizes.contains(batch) || sizes.at(batch) == 1;
  };
  return std::ranges::all_of(batchSymbols(before), isOne) ||
         findConstraints(before).hazards.empty();
}

FixPass freeSize() {
  return {.id = "free-size",
          .title = "Free the baked-in size",
          .fidelity = Fidelity::OtherSizes,
          .rank = 80,
          .pass = {.summary = "A Reshape whose target holds the size that the model was traced at "
                              "takes that size from its operand instead.",
                   .run = [](Rewriter& rewriter, const Progress&) { SizeFreer(rewriter).run(); }},
          .changesSizes = true,
          .agreesAt = swallowsNoBatch};
}

const FixRegistration kFreeSize{freeSize};

}  // namespace
}  // namespace irscope
