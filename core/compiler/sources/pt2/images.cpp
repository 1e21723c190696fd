#include <algorithm>
#include <cmath>

#include "core/compiler/ops/macs.h"
#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"

// Convolutions, pools, resampling and padding.

namespace irscope::pt2 {
namespace {

using namespace phrases;

/// PyTorch's image ops also take one without a batch.
Value withBatch(Call& c, int64_t spatialAxes, const std::function<Value(Value)>& apply) {
  const Value x = c.self();
  if (c.d.rank(x) == spatialAxes + 2) return apply(x);
  if (c.d.rank(x) != spatialAxes + 1) fail("its input has ", c.d.rank(x), " axes");
  return squeeze(c.d, apply(unsqueeze(c.d, x, {0})), {0});
}

Shape twice(Shape list) {
  const Shape copy = list;
  list.insert(list.end(), copy.begin(), copy.end());
  return list;
}

Value convolve(Call& c, bool isTransposed) {
  Draft& d = c.d;
  const Value weights = c.value("weight");
  const int64_t axes = d.rank(weights) - 2;
  if (axes < 1) fail("its weights have ", d.rank(weights), " axes");
  const Shape dilations = c.perAxis("dilation", axes, 1);
  Shape pads(2 * axes);
  if (c.overload() != "padding") pads = twice(c.perAxis("padding", axes, 0));
  for (int64_t i = 0; c.overload() == "padding" && c.text("padding") == "same" && i < axes; ++i) {
    const int64_t total = (Dim(dilations[i]) * (d.extent(weights, i + 2) - 1)).value();
    pads[i] = total / 2;
    pads[i + axes] = total - total / 2;
  }
  Attributes attributes{{"strides", c.perAxis("stride", axes, 1)},
                        {"pads", pads},
                        {"dilations", dilations},
                        {"group", c.integer("groups", 1)}};
  if (isTransposed) attributes.set("output_padding", c.perAxis("output_padding", axes, 0));
  return withBatch(c, axes, [&](Value x) {
    return d.op(isTransposed ? "ConvTranspose" : "Conv", {x, weights, c.value("bias")}, attributes);
  });
}

std::optional<Dim> anyConvolutionMacs(const Node& node, const OperandDims& operands,
                                      const Dims& result) {
  const bool isTransposed = node.attributes.integer("transposed") != 0;
  return (isTransposed ? transposedConvolutionMacs : convolutionMacs)(node, operands, result);
}

OpConversion pool(std::string name, std::string_view kind, int64_t axes) {
  return asCall(std::move(name), kind, [=](Call& c) {
    if (c.has("divisor_override")) decline("it has a divisor of its own");
    const Shape kernel = c.perAxis("kernel_size", axes, 1);
    Attributes attributes{
        {"kernel_shape", kernel},
        {"strides", c.ints("stride").empty() ? kernel : c.perAxis("stride", axes, 1)},
        {"pads", twice(c.perAxis("padding", axes, 0))},
        {"ceil_mode", c.integer("ceil_mode")}};
    if (kind == "MaxPool")
      attributes.set("dilations", c.perAxis("dilation", axes, 1));
    else
      attributes.set("count_include_pad", c.integer("count_include_pad", 1));
    return withBatch(c, axes, [&](Value x) { return c.d.op(kind, {x}, attributes); });
  });
}

/// Each window runs from floor(i·from/to) to ceil((i+1)·from/to).
Value averagedAlong(Draft& d, Value x, int64_t axis, int64_t to) {
  constexpr int64_t kLongest = 1 << 12;
  const int64_t from = d.extent(x, axis);
  if (from > kLongest || to > kLongest)
    decline("its uneven windows are over more than ", kLongest, " elements");
  std::vector<double> shares(from * to);
  for (int64_t i = 0; i < to; ++i) {
    const int64_t begin = i * from / to;
    const int64_t end = ((i + 1) * from + to - 1) / to;
    for (int64_t j = begin; j < end; ++j)
      shares[j * to + i] = 1.0 / static_cast<double>(end - begin);
  }
  const Value matrix = d.constant(Tensor::fromDoubles(d.dtype(x), {from, to}, shares));
  return swapAxes(d, d.op("MatMul", {swapAxes(d, x, axis, -1), matrix}), axis, -1);
}

OpConversion adaptivePool(std::string name, const std::string& kind, int64_t axes) {
  const std::string_view global = kind == "MaxPool" ? "GlobalMaxPool" : "GlobalAveragePool";
  return asCall(std::move(name), global, [=](Call& c) {
    Draft& d = c.d;
    const Shape sizes = c.perAxis("output_size", axes, 1);
    if (std::ranges::min(sizes) < 1) fail("its result is empty");
    return withBatch(c, axes, [&](Value x) {
      if (sizes == Shape(axes, 1)) return d.op(global, {x});
      Shape kernel;
      for (int64_t i = 0; i < axes && d.extent(x, i + 2) % sizes[i] == 0; ++i)
        kernel.push_back(d.extent(x, i + 2) / sizes[i]);
      if (kernel.size() == sizes.size())
        return d.op(kind, {x}, {{"kernel_shape", kernel}, {"strides", kernel}});
      if (kind == "MaxPool") decline("its windows are uneven");
      for (int64_t i = 0; i < axes; ++i) x = averagedAlong(d, x, i + 2, sizes[i]);
      return x;
    });
  });
}

Attributes resamplingBy(const Call& c, std::string_view mode) {
  using std::string;
  const bool isSmoothed = c.d.root().op.find("_aa.") != string::npos;
  if (mode == "nearest")
    return {{"mode", string(mode)},
            {"coordinate_transformation_mode", string("asymmetric")},
            {"nearest_mode", string("floor")}};
  if (mode == "exact")
    return {{"mode", string("nearest")}, {"nearest_mode", string("round_prefer_ceil")}};
  Attributes attributes{{"mode", string(mode)},
                        {"coordinate_transformation_mode",
                         string(c.flag("align_corners") ? "align_corners" : "half_pixel")}};
  if (!isSmoothed) return attributes;
  attributes.set("antialias", int64_t{1});
  attributes.set("exclude_outside", int64_t{1});
  attributes.set("cubic_coeff_a", -0.5);
  return attributes;
}

OpConversion resampling(std::string_view mode) {
  return asCall("", "Resize", [mode](Call& c) {
    Draft& d = c.d;
    const Value x = c.self();
    std::vector<double> scales = d.attributes().reals("scale_factors");
    if (scales.empty() && !c.has("output_size")) decline("its scales are not constant");
    scales.insert(scales.begin(), 2, 1.0);
    const auto scalesIn = [&](DType dtype) {
      return d.constant(Tensor::fromDoubles(dtype, {std::ssize(scales)}, scales));
    };
    if (c.has("output_size"))
      return d.op("Resize", {x, {}, {}, listOf(d, {sizesOf(d, x, 0, 2), c.list("output_size")})},
                  resamplingBy(c, mode));
    if (c.flag("align_corners")) {
      const Value scaled = d.op("Mul", {cast(d, sizesOf(d, x), DType::F64), scalesIn(DType::F64)});
      return d.op("Resize", {x, {}, {}, cast(d, scaled, DType::I64)}, resamplingBy(c, mode));
    }
    // Rounded up, so that a size which comes out whole is not one less.
    for (double& scale : scales)
      if (static_cast<float>(scale) < scale)
        scale = std::nextafter(static_cast<float>(scale), HUGE_VALF);
    return d.op("Resize", {x, {}, scalesIn(DType::F32)}, resamplingBy(c, mode));
  });
}

Value sampleGrid(Call& c) {
  const auto word = [&](std::string_view name, const std::vector<std::string>& words) {
    if (c.integer(name) < 0 || c.integer(name) >= std::ssize(words))
      fail("its ", name, " is ", c.integer(name));
    return words[c.integer(name)];
  };
  return c.d.op("GridSample", {c.self(), c.value("grid")},
                {{"mode", word("interpolation_mode", {"linear", "nearest", "cubic"})},
                 {"padding_mode", word("padding_mode", {"zeros", "border", "reflection"})},
                 {"align_corners", c.integer("align_corners")}});
}

Value shufflePixels(Call& c) {
  return withBatch(c, 2, [&](Value x) {
    return c.d.op("DepthToSpace", {x},
                  {{"blocksize", c.integer("upscale_factor")}, {"mode", std::string("CRD")}});
  });
}

Value unshufflePixels(Call& c) {
  Draft& d = c.d;
  const Value factor = d.ints({c.integer("downscale_factor")});
  return withBatch(c, 2, [&](Value x) {
    const Value rows = d.op("Div", {sizeOf(d, x, 2), factor});
    const Value columns = d.op("Div", {sizeOf(d, x, 3), factor});
    const Value apart =
        reshape(d, x, listOf(d, {sizesOf(d, x, 0, 2), rows, factor, columns, factor}));
    const Value channels = d.op("Mul", {sizeOf(d, x, 1), d.op("Mul", {factor, factor})});
    return reshape(d, transpose(d, apart, {0, 1, 3, 5, 2, 4}),
                   listOf(d, {sizeOf(d, x, 0), channels, rows, columns}));
  });
}

/// PyTorch lists a pair for each axis, from the last. `written` is its name for the mode.
Value padded(Call& c, const std::string& written) {
  Draft& d = c.d;
  const Value x = c.self();
  const Value pairs = c.list(c.has("pad") ? "pad" : "padding");
  const int64_t count = d.extent(pairs, 0);
  Shape places;
  for (const int64_t side : {0, 1})
    for (int64_t axis = d.rank(x) - 1; axis >= 0; --axis)
      places.push_back(std::min(2 * axis + side, count));
  const Value amounts = d.op("Gather", {listOf(d, {pairs, d.ints({0})}), d.ints(places)});
  const std::string mode = written == "replicate"  ? "edge"
                           : written == "circular" ? "wrap"
                                                   : written;
  return d.op("Pad", {x, amounts, c.promoted("value")}, {{"mode", mode}});
}

}  // namespace

OpConversions imageConversions() {
  OpConversions all{
      asCall("pixel_shuffle", "DepthToSpace", shufflePixels),
      asCall("pixel_unshuffle", "Transpose", unshufflePixels),
      asCall("pad", "Pad",
             [](Call& c) { return padded(c, c.d.attributes().text("mode", "constant")); }),
      asCall("constant_pad_nd", "Pad", [](Call& c) { return padded(c, "constant"); }),
  };
  addAs(all, {"convolution", "_convolution"},
        asCall(
            "", "Conv", [](Call& c) { return convolve(c, c.flag("transposed")); },
            anyConvolutionMacs));
  for (const int64_t axes : {1, 2, 3}) {
    const auto named = [&](std::string_view stem, std::string_view end = {}) {
      return cat(stem, axes, 'd', end);
    };
    all.insert(
        all.end(),
        {
            asCall(
                named("conv"), "Conv", [](Call& c) { return convolve(c, false); }, convolutionMacs),
            asCall(
                named("conv_transpose"), "ConvTranspose", [](Call& c) { return convolve(c, true); },
                transposedConvolutionMacs),
            pool(named("max_pool"), "MaxPool", axes),
            pool(named("max_pool", "_with_indices"), "MaxPool", axes),
            pool(named("avg_pool"), "AveragePool", axes),
            adaptivePool(named("adaptive_avg_pool"), "AveragePool", axes),
            adaptivePool(named("adaptive_max_pool"), "MaxPool", axes),
            asCall(named("reflection_pad"), "Pad", [](Call& c) { return padded(c, "reflect"); }),
            asCall(named("replication_pad"), "Pad", [](Call& c) { return padded(c, "replicate"); }),
        });
    if (axes > 1) all.push_back(adaptivePool(named("_adaptive_avg_pool"), "AveragePool", axes));
  }
  addAs(all, {"upsample_nearest1d", "upsample_nearest2d", "upsample_nearest3d"},
        resampling("nearest"));
  addAs(all, {"_upsample_nearest_exact1d", "_upsample_nearest_exact2d"}, resampling("exact"));
  addAs(all,
        {"upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d",
         "_upsample_bilinear2d_aa"},
        resampling("linear"));
  addAs(all, {"upsample_bicubic2d", "_upsample_bicubic2d_aa"}, resampling("cubic"));
  addAs(all, {"grid_sampler", "grid_sampler_2d"}, asCall("", "GridSample", sampleGrid));
  return all;
}

}  // namespace irscope::pt2
