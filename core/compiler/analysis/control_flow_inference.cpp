#include <algorithm>

#include "core/compiler/analysis/inference_state.h"
#include "core/compiler/ops/merge.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// Raises a count while it lives.
class Deeper {
 public:
  explicit Deeper(int& depth, int step = 1) : depth_(depth), step_(step) { depth_ += step_; }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { depth_ -= step_; }

 private:
  int& depth_;
  int step_;
};

const Block& regionNamed(const Node& node, std::string_view name) {
  const auto region = std::ranges::find(node.regions, name, &Region::name);
  if (region == node.regions.end()) fail("it has no ", name);
  return region->blocks.front();
}

std::optional<bool> truthOf(const Type* type) {
  if (!type || !type->contents || type->contents->exact.size() != 1) return std::nullopt;
  return type->contents->exact.at(0) != 0;
}

/// Whether a type that was widened from `initial` is as wide as `wider`: the `?`s of each round
/// are new, so the two are never the same.
bool isAsWide(const Type& widened, const Type& wider, const Type& initial) {
  if (widened.listsMembers() != wider.listsMembers() || !widened.dims != !wider.dims) return false;
  for (size_t axis = 0; widened.dims && axis < widened.dims->size(); ++axis) {
    const Dim dim = (*widened.dims)[axis];
    const bool isOpen = dim.hasUnknown() && (!initial.dims || dim != (*initial.dims)[axis]);
    if (!isOpen && dim != (*wider.dims)[axis]) return false;
  }
  return true;
}

Type stacked(Type slice, Dim count, int64_t axis) {
  slice.contents = nullptr;
  if (slice.dims)
    slice.dims->insert(slice.dims->begin() + normalizeAxis(axis, slice.dims->size() + 1), count);
  return slice;
}

}  // namespace

Type Inference::merge(const Type& a, const Type& b, const Origin& origin) {
  return mergeTypes(a, b, origin, [&](const Origin& from) { return fresh(from); });
}

/// A body may serve several calls, so it is typed for each and keeps no types itself.
std::vector<Type> Inference::inferCall(const Node& node) {
  const Node* callee = module_.function(node.callee);
  if (!callee) fail("there is no function ", node.callee);
  std::vector<Type> arguments;
  for (const Type* type : operandTypes(node)) arguments.push_back(type ? *type : Type{});
  const Deeper calling(callDepth_);
  return inferRegion(node, callee->body(), arguments);
}

std::vector<Type> Inference::inferIf(const Node& node) {
  std::optional<bool> condition = truthOf(typeOf(node.operand(0)));
  if (inquiry_ && !condition) condition = chooseBranch(node);
  if (inquiry_ && condition)
    return inferRegion(node, regionNamed(node, *condition ? "then_branch" : "else_branch"), {});
  const auto branch = [&](bool which) {
    const size_t known = info_.invalidNodes.size();
    const Deeper uncertain(uncertainDepth_, condition == which ? 0 : 1);
    auto types = inferRegion(node, regionNamed(node, which ? "then_branch" : "else_branch"), {});
    // A branch that is not taken need not make sense for these shapes.
    const bool faulted = info_.invalidNodes.size() > known;
    if (condition != which) info_.invalidNodes.resize(known);
    return std::pair(std::move(types), faulted);
  };
  auto [whenTrue, trueFaulted] = branch(true);
  auto [whenFalse, falseFaulted] = branch(false);
  if (condition) return *condition ? whenTrue : whenFalse;
  if (trueFaulted != falseFaulted) return trueFaulted ? whenFalse : whenTrue;

  if (whenTrue.size() != whenFalse.size()) fail("its branches yield different numbers of values");
  for (size_t i = 0; i < whenTrue.size(); ++i) {
    const Origin origin{
        node.id, Cause::Branch,
        cat("its branches give ", whenTrue[i].toString(), " and ", whenFalse[i].toString())};
    whenTrue[i] = merge(whenTrue[i], whenFalse[i], origin);
  }
  return whenTrue;
}

/// Types a body until the values that it carries stop widening. Gives what it yields, with the
/// carried values covering any number of iterations.
std::vector<Type> Inference::inferIterated(const Node& node, std::vector<Type> arguments,
                                           size_t firstCarried, size_t firstYielded,
                                           size_t carriedCount) {
  const Block& body = regionNamed(node, "body");
  if (body.arguments.size() != arguments.size() ||
      module_.resultsOf(body).size() < firstYielded + carriedCount)
    fail("its body does not match its operands");
  for (Type& argument : arguments) argument.contents = nullptr;
  const std::vector<Type> initial = arguments;
  const Origin origin{node.id, Cause::Data, "a value changes shape from one iteration to the next"};
  const size_t known = info_.invalidNodes.size();
  const Deeper uncertain(uncertainDepth_);
  const Deeper looping(loopDepth_);
  while (true) {
    info_.invalidNodes.resize(known);
    std::vector<Type> yielded = inferRegion(node, body, arguments);
    bool isStable = true;
    for (size_t i = 0; i < carriedCount; ++i) {
      Type& carried = arguments[firstCarried + i];
      Type& result = yielded[firstYielded + i];
      result = merge(carried, result, origin);
      if (isAsWide(carried, result, initial[firstCarried + i])) continue;
      carried = result;
      isStable = false;
    }
    if (isStable) return yielded;
  }
}

std::vector<Type> Inference::inferLoop(const Node& node) {
  const std::vector<const Type*> operands = operandTypes(node);
  if (operands.size() < 2) fail("it lacks its trip count or its condition");
  std::vector<Type> arguments{Type::tensor(DType::I64, {}), Type::tensor(DType::Bool, {})};
  for (size_t i = 2; i < operands.size(); ++i)
    arguments.push_back(operands[i] ? *operands[i] : Type{});
  const size_t carried = operands.size() - 2;
  std::vector<Type> results = inferIterated(node, arguments, 2, 1, carried);

  const Block& body = regionNamed(node, "body");
  Value goesOn = module_.resultsOf(body).front();
  while (module_.producer(goesOn).is("Identity")) goesOn = module_.producer(goesOn).operand(0);
  const bool neverBreaks = (!operands[1] || truthOf(operands[1]) == true) &&
                           (goesOn.node == body.arguments[1] || truthOf(&results[0]) == true);
  results.erase(results.begin());
  if (results.size() == carried) return results;

  const auto tripCount = [&](InferContext& c) {
    c.setDims({neverBreaks && c.has(0)
                   ? c.sizeFrom(0, maxOf(c.value(0), 0), "its iterations")
                   : c.unknown(Cause::Data, "it runs until its condition turns false")});
  };
  const Dim trips = InferContext::apply(tripCount, node, operands, *this)[0].dims->front();
  for (size_t i = carried; i < results.size(); ++i) results[i] = stacked(results[i], trips, 0);
  return results;
}

std::vector<Type> Inference::inferScan(const Node& node) {
  const std::vector<const Type*> operands = operandTypes(node);
  const int64_t scanned = node.attributes.integer("num_scan_inputs");
  if (scanned < 1 || scanned > std::ssize(operands)) fail("its num_scan_inputs is ", scanned);
  const size_t states = operands.size() - scanned;
  const auto axisIn = [&](const char* attribute, size_t index) {
    const auto axes = node.attributes.integers(attribute);
    return index < axes.size() ? axes[index] : 0;
  };

  std::vector<Type> arguments;
  std::optional<Dim> length;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]) fail("operand ", i, " is missing");
    Type& argument = arguments.emplace_back(*operands[i]);
    if (i < states || !argument.dims) continue;
    const auto axis = argument.dims->begin() +
                      normalizeAxis(axisIn("scan_input_axes", i - states), argument.dims->size());
    if (length && length->isStatic() && axis->isStatic() && length != *axis)
      fail("the lengths of its inputs differ: ", length->value(), " and ", axis->value());
    if (length) noteNeed(sameSize(*length, *axis), "the lengths of its inputs to be equal");
    if (!length || axis->isStatic() || length->hasUnknown()) length = *axis;
    argument.dims->erase(axis);
  }
  if (!length)
    length = fresh(arguments.back().rankOrigin ? *arguments.back().rankOrigin : Origin{});
  noteNeed(atLeast(*length, 1), "something to scan");
  std::vector<Type> results = inferIterated(node, arguments, 0, 0, states);
  for (size_t i = states; i < results.size(); ++i)
    results[i] = stacked(results[i], *length, axisIn("scan_output_axes", i - states));
  return results;
}

}  // namespace irscope
