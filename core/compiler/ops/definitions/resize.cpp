#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/interpolation.h"

namespace irscope {
namespace {

constexpr size_t kRegion = 1;
constexpr size_t kScales = 2;
constexpr size_t kSizes = 3;

std::vector<int64_t> resizedAxes(const Attributes& attributes, size_t rank) {
  std::vector<int64_t> all(rank);
  std::iota(all.begin(), all.end(), 0);
  std::vector<int64_t> axes = attributes.integers("axes", all);
  axisMask(axes, rank);
  for (int64_t& axis : axes) axis = static_cast<int64_t>(normalizeAxis(axis, rank));
  return axes;
}

/// One axis of a Resize. The arithmetic is in float, as in ONNX Runtime: double would round some
/// sizes and positions the other way.
struct Axis {
  int64_t from = 0;
  int64_t to = 0;
  float scale = 1;
  /// The part that tf_crop_and_resize takes, as shares of the axis.
  float start = 0;
  float end = 1;

  float sourceOf(int64_t position, const std::string& mode) const {
    const auto x = static_cast<float>(position);
    const auto input = static_cast<float>(from);
    const auto output = static_cast<float>(to);
    if (mode == "half_pixel") return (x + 0.5F) / scale - 0.5F;
    if (mode == "asymmetric") return x / scale;
    if (mode == "pytorch_half_pixel") return to > 1 ? (x + 0.5F) / scale - 0.5F : 0;
    if (mode == "tf_half_pixel_for_nn") return (x + 0.5F) / scale;
    if (mode == "half_pixel_symmetric")
      return input / 2 * (1 - output / (scale * input)) + (x + 0.5F) / scale - 0.5F;
    if (mode == "tf_crop_and_resize")
      return to > 1 ? start * (input - 1) + x * (end - start) * (input - 1) / (output - 1)
                    : (start + end) / 2 * (input - 1);
    // ONNX's reference divides by the unrounded size here, and ONNX Runtime by the rounded one.
    if (mode == "align_corners" && std::abs(input * scale - output) < 1e-3F)
      return to > 1 ? x * (input - 1) / (output - 1) : 0;
    throw Unsupported("Resize with coordinates " + mode);
  }
};

float rounded(float position, const std::string& mode) {
  if (mode == "floor") return std::floor(position);
  if (mode == "ceil") return std::ceil(position);
  return mode == "round_prefer_ceil" ? std::floor(position + 0.5F) : std::ceil(position - 0.5F);
}

/// What each element of the resized axis is made of; nothing where it is extrapolated.
std::vector<std::vector<Tap>> tapsOf(const Axis& axis, const Attributes& attributes) {
  const std::string coordinates = attributes.text("coordinate_transformation_mode", "half_pixel");
  std::string rounding = attributes.text("nearest_mode", "round_prefer_floor");
  if (rounding == kRoundingByScale) rounding = axis.scale < 1 ? "ceil" : "floor";
  const bool excludesOutside = attributes.integer("exclude_outside") != 0;
  Interpolation interpolation{filterNamed(attributes.text("mode", "nearest")),
                              attributes.real("cubic_coeff_a", -0.75)};
  const bool isNearest = interpolation.filter == Filter::Nearest;
  if (!isNearest && attributes.integer("antialias") != 0)
    interpolation.stretch = std::max(1.0, 1.0 / axis.scale);

  std::vector<std::vector<Tap>> all(axis.to);
  for (int64_t i = 0; i < axis.to; ++i) {
    const float position = axis.sourceOf(i, coordinates);
    if (coordinates == "tf_crop_and_resize" &&
        (position < 0 || position > static_cast<float>(axis.from - 1)))
      continue;
    appendTaps(all[i], isNearest ? rounded(position, rounding) : position, interpolation);
    if (excludesOutside && !isNearest)
      std::erase_if(all[i],
                    [&](const Tap& tap) { return tap.index < 0 || tap.index >= axis.from; });
    double total = 0;
    for (const Tap& tap : all[i]) total += tap.weight;
    for (Tap& tap : all[i])
      tap = {std::clamp<int64_t>(tap.index, 0, axis.from - 1), tap.weight / total};
  }
  return all;
}

Tensor pickAlong(const Tensor& source, size_t axis, const std::vector<std::vector<Tap>>& taps,
                 double outside) {
  std::vector<int64_t> sources(taps.size());
  for (size_t i = 0; i < taps.size(); ++i) sources[i] = taps[i].empty() ? -1 : taps[i][0].index;
  return take(source, axis, sources, Tensor::scalar(source.dtype(), outside));
}

/// `source` is f64, so that each axis adds no rounding of its own.
Tensor blendAlong(const Tensor& source, size_t axis, const std::vector<std::vector<Tap>>& taps,
                  double outside) {
  Shape shape = source.shape();
  const int64_t extent = std::exchange(shape[axis], std::ssize(taps));
  const int64_t inner = extentOf(shape, axis + 1);
  Tensor result(DType::F64, shape);
  double* to = result.mutableAs<double>().data();
  for (int64_t outer = 0, count = extentOf(shape, 0, axis); outer < count; ++outer) {
    for (const std::vector<Tap>& sources : taps) {
      if (sources.empty()) std::fill_n(to, inner, outside);
      for (const Tap& tap : sources) {
        const double* const from = &source.as<double>()[(outer * extent + tap.index) * inner];
        for (int64_t i = 0; i < inner; ++i) to[i] += tap.weight * from[i];
      }
      to += inner;
    }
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
    for (size_t i = 0; i < axes.size(); ++i) {
      if (hasSizes && from[i] != to[i])
        c.require(anyOf({atLeast(from[i], 1), sameSize(to[i], 0)}), "elements to resize");
      dims[axes[i]] = to[i];
    }
    c.setDims(std::move(dims));
  }

  static std::vector<float> scalesOf(const EvalContext& c, const std::vector<int64_t>& axes) {
    const bool hasSizes = c.optional(kSizes).size() > 0;
    std::vector<float> scales;
    for (const double value : c.operand(hasSizes ? kSizes : kScales).toDoubles()) {
      const auto extent = static_cast<float>(c.operand(0).shape()[axes[scales.size()]]);
      scales.push_back(static_cast<float>(value) / (hasSizes ? extent : 1));
    }
    const std::string policy = c.attributes().text("keep_aspect_ratio_policy", "stretch");
    if (hasSizes && policy != "stretch")
      scales.assign(scales.size(),
                    policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
    return scales;
  }

  static void evaluate(EvalContext& c) {
    const Attributes& attributes = c.attributes();
    const bool isNearest = attributes.text("mode", "nearest") == "nearest";
    // The specification does not say how they round, and runtimes differ.
    if (!isNearest && !isFloat(c.dtype())) throw Unsupported("a Resize that blends integers");
    const Shape shape = c.shape();
    if (elementCount(shape) == 0) return c.set(Tensor(c.dtype(), shape));
    if (c.operand(0).size() == 0) fail("it cannot enlarge an empty tensor");

    const std::vector<int64_t> axes = resizedAxes(attributes, shape.size());
    const std::vector<float> scales = scalesOf(c, axes);
    const bool crops = attributes.text("coordinate_transformation_mode") == "tf_crop_and_resize" &&
                       c.optional(kRegion).size() > 0;
    Tensor result = isNearest ? c.operand(0) : c.operand(0).castTo(DType::F64);
    for (int64_t i = 0; i < std::ssize(axes); ++i) {
      Axis axis{result.shape()[axes[i]], shape[axes[i]], scales[i]};
      if (crops) {
        axis.start = static_cast<float>(c.operand(kRegion).at(i));
        axis.end = static_cast<float>(c.operand(kRegion).at(i + std::ssize(axes)));
      }
      if (axis.scale == 1 && axis.from == axis.to && axis.start == 0 && axis.end == 1) continue;
      result = (isNearest ? pickAlong : blendAlong)(result, axes[i], tapsOf(axis, attributes),
                                                    attributes.real("extrapolation_value"));
    }
    c.set(result.castTo(c.dtype()));
  }
};

OpList resizeOps() {
  return {
      define<Resize>("Resize", 1)
          .with(Family::Pooling, Trait::SizedByOperands, Trait::KeepsScale, Trait::HasNhwcForm)};
}

const OpRegistration kResizeOps{resizeOps};

}  // namespace
}  // namespace irscope
