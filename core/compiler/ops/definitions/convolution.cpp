#include <algorithm>

#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/window.h"

namespace irscope {
namespace {

struct Operands {
  Dims input;
  Dims weights;
  int64_t groups = 1;
};

Operands convolutionOperands(InferContext& c, size_t weights) {
  const size_t rank = c.dims(c.type(weights).dims ? weights : 0).size();
  if (rank < 3) fail("its operands have rank ", rank, ", but need at least 3");
  Operands operands{c.dims(0, rank), c.dims(weights, rank), c.attributes().integer("group", 1)};
  if (takesChannelsLast(c.node()))
    std::rotate(operands.input.begin() + 1, operands.input.end() - 1, operands.input.end());
  if (operands.groups < 1) fail("its group is ", operands.groups);
  if (operands.weights[0].isStatic() && operands.weights[0].value() % operands.groups != 0)
    fail("its ", operands.weights[0].value(), " filters do not make ", operands.groups, " groups");
  if (c.attributes().has("kernel_shape")) {
    const Shape kernel = windowAttribute(c.attributes(), "kernel_shape", rank - 2, 1);
    for (size_t i = 2; i < rank; ++i)
      operands.weights[i] =
          c.unify(operands.weights[i], kernel[i - 2], "its weights and kernel_shape");
  }
  return operands;
}

/// The reverse of gathering patches: adds each element of `patches` to the place in `planes` that
/// the window would have read it from.
void addPatches(const std::vector<std::vector<int64_t>>& taps, std::span<const double> patches,
                double* planes, int64_t plane) {
  for (auto next = patches.begin(); next != patches.end(); planes += plane) {
    for (const std::vector<int64_t>& targets : taps) {
      for (const int64_t target : targets) {
        if (target >= 0) planes[target] += *next;
        ++next;
      }
    }
  }
}

struct Conv {
  static void infer(InferContext& c) { inferConv(c, 1); }
  static void evaluate(EvalContext& c) {
    c.set(convolve(c.operand(0), c.operand(1), c.optional(2), c.attributes(), c.shape()));
  }
};

void inferConvTranspose(InferContext& c) {
  const auto [input, weights, groups] = convolutionOperands(c, 1);
  c.unify(input[1], weights[0], "the channels of its input and its weights");
  const size_t rank = input.size() - 2;
  const std::string autoPad = c.attributes().text("auto_pad", "NOTSET");
  const Shape strides = windowAttribute(c.attributes(), "strides", rank, 1);
  const Shape dilations = windowAttribute(c.attributes(), "dilations", rank, 1);
  const Shape pads = windowAttribute(c.attributes(), "pads", 2 * rank, 0);
  const Shape extra = windowAttribute(c.attributes(), "output_padding", rank, 0);
  const Shape requested = c.attributes().integers("output_shape");

  Dims dims{input[0], weights[1] * groups};
  for (size_t i = 0; i < rank; ++i) {
    const Dim full =
        (input[i + 2] - 1) * strides[i] + (weights[i + 2] - 1) * dilations[i] + 1 + extra[i];
    if (requested.size() >= rank)
      dims.emplace_back(requested[requested.size() - rank + i]);
    else if (autoPad.starts_with("SAME"))
      dims.push_back(minOf(input[i + 2] * strides[i], full));
    else
      dims.push_back(autoPad == "VALID" ? full : full - pads[i] - pads[i + rank]);
    c.require(allOf({atLeast(input[i + 2], 1), atLeast(dims.back(), 1)}), "more than its padding");
  }
  c.setDims(std::move(dims));
}

void evaluateConvTranspose(EvalContext& c) {
  const Shape& x = c.operand(0).shape();
  const Shape& w = c.operand(1).shape();
  const Shape shape = c.shape();
  std::vector<double> output = channelsAtBias(c.optional(2), shape);
  if (output.empty() || c.operand(0).size() == 0) return c.set(output);
  const auto taps =
      windowTaps(resolveTransposedWindow(c.attributes(), spatial(x), spatial(w), spatial(shape)));
  const int64_t groups = c.attributes().integer("group", 1);
  const int64_t channels = x[1] / groups;
  const int64_t depth = extentOf(w, 1);
  const int64_t positions = extentOf(x, 2);
  const int64_t plane = extentOf(shape, 2);
  const auto input = c.operand(0).toDoubles();
  const auto weights =
      transpose(c.operand(1).reshaped({groups, channels, depth}), {0, 2, 1}).toDoubles();
  std::vector<double> patches;
  for (int64_t slab = 0; slab < x[0] * groups; ++slab) {
    patches.assign(elementCount({depth, positions}), 0);
    multiplyAdd(weights.data() + slab % groups * depth * channels,
                input.data() + slab * channels * positions, patches.data(), depth, channels,
                positions, positions);
    addPatches(taps, patches, output.data() + slab * w[1] * plane, plane);
  }
  c.set(output);
}

struct Col2Im {
  static void infer(InferContext& c) {
    const Dims columns = c.dims(0, 3);
    auto dims = c.shapeFrom(1, "the sizes of its image");
    const auto block = c.shapeFrom(2, "the sizes of its block");
    if (!dims || !block) return;
    if (dims->size() != block->size()) fail("its image and its block differ in rank");
    dims->insert(dims->begin(), {columns[0], floorDiv(columns[1], product(*block))});
    c.setDims(std::move(*dims));
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const Window window = resolveWindow(c.attributes(), spatial(shape), c.operand(2).toInts());
    const Shape columns{shape[0], shape[1] * elementCount(window.kernel),
                        elementCount(window.output)};
    if (c.operand(0).shape() != columns) fail("its columns must be ", toString(columns));
    std::vector<double> output(elementCount(shape));
    if (c.operand(0).size() > 0)
      addPatches(windowTaps(window), c.operand(0).toDoubles(), output.data(), extentOf(shape, 2));
    c.set(output);
  }
};

}  // namespace

Dims dimsOfConvolution(InferContext& c, size_t weights) {
  const auto [input, filters, groups] = convolutionOperands(c, weights);
  c.unify(input[1], filters[1] * groups, "the channels of its input and its weights");
  if (c.node().op == "Conv" && c.has(2))
    c.unify(c.dims(2, 1)[0], filters[0], "the sizes of its bias and its filters");
  Dims dims = windowOutput(c.attributes(), spatial(input), spatial(filters));
  for (const Dim size : dims) c.require(atLeast(size, 1), "its kernel to fit its input");
  dims.insert(takesChannelsLast(c.node()) ? dims.end() : dims.begin(), filters[0]);
  dims.insert(dims.begin(), input[0]);
  return dims;
}

void inferConv(InferContext& c, size_t weights) { c.setDims(dimsOfConvolution(c, weights)); }

namespace {

OpList convolutionOps() {
  using enum Arithmetic;
  return {
      define<Conv>("Conv", 2, Fusion::Producer)
          .with(Products, Family::Convolution, convolutionMacs, LayerForm{.bias = 2},
                Trait::HasNhwcForm),
      OpDef{"ConvTranspose", 2, inferConvTranspose, evaluateConvTranspose, Fusion::Producer}.with(
          Products, Family::Convolution, transposedConvolutionMacs, LayerForm{.bias = 2},
          Trait::HasNhwcForm),
      define<Col2Im>("Col2Im", 3)};
}

const OpRegistration kConvolutionOps{convolutionOps};

}  // namespace
}  // namespace irscope
