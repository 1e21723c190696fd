#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/compiler/sizes/normal_form.h"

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

  /// Gives the sizes at which each Reshape keeps its old shape.
  SizeCondition run() {
    if (inputSymbols(*module_).empty()) return allOf({});
    const ConstraintReport report = findConstraints(*module_);
    SizeRanges positive;
    for (const std::string& symbol : inputSymbols(*module_)) positive[symbol].least = 1;
    for (const Constraint& constraint : report.constraints) {
      const SizeCondition fact = inNormalForm(constraint.condition, positive);
      if (fact.isPlain(SizeCondition::Kind::Equal) && symbolOf(fact.left) && fact.right.isStatic())
        traced_[fact.left] = fact.right.value();
    }
    for (const Diagnostic& hazard : report.hazards)
      if (const Dims* dims = module_->dims(module_->node(hazard.node).operand(0));
          dims && !dims->empty() && symbolOf(dims->front()))
        traced_.emplace(dims->front(), 1);
    for (const NodeId id : module_->entry()->body().nodes)
      if (module_->node(id).isOp()) visit(module_->node(id));
    return allOf(std::move(unchanged_));
  }

 private:
  using TracedSizes = std::unordered_map<Dim, int64_t>;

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
    operands.reserve(node.operands.size());
    for (const Value operand : node.operands)
      operands.push_back(operand ? &typeOf(operand) : nullptr);
    types_[node.id] = inferResults(node, operands);
  } catch (const Error&) {
    return;  // Its old types stand, so nothing after it is freed.
  }

  /// Whether no output has an axis of this size, as it would if a later Reshape restored it.
  bool isLost(Dim size) const {
    return std::ranges::none_of(module_->resultsOf(module_->entry()->body()), [&](Value output) {
      return std::ranges::count(module_->type(output).dims.value_or(Dims{}), size) > 0;
    });
  }

  /// An open size that no constraint fixes alone, and that the target does not follow, is taken to
  /// be the number on its axis of the target.
  TracedSizes guessTracedSizes(const Dims& source, const Dims& target) const {
    TracedSizes sizes = traced_;
    const bool hasFree = std::ranges::count(target, Dim(-1)) > 0;
    for (size_t axis = 0; axis < std::min(source.size(), target.size()); ++axis) {
      const int64_t written = target[axis].isStatic() ? target[axis].value() : 0;
      if (!source[axis].isStatic() && std::ranges::count(target, source[axis]) == 0 &&
          (hasFree ? written > 1 && isLost(source[axis]) : written > 0))
        sizes.emplace(source[axis], written);
    }
    return sizes;
  }

  std::optional<Dims> meantShapeOf(const Node& reshape) {
    const Type& type = typeOf(reshape.operand(0));
    const auto contents = typeOf(reshape.operand(1)).contents;
    if (!contents || !type.isDynamic() || type.hasUnknown()) return std::nullopt;
    Dims written = contents->symbolic;
    if (contents->exact) std::ranges::copy(contents->exact.toInts(), std::back_inserter(written));
    const TracedSizes guessed = guessTracedSizes(*type.dims, written);
    if (std::ranges::none_of(*type.dims, [&](Dim size) { return guessed.contains(size); }))
      return std::nullopt;

    // The other open sizes stand in as primes that no width is likely to hold.
    constexpr std::array kStandIns{1009, 1013, 1019, 1021};
    TracedSizes sizes = guessed;
    for (const Dim size : *type.dims)
      if (!size.isStatic() && !sizes.contains(size))
        sizes.emplace(size, kStandIns[(sizes.size() - guessed.size()) % kStandIns.size()]);
    SymbolSizes symbols;
    for (const auto& [size, number] : sizes)
      if (const auto symbol = symbolOf(size)) symbols[*symbol] = number;
    const auto asTraced = [&](const Dims& dims) {
      Shape shape(dims.size());
      std::ranges::transform(dims, shape.begin(), [&](Dim size) {
        const Dim number = sizes.contains(size) ? sizes.at(size) : size.substitute(symbols);
        if (!number.isStatic()) fail("its target follows another tensor");
        return number.value();
      });
      return shape;
    };
    const Shape source = asTraced(*type.dims);
    const Type tracedType = Type::tensor(type.dtype, {source.begin(), source.end()});
    const Type tracedTarget = Type::of(Tensor::ofInts(asTraced(written)));
    const Shape target =
        inferResults(reshape, std::vector{&tracedType, &tracedTarget})[0].staticShape().value_or(
            Shape{});
    if (elementCount(target) == 0) return std::nullopt;

    Dims meant(target.begin(), target.end());
    std::vector<bool> isTaken(target.size());
    for (size_t axis = 0; axis < source.size(); ++axis) {
      const Dim dim = (*type.dims)[axis];
      if (dim.isStatic()) continue;
      const auto place = placeOf(source, axis, target, isTaken);
      if (!place) {
        rewriter_.decline("free-size", reshape.id,
                          cat("its target shape does not show where ", dim.toString(), " goes"));
        return std::nullopt;
      }
      isTaken[*place] = true;
      meant[*place] = floorDiv(meant[*place], source[axis]) * dim;
    }
    const auto old = inferResults(reshape, std::vector{&type, &typeOf(reshape.operand(1))})[0].dims;
    if (!old || *old == meant) return std::nullopt;
    for (const auto& [size, number] : guessed)
      if (std::ranges::count(*type.dims, size) > 0) unchanged_.push_back(sameSize(size, number));
    traced_ = guessed;
    return meant;
  }

  void rewrite(const Node& reshape, const Dims& meant) {
    const Dims source = *typeOf(reshape.operand(0)).dims;
    std::vector<int64_t> target;
    target.reserve(meant.size());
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
        picks.reserve(target.size());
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
  TracedSizes traced_;
  std::vector<SizeCondition> unchanged_;
  std::map<NodeId, std::vector<Type>> types_;
};

SizeCondition atTracedSizes(const ModulePtr& before) {
  Rewriter scratch(before);
  return SizeFreer(scratch).run();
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
          .agreement = atTracedSizes};
}

const FixRegistration kFreeSize{freeSize};

}  // namespace
}  // namespace irscope
