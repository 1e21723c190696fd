#include <algorithm>

#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/macs.h"
#include "core/compiler/ops/window.h"
#include "core/compiler/sources/tflite/conversions.h"
#include "core/compiler/sources/tflite/layer.h"

// Convolutions, products, pools, resizing and normalisations.

namespace irscope::tflite {
namespace {

/// `axes` are letters of the options' names: "hw".
Shape perAxis(const Layer& layer, std::string_view prefix, std::string_view axes,
              std::string_view suffix = {}) {
  Shape values;
  for (const char axis : axes)
    values.push_back(layer.options().integer(cat(prefix, axis, suffix), 1));
  return values;
}

bool padsToSame(const Layer& layer) {
  const std::string padding = layer.options().text("padding");
  if (padding != "SAME" && padding != "VALID") fail("its padding is neither SAME nor VALID");
  return padding == "SAME";
}

/// Pads are written out where they can be, as ONNX Runtime does not work them out under a dilation.
Attributes windowOf(const Layer& layer, Value image, const Shape& kernel,
                    std::string_view axes = "hw") {
  if (layer.d.rank(image) != std::ssize(axes) + 2)
    fail("its input has ", layer.d.rank(image), " axes");
  Attributes attributes{{"kernel_shape", kernel}, {"strides", perAxis(layer, "stride_", axes)}};
  if (layer.options().has("dilation_h_factor"))
    attributes.set("dilations", perAxis(layer, "dilation_", axes, "_factor"));
  if (!padsToSame(layer)) return attributes;
  attributes.set("auto_pad", std::string("SAME_UPPER"));
  const bool isUnstrided = attributes.integers("strides") == Shape(axes.size(), 1);
  const auto sizes = isUnstrided
                         ? Shape(axes.size(), 1)
                         : Type::tensor(DType::F32, spatial(layer.d.dims(image))).staticShape();
  if (!sizes) return attributes;
  Window window = resolveWindow(attributes, *sizes, kernel);
  window.padsBegin.insert(window.padsBegin.end(), window.padsEnd.begin(), window.padsEnd.end());
  attributes.erase("auto_pad");
  attributes.set("pads", window.padsBegin);
  return attributes;
}

Shape kernelOf(const Draft& d, Value weights) {
  Shape kernel;
  for (int64_t axis = 2; axis < d.rank(weights); ++axis) kernel.push_back(d.extent(weights, axis));
  return kernel;
}

Value convolved(Layer& layer, Value image, Value weights, std::string_view axes = "hw") {
  Draft& d = layer.d;
  if (d.rank(weights) != std::ssize(axes) + 2) fail("its weights have ", d.rank(weights), " axes");
  Attributes attributes = windowOf(layer, image, kernelOf(d, weights), axes);
  if (const Dim channels = d.dims(image)[1]; channels.isStatic())
    attributes.set("group", channels.value() / std::max<int64_t>(d.extent(weights, 1), 1));
  return d.op("Conv", {image, weights, layer.bias(2, 0, 1)}, std::move(attributes));
}

void convolution(Layer& layer) {
  layer.turn();
  Value image = layer.real(0);
  if (layer.isHybrid(0, 1)) {
    const std::vector<double> scales = layer.gridOf(1)->scale.toDoubles();
    image = layer.quantisedAsItRuns(image, std::ranges::min(scales) != std::ranges::max(scales));
  }
  layer.finish(convolved(layer, image, layer.permuted(1, kToNchw)));
}

void depthwiseConvolution(Layer& layer) {
  layer.turn();
  Value image = layer.real(0);
  layer.d.extent(image, 1);
  if (layer.isHybrid(0, 1)) image = layer.quantisedAsItRuns(image, true);
  layer.finish(convolved(layer, image, layer.permuted(1, {3, 0, 1, 2})));
}

void volumeConvolution(Layer& layer) {
  const Value result = convolved(layer, layer.permuted(0, {0, 4, 1, 2, 3}),
                                 layer.permuted(1, {4, 3, 0, 1, 2}), "dhw");
  layer.finish(phrases::transpose(layer.d, result, {0, 2, 3, 4, 1}));
}

Dims listedSizes(const Draft& d, Value list) {
  if (const Tensor* known = d.data(list)) {
    const Shape sizes = known->toInts();
    return {sizes.begin(), sizes.end()};
  }
  return d.type(list).contents ? d.type(list).contents->symbolic : Dims{};
}

/// Its operands are the result's shape, the weights, the image and the bias.
void transposedConvolution(Layer& layer) {
  Draft& d = layer.d;
  layer.turn();
  Value image = layer.real(2);
  if (layer.isHybrid(2, 1)) image = layer.quantisedAsItRuns(image, true);
  const Value weights = layer.permuted(1, {3, 0, 1, 2});
  const Dims wanted = listedSizes(d, layer.stored(0));
  if (wanted.size() != 4 || d.rank(image) != 4) decline("the shape of its result is not known");
  const Shape kernel = kernelOf(d, weights);
  const Shape strides = perAxis(layer, "stride_", "hw");
  Shape pads(4);
  Shape extra(2);
  for (size_t i = 0; i < 2; ++i) {
    const Dim excess = (d.dims(image)[i + 2] - 1) * strides[i] + kernel[i] - wanted[i + 1];
    if (!excess.isStatic()) decline("the shape of its result is not known");
    pads[i] = padsToSame(layer) ? std::max<int64_t>(excess.value(), 0) / 2 : 0;
    pads[i + 2] = std::max<int64_t>(excess.value() - pads[i], 0);
    extra[i] = std::max<int64_t>(-excess.value(), 0);
  }
  layer.finish(d.op(
      "ConvTranspose", {image, weights, layer.bias(3, 2, 1)},
      {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}, {"output_padding", extra}}));
}

Value asRows(Draft& d, Value x, int64_t columns) {
  const bool isSo = d.type(x).dims && d.rank(x) == 2 && d.dims(x)[1] == Dim(columns);
  return isSo ? x : phrases::reshape(d, x, d.ints({-1, columns}));
}

bool isAsymmetric(const Layer& layer) {
  return layer.options().integer("asymmetric_quantize_inputs") != 0;
}

void fullyConnected(Layer& layer) {
  using namespace phrases;
  Draft& d = layer.d;
  if (layer.options().integer("weights_format") != 0) decline("its weights are shuffled");
  const Value input = layer.real(0);
  const Value weights = layer.real(1);
  Value rows = asRows(d, input, d.extent(weights, 1));
  if (layer.isHybrid(0, 1)) rows = layer.quantisedAsItRuns(rows, isAsymmetric(layer));
  Value result = d.op("Gemm", {rows, weights, layer.bias(2, 0, 1)}, {{"transB", int64_t{1}}});
  if (layer.options().integer("keep_num_dims") != 0 && d.rank(input) != 2)
    result = reshape(d, result,
                     listOf(d, {sizesOf(d, input, 0, d.rank(input) - 1), sizeOf(d, weights, 0)}));
  layer.finish(result);
}

void batchProduct(Layer& layer) {
  Draft& d = layer.d;
  const auto factor = [&](size_t operand, std::string_view flag) {
    Shape order = firstAxes(d.rank(layer.stored(operand)));
    if (order.size() < 2) fail("a factor has fewer than two axes");
    if (layer.options().integer(flag) != 0) std::swap(order.back(), order[order.size() - 2]);
    return layer.permuted(operand, order);
  };
  Value left = factor(0, "adj_x");
  if (layer.isHybrid(0, 1)) {
    const Value rows =
        layer.quantisedAsItRuns(asRows(d, left, d.extent(left, -1)), isAsymmetric(layer));
    left = phrases::reshape(d, rows, phrases::sizesOf(d, left));
  }
  if (isInteger(layer.resultType()) && layer.gridOf(0) && !layer.resultGrid())
    decline("its result is the plain sum of quantised products");
  layer.finish(d.op("MatMul", {left, factor(1, "adj_y")}));
}

OpConversion pool(std::string name, std::string_view kind, bool isOfSquares = false) {
  return asLayer(std::move(name), kind, [=](Layer& layer) {
    Draft& d = layer.d;
    layer.turn();
    const Value image = layer.copied(0);
    const Shape kernel{layer.options().integer("filter_height"),
                       layer.options().integer("filter_width")};
    const Value pooled = d.op(kind, {isOfSquares ? d.op("Mul", {image, image}) : image},
                              windowOf(layer, image, kernel));
    layer.finish(isOfSquares ? d.op("Sqrt", {pooled}) : pooled);
  });
}

OpConversion resizing(std::string name, const std::string& mode) {
  return asLayer(std::move(name), "Resize", [mode](Layer& layer) {
    Draft& d = layer.d;
    const bool alignsCorners = layer.options().integer("align_corners") != 0;
    const bool hasHalfPixels = layer.options().integer("half_pixel_centers") != 0;
    if (alignsCorners && hasHalfPixels) decline("it aligns both corners and centres");
    Attributes attributes{
        {"mode", mode},
        {"coordinate_transformation_mode", std::string(alignsCorners   ? "align_corners"
                                                       : hasHalfPixels ? "half_pixel"
                                                                       : "asymmetric")}};
    if (mode == "nearest")
      attributes.set("nearest_mode",
                     std::string(alignsCorners || hasHalfPixels ? "round_prefer_ceil" : "floor"));
    layer.turn();
    const Value image = layer.copied(0);
    const Value sizes = phrases::listOf(d, {phrases::sizesOf(d, image, 0, 2), layer.stored(1)});
    layer.finish(d.op("Resize", {image, {}, {}, sizes}, std::move(attributes)));
  });
}

OpConversion softmax(std::string name, std::string_view kind) {
  return asLayer(std::move(name), kind, [kind](Layer& layer) {
    Draft& d = layer.d;
    layer.turnIfFree();
    Value x = layer.real(0);
    if (const double beta = layer.options().real("beta", 1); beta != 1)
      x = d.op("Mul", {x, d.like(x, beta)});
    layer.finish(d.op(kind, {x}, {{"axis", int64_t{layer.isTurned() ? 1 : -1}}}));
  });
}

void unitLength(Layer& layer) {
  Draft& d = layer.d;
  layer.turnIfFree();
  const Value x = layer.real(0);
  const Value length = phrases::reduce(d, "ReduceL2", x, {layer.axis(0, -1)}, true);
  layer.finish(d.op("Div", {x, d.op("Max", {length, d.like(x, 1e-6)})}));
}

void localResponse(Layer& layer) {
  const Attributes& options = layer.options();
  const int64_t size = 2 * options.integer("radius") + 1;
  layer.turn();
  layer.finish(layer.d.op("LRN", {layer.real(0)},
                          {{"size", size},
                           {"alpha", options.real("alpha") * static_cast<double>(size)},
                           {"beta", options.real("beta")},
                           {"bias", options.real("bias")}}));
}

std::optional<Dim> transposedMacs(const Node& /*node*/, const OperandDims& operands,
                                  const Dims& /*result*/) {
  if (!operands(1) || !operands(2) || operands(2)->empty()) return std::nullopt;
  return floorDiv(product(*operands(2)), operands(2)->back()) * product(*operands(1));
}

std::optional<Dim> batchMacs(const Node& node, const OperandDims& operands, const Dims& result) {
  const Dims& left = *operands(0);
  const size_t fromEnd = node.attributes.integer("adj_x") != 0 && left.size() > 1 ? 2 : 1;
  return product(result) * left[left.size() - fromEnd];
}

}  // namespace

OpConversions layerConversions() {
  return {
      asLayer("CONV_2D", "Conv", convolution, convolutionMacs),
      asLayer("DEPTHWISE_CONV_2D", "Conv", depthwiseConvolution, convolutionMacs),
      asLayer("CONV_3D", "Conv", volumeConvolution, convolutionMacs),
      asLayer("TRANSPOSE_CONV", "ConvTranspose", transposedConvolution, transposedMacs),
      asLayer("FULLY_CONNECTED", "Gemm", fullyConnected, denseMacs),
      asLayer("BATCH_MATMUL", "MatMul", batchProduct, batchMacs),
      pool("AVERAGE_POOL_2D", "AveragePool"),
      pool("MAX_POOL_2D", "MaxPool"),
      pool("L2_POOL_2D", "AveragePool", true),
      resizing("RESIZE_BILINEAR", "linear"),
      resizing("RESIZE_NEAREST_NEIGHBOR", "nearest"),
      softmax("SOFTMAX", "Softmax"),
      softmax("LOG_SOFTMAX", "LogSoftmax"),
      asLayer("L2_NORMALIZATION", "ReduceL2", unitLength),
      asLayer("LOCAL_RESPONSE_NORMALIZATION", "LRN", localResponse),
  };
}

}  // namespace irscope::tflite
