#include <algorithm>

#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/framework/pattern.h"
#include "core/support/text.h"

// Each rewrite turns one op to NHWC and puts a Transpose back to NCHW behind it. The next op reads
// past that Transpose, which goes once nobody needs it: so they sink until only the borders'
// remain.

namespace irscope {
namespace {

constexpr int64_t kRank = 4;

bool isTranspose(const Node& node, const std::vector<int64_t>& permutation) {
  return node.is("Transpose") && node.attributes.integers("perm") == permutation;
}

bool isImage(const Match& match, Value value) {
  return match.dims(value) && match.dims(value)->size() == kRank;
}

bool comesFromNhwc(const Match& match, Value value) {
  return value && isTranspose(match.rewriter().producer(value), kToNchw);
}

int64_t axisInNhwc(int64_t axis) { return kToNchw[axis < 0 ? axis + kRank : axis]; }

std::vector<int64_t> axesInNhwc(std::vector<int64_t> axes) {
  for (int64_t& axis : axes) axis = axisInNhwc(axis);
  return axes;
}

/// An image, or what is broadcast to one, in NHWC. Other users share the Transpose.
Value inNhwc(const Match& match, Value value) {
  Rewriter& rewriter = match.rewriter();
  if (comesFromNhwc(match, value)) return rewriter.producer(value).operand(0);
  const Dims& dims = *match.dims(value);
  if (dims.size() < kRank && product(dims) == Dim(1)) return value;

  const std::string name = rewriter.name(value) + ".nhwc";
  if (const Tensor* data = rewriter.constant(value); data && isNumeric(data->dtype())) {
    Shape shape = data->shape();
    shape.insert(shape.begin(), kRank - data->rank(), 1);
    return rewriter.insertConstant(match.root().id, transpose(data->reshaped(shape), kToNhwc),
                                   name);
  }
  for (const NodeId user : rewriter.users(value))
    if (isTranspose(rewriter.node(user), kToNhwc) && rewriter.inSameBlock(user, match.root().id))
      return {user, 0};
  if (dims.size() < kRank) {
    std::vector<int64_t> axes{0, 1, 2, 3};
    axes.resize(kRank - dims.size());
    value = match.op("Unsqueeze", ".image", {value, match.constant(".axes", Tensor::ofInts(axes))});
  }
  Node turn = makeOp("Transpose", name, {value}, {{"perm", kToNhwc}});
  turn.results[0].type = transposed(rewriter.type(value), kToNhwc);
  return {rewriter.insert(match.root().id, std::move(turn)), 0};
}

/// Moves the root to NHWC in place, with its first `images` operands. `adjust` does the rest.
bool convert(const Match& match, size_t images, const std::function<void(Node&)>& adjust = {}) {
  Rewriter& rewriter = match.rewriter();
  const Node& root = match.root();
  return match.rewrite({}, [&] {
    Node turned = root;
    for (size_t i = 0; i < images; ++i)
      if (root.operand(i)) turned.operands[i] = inNhwc(match, root.operand(i));
    if (adjust) adjust(turned);
    for (uint32_t i = 0; i < root.results.size(); ++i) {
      Result& result = turned.results[i];
      if (result.name.empty() || !isImage(match, root.result(i))) continue;
      const Node back =
          makeOp("Transpose", result.name + ".nchw", {root.result(i)}, {{"perm", kToNchw}});
      rewriter.replace(root.result(i), {rewriter.insert(root.id, back), 0});
      result = {.name = result.name + ".nhwc", .type = transposed(result.type, kToNhwc)};
    }
    rewriter.update(root.id, [&](Node& node) { node = turned; });
  });
}

bool convertImageOp(const Match& match) {
  const Node& node = match.root();
  if (!hasChannelsLastForm(node)) return false;
  // The others only follow suit: alone, each would bring two Transposes and gain nothing.
  const bool leads = familyOf(node) == Family::Convolution || node.kind.ends_with("Pool");
  if (!leads && !comesFromNhwc(match, node.operand(0))) return false;
  if (!isImage(match, node.operand(0)) || !isImage(match, node.result()))
    return match.decline("its input is not known to have four axes");
  if (std::any_of(node.results.begin() + 1, node.results.end(),
                  [](const Result& result) { return !result.name.empty(); }))
    return match.decline("it has further results, which count in NCHW");
  return convert(match, 1, makeChannelsLast);
}

bool readsNhwc(const Match& match, size_t images) {
  const auto operands = std::span(match.root().operands).first(images);
  if (std::ranges::none_of(operands, [&](Value v) { return comesFromNhwc(match, v); }))
    return false;
  if (std::ranges::all_of(operands, [&](Value v) { return !v || match.dims(v); }) &&
      isImage(match, match.root().result()))
    return true;
  return match.decline("its operands and its result are not all known to have at most four axes");
}

bool sinkThroughElementwise(const Match& match) {
  const Node& node = match.root();
  const bool isElementwise = node.def && node.def->fusion == Fusion::Elementwise &&
                             !node.attributes.has("axis") && !hasChannelsLastForm(node) &&
                             !hasTrait(node, Trait::Quantiser);
  return isElementwise && readsNhwc(match, node.operands.size()) &&
         convert(match, node.operands.size());
}

bool sinkThroughAxisOp(const Match& match) {
  static const std::map<std::string_view, int64_t> defaultAxes{
      {"Concat", 0}, {"Split", 0},  {"Softmax", -1},       {"LogSoftmax", -1},     {"ArgMax", 0},
      {"ArgMin", 0}, {"Gather", 0}, {"QuantizeLinear", 1}, {"DequantizeLinear", 1}};
  const Node& node = match.root();
  const auto entry = defaultAxes.find(node.kind);
  const size_t images = node.is("Concat") ? node.operands.size() : 1;
  if (entry == defaultAxes.end() || !node.def || !readsNhwc(match, images)) return false;
  if (node.attributes.has("flatten") || node.attributes.integer("block_size") != 0)
    return match.decline("it works on several axes at once");
  const int64_t axis = node.attributes.integer("axis", entry->second);
  if (axis < -kRank || axis >= kRank) return false;
  return convert(match, images,
                 [&](Node& turned) { turned.attributes.set("axis", axisInNhwc(axis)); });
}

/// Slice and Pad name their axes in operand 3, and by default count them from the first.
bool sinkThroughBounds(const Match& match) {
  const Node& node = match.root();
  if ((!node.is("Slice") && !node.is("Pad")) || !readsNhwc(match, 1)) return false;
  auto axes = match.ints(node.operand(3));
  const Dims* bounds = match.dims(node.operand(1));
  if (!node.operand(3) && bounds && bounds->size() == 1 && bounds->front().isStatic()) {
    axes = {0, 1, 2, 3};
    axes->resize(node.is("Pad") ? kRank : bounds->front().value());
  }
  if (!axes) return match.decline("its axes are not constant");
  return convert(match, 1, [&](Node& turned) {
    const DType dtype =
        node.is("Slice") ? match.rewriter().type(node.operand(1)).dtype : DType::I64;
    turned.operands.resize(std::max<size_t>(turned.operands.size(), 4));
    turned.operands[3] = match.constant(".axes", Tensor::ofInts(axesInNhwc(*axes)).castTo(dtype));
  });
}

bool sinkThroughReduction(const Match& match) {
  const Node& node = match.root();
  if (!node.def || !node.def->has(Trait::ReducesAxes) || !comesFromNhwc(match, node.operand(0)))
    return false;
  const auto axes = match.ints(node.operand(1));
  if (!axes || axes->empty()) return match.decline("its axes are not constant");
  const std::vector<int64_t> turnedAxes = axesInNhwc(*axes);
  const auto reduces = [&](int64_t axis) { return std::ranges::count(turnedAxes, axis) > 0; };
  const bool keepsOrder = reduces(3) || (reduces(1) && reduces(2));
  if (node.attributes.integer("keepdims", 1) == 0 && !keepsOrder)
    return match.decline("the axes that it leaves would change their order");
  return convert(match, 1, [&](Node& turned) {
    turned.operands[1] = match.constant(".axes", Tensor::ofInts(turnedAxes));
  });
}

/// Measuring a tensor is no reason to move it.
bool measureNhwc(const Match& match) {
  const Node& node = match.root();
  if (!comesFromNhwc(match, node.operand(0))) return false;
  const auto clamped = [&](const char* name, int64_t fallback) {
    const int64_t bound = node.attributes.integer(name, fallback);
    return kToNchw.begin() + std::clamp<int64_t>(bound < 0 ? bound + kRank : bound, 0, kRank);
  };
  const auto first = clamped("start", 0);
  const Tensor axes = Tensor::ofInts({first, std::max(first, clamped("end", kRank))});
  return match.replace({}, [&] {
    const Value shape = match.op("Shape", ".nhwc", {inNhwc(match, node.operand(0))});
    return match.op("Gather", "", {shape, match.constant(".axes", axes)});
  });
}

void moveChannelsLast(Rewriter& rewriter, const Progress& progress) {
  applyPatterns(rewriter,
                {{"op-to-nhwc", "", convertImageOp},
                 {"sink-through-elementwise", "", sinkThroughElementwise},
                 {"sink-through-axis-op", "", sinkThroughAxisOp},
                 {"sink-through-bounds", "", sinkThroughBounds},
                 {"sink-through-reduction", "", sinkThroughReduction},
                 {"shape-of-nhwc", "Shape", measureNhwc}},
                progress);
  std::vector<Pattern> tidying = transposePatterns();
  tidying.push_back({"merge-views", "", mergeViews});
  applyPatterns(rewriter, tidying, progress);
}

/// Accelerators want the channels innermost. Tensor `x` becomes `x.nhwc`.
Pass convertLayout(const PipelineOptions& options) {
  return reading<&PipelineOptions::channelsLast>(
      onlyIf(options.channelsLast, "NHWC",
             {"convert-layout",
              "Moves the channels to the last axis, leaving Transposes only at the borders.",
              moveChannelsLast, Phase::Convert}));
}

const PassRegistration kConvertLayout{convertLayout};

}  // namespace
}  // namespace irscope
