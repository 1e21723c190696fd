#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions.h"

namespace irscope {
namespace {

constexpr size_t kScales = 2;
constexpr size_t kSizes = 3;

std::vector<int64_t> resizedAxes(const Attributes& attributes, size_t rank) {
  std::vector<int64_t> all(rank);
  std::iota(all.begin(), all.end(), 0);
  std::vector<int64_t> axes = attributes.integers("axes", all);
  for (int64_t& axis : axes) axis = static_cast<int64_t>(normalizeAxis(axis, rank));
  return axes;
}

/// One axis of a Resize. The arithmetic is in float, as in ONNX Runtime: double would round some
/// sizes and positions the other way.
struct Axis {
  int64_t from = 0;
  int64_t to = 0;
  float scale = 1;

  float sourceOf(int64_t position, const std::string& mode) const {
    const auto x = static_cast<float>(position);
    const auto input = static_cast<float>(from);
    const auto output = static_cast<float>(to);
    if (mode == "half_pixel") return (x + 0.5F) / scale - 0.5F;
    if (mode == "asymmetric") return x / scale;
    if (mode == "pytorch_half_pixel") return to > 1 ? (x + 0.5F) / scale - 0.5F : 0;
    if (mode == "tf_half_pixel_for_nn") return (x + 0.5F) / scale;
    // ONNX's reference divides by the unrounded size here, and ONNX Runtime by the rounded one.
    if (mode == "align_corners" && std::abs(input * scale - output) < 1e-3F)
      return to > 1 ? x * (input - 1) / (output - 1) : 0;
    throw Unsupported("Resize with coordinates " + mode);
  }
  int64_t clamped(float position) const {
    return static_cast<int64_t>(std::clamp<double>(position, 0, static_cast<double>(from - 1)));
  }
};

float rounded(float position, const std::string& mode) {
  if (mode == "floor") return std::floor(position);
  if (mode == "ceil") return std::ceil(position);
  return mode == "round_prefer_ceil" ? std::floor(position + 0.5F) : std::ceil(position - 0.5F);
}

Tensor resizeNearest(const Tensor& source, size_t index, const Axis& axis,
                     const std::string& coordinates, const std::string& rounding) {
  std::vector<int64_t> sources(axis.to);
  for (int64_t i = 0; i < axis.to; ++i)
    sources[i] = axis.clamped(rounded(axis.sourceOf(i, coordinates), rounding));
  return take(source, index, sources);
}

/// `source` is f64, so that each axis adds no rounding of its own.
Tensor resizeLinear(const Tensor& source, size_t index, const Axis& axis,
                    const std::string& coordinates) {
  std::vector<int64_t> below(axis.to);
  std::vector<int64_t> above(axis.to);
  std::vector<double> shares(axis.to);
  for (int64_t i = 0; i < axis.to; ++i) {
    const float position = axis.sourceOf(i, coordinates);
    below[i] = axis.clamped(std::floor(position));
    above[i] = axis.clamped(std::ceil(position));
    shares[i] = position - std::floor(position);
  }
  Tensor result = take(source, index, below);
  const Tensor upper = take(source, index, above);
  const int64_t inner = extentOf(source.shape(), index + 1);
  for (int64_t i = 0; double& value : result.mutableAs<double>()) {
    value = std::lerp(value, upper.as<double>()[i], shares[i / inner % axis.to]);
    ++i;
  }
  return result;
}

struct Resize {
  static Dim scaled(InferContext& c, Dim extent, double scale) {
    if (!(scale > 0 && scale < 1e9)) fail("its scale is ", scale);
    if (extent.isStatic())
      return Tensor::scalar(DType::F32, static_cast<float>(extent.value()) * scale).toInts()[0];
    // A scale such as 2 or 0.25 multiplies without rounding.
    constexpr int64_t kDenominator = 64;
    const double numerator = scale * kDenominator;
    if (numerator != std::floor(numerator)) return c.unknownLike(extent);
    return floorDiv(extent * static_cast<int64_t>(numerator), kDenominator);
  }

  static Dims keepingAspect(InferContext& c, const Dims& from, Dims to, const std::string& policy) {
    const bool isStatic = product(from).isStatic() && product(to).isStatic();
    std::vector<double> scales;
    for (size_t i = 0; isStatic && i < to.size(); ++i)
      scales.push_back(static_cast<double>(to[i].value()) / static_cast<double>(from[i].value()));
    for (size_t i = 0; i < to.size(); ++i) {
      if (!isStatic) {
        to[i] = c.unknownLike(product(from) + product(to));
        continue;
      }
      const double scale =
          policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales);
      to[i] = std::llround(scale * static_cast<double>(from[i].value()));
    }
    return to;
  }

  static void infer(InferContext& c) {
    const bool hasSizes = c.has(kSizes) && c.type(kSizes).byteSize() != 0;
    const size_t operand = hasSizes ? kSizes : kScales;
    const char* what = hasSizes ? "its sizes" : "its scales";
    const auto given = c.values(operand);
    Dims dims = given && !c.attributes().has("axes") ? c.dims(0, given->size()) : c.dims(0);
    const std::vector<int64_t> axes = resizedAxes(c.attributes(), dims.size());
    if (given && given->size() != axes.size()) fail(what, " and its axes differ in number");

    Dims from;
    Dims to;
    for (size_t i = 0; i < axes.size(); ++i) {
      from.push_back(dims[axes[i]]);
      const Dim value = given ? (*given)[i] : Dim::unknown();
      if (!hasSizes && c.exact(kScales))
        to.push_back(scaled(c, from[i], c.exact(kScales)->at(static_cast<int64_t>(i))));
      else
        to.push_back(c.sizeFrom(operand, hasSizes ? value : from[i] * value, what));
    }
    const std::string policy = c.attributes().text("keep_aspect_ratio_policy", "stretch");
    if (hasSizes && policy != "stretch") to = keepingAspect(c, from, to, policy);
    for (size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = to[i];
    c.setDims(std::move(dims));
  }

  static void evaluate(EvalContext& c) {
    const Attributes& attributes = c.attributes();
    const std::string mode = attributes.text("mode", "nearest");
    const std::string coordinates = attributes.text("coordinate_transformation_mode", "half_pixel");
    const bool isNearest = mode == "nearest";
    if ((!isNearest && (mode != "linear" || !isFloat(c.dtype()))) ||
        attributes.integer("antialias") != 0 || coordinates == "tf_crop_and_resize" ||
        attributes.text("keep_aspect_ratio_policy", "stretch") != "stretch")
      throw Unsupported("this form of Resize");

    const Shape shape = c.shape();
    if (elementCount(shape) == 0) return c.set(Tensor(c.dtype(), shape));
    if (c.operand(0).size() == 0) fail("it cannot enlarge an empty tensor");
    const bool hasSizes = c.has(kSizes) && c.operand(kSizes).size() > 0;
    Tensor result = isNearest ? c.operand(0) : c.operand(0).castTo(DType::F64);
    for (int64_t i = 0; const int64_t index : resizedAxes(attributes, shape.size())) {
      Axis axis{result.shape()[index], shape[index]};
      axis.scale = hasSizes ? static_cast<float>(axis.to) / static_cast<float>(axis.from)
                            : static_cast<float>(c.operand(kScales).at(i++));
      if (axis.scale == 1) continue;
      result = isNearest ? resizeNearest(result, index, axis, coordinates,
                                         attributes.text("nearest_mode", "round_prefer_floor"))
                         : resizeLinear(result, index, axis, coordinates);
    }
    c.set(result.castTo(c.dtype()));
  }
};

void inferGridSample(InferContext& c) {
  const size_t rank = c.dims(c.type(0).dims ? 0 : 1).size();
  if (rank < 3) fail("its operands have rank ", rank, ", but need at least 3");
  const Dims input = c.dims(0, rank);
  const Dims grid = c.dims(1, rank);
  Dims dims{InferContext::unify(input[0], grid[0], "its batch sizes"), input[1]};
  dims.insert(dims.end(), grid.begin() + 1, grid.end() - 1);
  c.setDims(std::move(dims));
}

}  // namespace

OpList resizeOps() { return {define<Resize>("Resize", 1), {"GridSample", 2, inferGridSample}}; }

}  // namespace irscope
