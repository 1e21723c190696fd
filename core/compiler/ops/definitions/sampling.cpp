#include <algorithm>
#include <array>
#include <cmath>

#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/interpolation.h"
#include "core/compiler/ops/window.h"

// Ops that read an image at places that a tensor gives. Positions are worked out in float, as in
// ONNX Runtime: in double, some would fall on the other side of a pixel's edge.

namespace irscope {
namespace {

double blend(const double* plane, std::span<const Tap> taps) {
  double sum = 0;
  for (const Tap& tap : taps) sum += tap.weight * plane[tap.index];
  return sum;
}

/// Combines taps so far with those along one more axis.
void extend(std::vector<Tap>& taps, std::span<const Tap> along, int64_t extent) {
  const size_t count = taps.size();
  for (size_t i = 0; i < count; ++i)
    for (const Tap& tap : along)
      taps.push_back({taps[i].index * extent + tap.index, taps[i].weight * tap.weight});
  taps.erase(taps.begin(), taps.begin() + count);
}

class GridSampler {
 public:
  explicit GridSampler(const Attributes& attributes)
      : filter_(filterNamed(attributes.text("mode", "linear"))),
        alignsCorners_(attributes.integer("align_corners") != 0),
        padsZeros_(attributes.text("padding_mode", "zeros") == "zeros"),
        reflects_(attributes.text("padding_mode") == "reflection") {}

  /// `place` runs from -1 to 1 across the axis.
  void sampleAxis(float place, int64_t extent, std::vector<Tap>& taps) {
    const auto size = static_cast<float>(extent);
    float position = alignsCorners_ ? (place + 1) / 2 * (size - 1) : ((place + 1) * size - 1) / 2;
    if (filter_ == Filter::Nearest) position = std::nearbyint(position);
    along_.clear();
    appendTaps(along_, position, {filter_});
    for (Tap& tap : along_) tap.index = inside(tap.index, extent);
    std::erase_if(along_, [](const Tap& tap) { return tap.index < 0; });
    extend(taps, along_, extent);
  }

 private:
  /// -1 for the zeros around the image.
  int64_t inside(int64_t index, int64_t extent) const {
    if (index >= 0 && index < extent) return index;
    if (padsZeros_ || extent == 0) return -1;
    if (!reflects_) return std::clamp<int64_t>(index, 0, extent - 1);
    // The mirror runs through the last pixel's centre, or along its edge.
    const int64_t period = std::max<int64_t>(2 * extent - (alignsCorners_ ? 2 : 0), 1);
    const int64_t phase = (index % period + period) % period;
    return phase < extent ? phase : period - phase - (alignsCorners_ ? 0 : 1);
  }

  Filter filter_;
  bool alignsCorners_;
  bool padsZeros_;
  bool reflects_;
  std::vector<Tap> along_;
};

struct GridSample {
  static void infer(InferContext& c) {
    const size_t rank = c.dims(c.type(0).dims ? 0 : 1).size();
    if (rank < 3) fail("its operands have rank ", rank, ", but need at least 3");
    const Dims input = c.dims(0, rank);
    const Dims grid = c.dims(1, rank);
    c.unify(grid.back(), static_cast<int64_t>(rank - 2), "its coordinates and its axes");
    Dims dims{c.unify(input[0], grid[0], "its batch sizes"), input[1]};
    dims.insert(dims.end(), grid.begin() + 1, grid.end() - 1);
    c.setDims(std::move(dims));
  }

  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const Shape image = spatial(c.operand(0).shape());
    const int64_t plane = elementCount(image);
    const int64_t positions = extentOf(shape, 2);
    const std::vector<double> input = c.operand(0).toDoubles();
    const std::vector<double> grid = c.operand(1).toDoubles();
    std::vector<double> output(elementCount(shape));
    GridSampler sampler(c.attributes());
    std::vector<Tap> taps;
    for (int64_t point = 0; point < shape[0] * positions; ++point) {
      taps.assign(1, {0, 1});
      for (size_t axis = 0; axis < image.size(); ++axis)  // The grid lists x first.
        sampler.sampleAxis(static_cast<float>(grid[(point + 1) * image.size() - 1 - axis]),
                           image[axis], taps);
      const int64_t first = point / positions * shape[1];
      for (int64_t channel = first; channel < first + shape[1]; ++channel)
        output[channel * positions + point % positions] =
            blend(input.data() + channel * plane, taps);
    }
    c.set(output);
  }
};

struct RoiAlign {
  static void infer(InferContext& c) {
    const Dim count = c.unify(c.dims(1, 2)[0], c.dims(2, 1)[0], "its boxes and batch indices");
    c.expect(1, {count, 4});
    c.setDims({count, c.dims(0, 4)[1], c.attributes().integer("output_height", 1),
               c.attributes().integer("output_width", 1)});
  }

  /// Where one box is sampled along one axis: two taps a sample, `samples` samples a bin.
  struct Axis {
    int64_t samples = 0;
    std::vector<Tap> taps;

    Axis(const Attributes& attributes, double from, double to, int64_t bins, int64_t extent) {
      const auto scale = static_cast<float>(attributes.real("spatial_scale", 1));
      const bool isHalfPixel =
          attributes.text("coordinate_transformation_mode", "half_pixel") == "half_pixel";
      const float offset = isHalfPixel ? 0.5F : 0;
      const float start = static_cast<float>(from) * scale - offset;
      const float length = static_cast<float>(to) * scale - offset - start;
      const float bin = (isHalfPixel ? length : std::max(length, 1.0F)) / static_cast<float>(bins);
      const auto ratio = static_cast<float>(attributes.integer("sampling_ratio"));
      const float count = ratio > 0 ? ratio : std::max(0.0F, std::ceil(bin));
      if (count > 1e4F) fail("a box would take ", count, " samples a bin");
      samples = static_cast<int64_t>(count);
      for (int64_t i = 0; i < bins * samples; ++i) {
        const int64_t index = i / samples;
        const float position = start + static_cast<float>(index) * bin +
                               (static_cast<float>(i % samples) + 0.5F) * bin / count;
        const bool isInside = position >= -1 && position <= static_cast<float>(extent);
        const float clamped =
            isInside ? std::clamp(position, 0.0F, static_cast<float>(extent - 1)) : 0;
        const auto low = static_cast<int64_t>(clamped);
        const double share = clamped - static_cast<float>(low);
        taps.push_back({low, isInside ? 1 - share : 0});
        taps.push_back({std::min(low + 1, extent - 1), share});
      }
    }
    std::span<const Tap> ofBin(int64_t bin) const {
      return std::span(taps).subspan(2 * bin * samples, 2 * samples);
    }
  };

  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    if (elementCount(shape) == 0) return c.set(Tensor(c.dtype(), shape));
    if (c.operand(0).size() == 0) fail("it cannot sample an empty image");
    const Shape& image = c.operand(0).shape();
    const bool takesMax = c.attributes().text("mode", "avg") == "max";
    // With the channels last, a tap reads a run of memory.
    const Tensor input = transpose(c.operand(0), {0, 2, 3, 1}).castTo(DType::F64);
    const std::vector<double> boxes = c.operand(1).toDoubles();
    const std::vector<int64_t> members = c.operand(2).toInts();
    const int64_t bins = shape[2] * shape[3];
    Tensor result(c.dtype(), shape);
    for (size_t index = 0; index < members.size(); ++index) {
      const double* box = &boxes[4 * index];
      const Axis columns(c.attributes(), box[0], box[2], shape[3], image[3]);
      const Axis rows(c.attributes(), box[1], box[3], shape[2], image[2]);
      if (rows.samples * columns.samples == 0) continue;
      const double share = takesMax ? 1 : 1.0 / static_cast<double>(rows.samples * columns.samples);
      const int64_t top = normalizeIndex(members[index], image[0]) * image[2];
      Tensor pooled(DType::F64, {bins, image[1]});
      for (int64_t bin = 0; bin < bins; ++bin) {
        const auto totals = pooled.mutableAs<double>().subspan(bin * image[1], image[1]);
        if (takesMax) std::ranges::fill(totals, -HUGE_VAL);
        for (const Tap& y : rows.ofBin(bin / shape[3]))
          for (const Tap& x : columns.ofBin(bin % shape[3]))
            pool(totals, &input.as<double>()[((top + y.index) * image[3] + x.index) * image[1]],
                 share * y.weight * x.weight, takesMax);
      }
      const Tensor part = transpose(pooled.castTo(c.dtype()), {1, 0});
      std::copy_n(part.bytes(), part.byteSize(), result.mutableBytes() + index * part.byteSize());
    }
    c.set(result);
  }

  /// ONNX takes the maximum over the weighted corners, not over the samples.
  static void pool(std::span<double> totals, const double* pixel, double weight, bool takesMax) {
    std::transform(totals.begin(), totals.end(), pixel, totals.begin(),
                   [=](double total, double value) {
                     return takesMax ? std::max(total, weight * value) : total + weight * value;
                   });
  }
};

struct DeformConv {
  enum Operand : uint8_t { Input, Weights, Offsets, Bias, Mask };

  static void infer(InferContext& c) { inferConv(c, Weights); }

  /// Samples the patches, then convolves them with a 1x1 kernel.
  static void evaluate(EvalContext& c) {
    const Shape& x = c.operand(Input).shape();
    const Shape& w = c.operand(Weights).shape();
    const Window window = resolveWindow(c.attributes(), spatial(x), spatial(w));
    const int64_t groups = c.attributes().integer("offset_group", 1);
    if (groups < 1 || x[1] % groups != 0) fail("its offset_group is ", groups);
    const int64_t rank = std::ssize(window.input);
    const int64_t places = elementCount(window.kernel);
    const int64_t positions = elementCount(window.output);
    const int64_t points = elementCount({x[0], groups, places, positions});
    const auto input = c.operand(Input).toDoubles();
    const auto offsets = c.operand(Offsets).reshaped({points * rank}).toDoubles();
    const auto mask =
        c.has(Mask) ? c.operand(Mask).reshaped({points}).toDoubles() : std::vector(points, 1.0);

    Tensor patches(DType::F64, {x[0], x[1] * places, positions});
    Shape place(rank);
    Shape position(rank);
    std::vector<Tap> taps;
    std::vector<Tap> along;
    for (int64_t point = 0; point < points; ++point) {
      const int64_t slice = point / positions;
      taps.assign(1, {0, mask[point]});
      for (int64_t i = 0; i < rank; ++i) {
        const int64_t regular =
            position[i] * window.strides[i] + place[i] * window.dilations[i] - window.padsBegin[i];
        along.clear();
        appendTaps(along,
                   static_cast<double>(regular) +
                       offsets[(slice * rank + i) * positions + point % positions],
                   {Filter::Linear});
        std::erase_if(
            along, [&](const Tap& tap) { return tap.index < 0 || tap.index >= window.input[i]; });
        extend(taps, along, window.input[i]);
      }
      const int64_t first = slice / places * (x[1] / groups);
      for (int64_t channel = first; channel < first + x[1] / groups; ++channel)
        patches.mutableAs<double>()[(channel * places + slice % places) * positions +
                                    point % positions] =
            blend(input.data() + channel * extentOf(x, 2), taps);
      if (!advance(position, window.output)) advance(place, window.kernel);
    }
    c.set(convolve(patches, c.operand(Weights).reshaped({w[0], w[1] * places, 1}), c.optional(Bias),
                   {{"group", c.attributes().integer("group", 1)}}, {x[0], w[0], positions}));
  }
};

OpList samplingOps() {
  return {define<GridSample>("GridSample", 2).with(Family::Pooling, Trait::HasNhwcForm),
          define<RoiAlign>("RoiAlign", 3).with(Family::Pooling, Trait::HasNhwcForm),
          define<DeformConv>("DeformConv", 3).with(Family::Convolution, convolutionMacs)};
}

const OpRegistration kSamplingOps{samplingOps};

}  // namespace
}  // namespace irscope
