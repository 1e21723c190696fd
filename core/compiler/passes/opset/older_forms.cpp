#include "core/compiler/passes/opset/older_forms.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/ir/size_condition.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/interpolation.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/sources/onnx/spelling.h"

namespace irscope {
namespace {

Value intsNamed(const Match& match, std::string_view suffix, const std::vector<int64_t>& values) {
  return match.constant(suffix, Tensor::ofInts(values));
}

Value scalarNamed(const Match& match, std::string_view suffix, int64_t value) {
  return match.constant(suffix, Tensor::ofInts({value}).reshaped({}));
}

bool changeRoot(const Match& match, const std::function<void(Node&)>& change) {
  return match.rewrite({}, [&] {
    Node changed = match.root();
    change(changed);
    match.rewriter().update(changed.id, [&](Node& node) { node = changed; });
  });
}

bool sliceTheShape(const Match& match) {
  const Attributes& attributes = match.root().attributes;
  if (attributes.integer("start") == 0 && !attributes.has("end")) return false;
  return match.replace({}, [&] {
    return match.op("Slice", "",
                    {match.op("Shape", ".whole", {match.root().operand(0)}),
                     intsNamed(match, ".start", {attributes.integer("start")}),
                     intsNamed(match, ".end", {attributes.integer("end", INT64_MAX)})});
  });
}

bool maskTheTriangle(const Match& match) {
  const Node& node = match.root();
  const DType dtype = node.results[0].type.dtype;
  if (!isNumeric(dtype)) return false;
  return match.replace({}, [&] {
    const Value shape = match.op("Shape", ".shape", {node.operand(0)});
    const auto counted = [&](const std::string& suffix, int64_t axis) {
      const Value extent =
          match.op("Gather", suffix + ".count", {shape, scalarNamed(match, ".axis", axis)});
      return match.op("Range", suffix,
                      {scalarNamed(match, ".first", 0), extent, scalarNamed(match, ".step", 1)});
    };
    Value diagonal =
        match.op("Unsqueeze", ".row", {counted(".rows", -2), intsNamed(match, ".axes", {1})});
    if (node.operand(1)) diagonal = match.op("Add", ".diagonal", {diagonal, node.operand(1)});
    const Value isDropped = match.op(node.attributes.integer("upper", 1) != 0 ? "Less" : "Greater",
                                     ".dropped", {counted(".columns", -1), diagonal});
    // ONNX Runtime has no Where for bool.
    if (dtype == DType::Bool)
      return match.op("And", "", {match.op("Not", ".kept", {isDropped}), node.operand(0)});
    return match.op(
        "Where", "",
        {isDropped, match.constant(".zero", Tensor::scalar(dtype, 0)), node.operand(0)});
  });
}

/// Before opset 13 they worked on all the axes from theirs on.
bool moveTheAxisLast(const Match& match) {
  const Node& node = match.root();
  const Dims* dims = match.dims(node.operand(0));
  if (!dims || node.attributes.has("flatten")) return false;
  const size_t axis = normalizeAxis(node.attributes.integer("axis", -1), dims->size());
  if (axis + 1 == dims->size()) return false;
  std::vector<int64_t> order(dims->size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis], order.back());
  return match.replace({}, [&] {
    const Value turned = match.op("Transpose", ".turned", {node.operand(0)}, {{"perm", order}});
    return match.op("Transpose", "", {match.op(node.kind, ".last", {turned})}, {{"perm", order}});
  });
}

bool stateTheSizes(const Match& match) {
  const Node& node = match.root();
  const Dims* dims = match.dims(node.operand(0));
  if (!node.attributes.has("num_outputs")) return false;
  const int64_t count = std::ssize(node.results);
  const int64_t axis = node.attributes.integer("axis");
  const bool isEven =
      dims && multipleOf((*dims)[normalizeAxis(axis, dims->size())], count).isTrue();
  return changeRoot(match, [&](Node& split) {
    split.attributes.erase("num_outputs");
    if (isEven || split.operand(1)) return;
    const auto number = [&](int64_t value) { return intsNamed(match, ".number", {value}); };
    const Value extent = match.op("Gather", ".extent",
                                  {match.op("Shape", ".shape", {node.operand(0)}), number(axis)});
    const Value each = match.op(
        "Div", ".each", {match.op("Add", ".more", {extent, number(count - 1)}), number(count)});
    std::vector<Value> sizes(count - 1, each);
    sizes.push_back(
        match.op("Sub", ".last", {extent, match.op("Mul", ".others", {each, number(count - 1)})}));
    split.operands = {node.operand(0), match.op("Concat", ".sizes", sizes, {{"axis", int64_t{0}}})};
  });
}

/// `values` has `groups` entries for each of `axes`; the result has as many for every axis, taken
/// from `fillers` for those that are not named.
Value forEveryAxis(const Match& match, Value values, Value fillers,
                   const std::vector<int64_t>& axes, int64_t rank, int64_t groups) {
  std::vector<int64_t> picks(rank * groups);
  std::iota(picks.begin(), picks.end(), std::ssize(axes) * groups);
  for (int64_t group = 0; group < groups; ++group)
    for (int64_t i = 0; i < std::ssize(axes); ++i)
      picks[group * rank + static_cast<int64_t>(normalizeAxis(axes[i], rank))] =
          group * std::ssize(axes) + i;
  const Value both = match.op("Concat", ".both", {values, fillers}, {{"axis", int64_t{0}}});
  return match.op("Gather", ".all", {both, intsNamed(match, ".picks", picks)});
}

bool padEveryAxis(const Match& match) {
  const Node& node = match.root();
  const Tensor axes = knownData(match.rewriter(), node.operand(3));
  const Dims* dims = match.dims(node.operand(0));
  if (!axes || !dims) return false;
  return changeRoot(match, [&](Node& pad) {
    const Value zeros = intsNamed(match, ".zeros", std::vector<int64_t>(2 * dims->size()));
    pad.operands[1] =
        forEveryAxis(match, node.operand(1), zeros, axes.toInts(), std::ssize(*dims), 2);
    pad.operands.resize(3);
  });
}

bool resizeEveryAxis(const Match& match) {
  const Node& node = match.root();
  const Dims* dims = match.dims(node.operand(0));
  const auto isGiven = [&](size_t i) {
    return node.operand(i) && match.rewriter().type(node.operand(i)).byteSize() != 0;
  };
  if (!node.attributes.has("axes") || !dims || isGiven(1)) return false;
  return changeRoot(match, [&](Node& resize) {
    const int64_t rank = std::ssize(*dims);
    const size_t operand = isGiven(3) ? 3 : 2;
    const Value unchanged =
        isGiven(3) ? match.op("Shape", ".shape", {node.operand(0)})
                   : match.constant(
                         ".ones", Tensor::fromDoubles(DType::F32, {rank}, std::vector(rank, 1.0)));
    resize.operands[operand] = forEveryAxis(match, node.operand(operand), unchanged,
                                            node.attributes.integers("axes"), rank, 1);
    resize.attributes.erase("axes");
  });
}

/// Later opsets round all axes alike, so the axes that shrink go first, and then those that grow.
bool resizeInTwoSteps(const Match& match) {
  const Node& node = match.root();
  if (node.attributes.text("nearest_mode") != kRoundingByScale) return false;
  return match.replace({}, [&] {
    const Value one = match.constant(".one", Tensor::scalar(DType::F32, 1));
    const auto step = [&](Value image, const char* suffix, const char* bound,
                          const char* rounding) {
      Attributes attributes = node.attributes;
      attributes.set("nearest_mode", std::string(rounding));
      return match.op("Resize", suffix,
                      {image, Value{}, match.op(bound, cat('.', bound), {node.operand(2), one})},
                      attributes);
    };
    return step(step(node.operand(0), ".shrunk", "Min", "ceil"), "", "Max", "floor");
  });
}

bool reluAsMax(const Match& match) {
  const DType dtype = match.root().results[0].type.dtype;
  return isInteger(dtype) && match.replace({}, [&] {
    return match.op("Max", "",
                    {match.root().operand(0), match.constant(".zero", Tensor::scalar(dtype, 0))});
  });
}

bool dropSequenceCopy(const Match& match) {
  return match.root().results[0].type.kind == TypeKind::Sequence &&
         match.replace({}, [&] { return match.root().operand(0); });
}

bool dropAllowZero(const Match& match, std::set<std::string>& caveats) {
  const Node& node = match.root();
  if (node.attributes.integer("allowzero") == 0) return false;
  const Dims* from = match.dims(node.operand(0));
  const Dims* to = match.dims(node.result());
  const Tensor target = knownData(match.rewriter(), node.operand(1));
  if (target && std::ranges::count(target.toInts(), 0) > 0) return false;
  bool isSafe = target || (from && to);
  for (size_t axis = 0; isSafe && !target && axis < to->size(); ++axis)
    isSafe = match.isNeverEmpty((*to)[axis]) ||
             (axis < from->size() && equal((*from)[axis], (*to)[axis]) == Answer::Yes);
  if (!isSafe)
    caveats.insert(
        "before opset 14 a Reshape cannot ask for a size of 0, so the export may fail on an empty "
        "tensor");
  return changeRoot(match, [](Node& reshape) { reshape.attributes.erase("allowzero"); });
}

}  // namespace

std::vector<Pattern> olderForms(int opset, std::set<std::string>& caveats) {
  std::vector<Pattern> patterns;
  const auto before = [&](int first, std::string_view kind,
                          std::function<bool(const Match&)> apply) {
    if (opset < first) patterns.push_back({"older-form", kind, std::move(apply)});
  };
  for (const char* kind : {"Softmax", "LogSoftmax", "Hardmax"}) before(13, kind, moveTheAxisLast);
  before(14, "Trilu", maskTheTriangle);
  before(14, "Relu", reluAsMax);
  before(14, "Identity", dropSequenceCopy);
  before(14, "Reshape", [&caveats](const Match& match) { return dropAllowZero(match, caveats); });
  before(15, "Shape", sliceTheShape);
  before(18, "Split", stateTheSizes);
  before(18, "Pad", padEveryAxis);
  before(18, "Resize", resizeEveryAxis);
  if (opset > 10) patterns.push_back({"newer-form", "Resize", resizeInTwoSteps});
  return patterns;
}

}  // namespace irscope
