#include "core/runtime/inputs/image_input.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/compiler/ops/indexing.h"
#include "core/support/error.h"

namespace irscope {
namespace {

using Colour = std::array<float, 3>;
constexpr float kLetterboxGrey = 114;

/// The source pixels that make up one of the result, along one axis. None, outside the picture.
struct Taps {
  int64_t first = 0;
  std::vector<float> weights;
};

/// Bilinear, and widened when shrinking so that every pixel counts. The picture is `scaled` pixels
/// long in the result, and centred.
std::vector<Taps> tapsFor(int64_t source, int64_t target, int64_t scaled) {
  const double step = static_cast<double>(source) / scaled;
  const double radius = std::max(step, 1.0);
  const int64_t margin = (target - scaled) / 2;
  std::vector<Taps> all(target);
  for (int64_t at = std::max<int64_t>(margin, 0); at < std::min(target, margin + scaled); ++at) {
    const double centre = (at - margin + 0.5) * step;
    Taps& taps = all[at];
    taps.first = std::max<int64_t>(std::llround(centre - radius), 0);
    float sum = 0;
    for (int64_t i = taps.first; i < std::min<int64_t>(std::llround(centre + radius), source);
         ++i) {
      sum += taps.weights.emplace_back(std::max(1 - std::abs(i + 0.5 - centre) / radius, 0.0));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

Colour sample(const Image& image, const Taps& rows, const Taps& columns) {
  if (rows.weights.empty() || columns.weights.empty()) {
    return {kLetterboxGrey, kLetterboxGrey, kLetterboxGrey};
  }
  Colour colour{};
  for (int64_t y = 0; y < std::ssize(rows.weights); ++y) {
    for (int64_t x = 0; x < std::ssize(columns.weights); ++x) {
      const uint32_t pixel = image.pixels[(rows.first + y) * image.width + columns.first + x];
      for (int c = 0; c < 3; ++c) {
        colour[c] += rows.weights[y] * columns.weights[x] * (pixel >> (16 - 8 * c) & 255);
      }
    }
  }
  return colour;
}

struct Geometry {
  int64_t channels = 0;
  int64_t height = 0;
  int64_t width = 0;
  bool channelsLast = false;
};

Geometry geometryOf(const Type& type, const Image& image) {
  const size_t rank = type.dims ? type.dims->size() : 0;
  const auto fromEnd = [&](size_t back, int64_t fallback) {
    const Dim& dim = (*type.dims)[rank - back];
    return dim.isStatic() ? dim.value() : fallback;
  };
  const auto isColours = [](int64_t extent) { return extent == 1 || extent == 3; };
  if (rank >= 3 && isNumeric(type.dtype)) {
    if (isColours(fromEnd(3, 0)) || (fromEnd(3, 0) == 0 && !isColours(fromEnd(1, 0)))) {
      return {fromEnd(3, 3), fromEnd(2, image.height), fromEnd(1, image.width)};
    }
    if (isColours(fromEnd(1, 0))) {
      return {fromEnd(1, 0), fromEnd(3, image.height), fromEnd(2, image.width), true};
    }
  }
  fail("the input is ", type.toString(),
       ", and an image needs a height, a width and 1 or 3 channels before or after them");
}

double forChannel(const std::vector<double>& values, int64_t channel) {
  return values[values.size() == 1 ? 0 : channel];
}

void check(const ImageOptions& options, int64_t channels) {
  for (const auto& [name, values] :
       {std::pair{"mean", &options.mean}, {"deviation", &options.deviation}}) {
    if (values->size() != 1 && std::ssize(*values) != channels) {
      fail("the image's ", name, " has ", counted(std::ssize(*values), "number"),
           ", and the input has ", counted(channels, "channel"));
    }
  }
  if (std::ranges::count(options.deviation, 0) > 0) fail("the image's deviation cannot be 0");
}

}  // namespace

ImageFit parseImageFit(std::string_view name) {
  if (name == "stretch") return ImageFit::Stretch;
  if (name == "crop") return ImageFit::Crop;
  if (name == "letterbox") return ImageFit::Letterbox;
  fail("an image is resized by stretch, crop or letterbox, not '", name, '\'');
}

Tensor imageAsInput(const Image& image, const Type& type, const ImageOptions& options) {
  const auto [channels, height, width, channelsLast] = geometryOf(type, image);
  check(options, channels);
  Tensor tensor(DType::F32, {channels, height, width});
  double down = static_cast<double>(height) / image.height;
  double across = static_cast<double>(width) / image.width;
  if (options.fit == ImageFit::Crop) down = across = std::max(down, across);
  if (options.fit == ImageFit::Letterbox) down = across = std::min(down, across);
  const auto scaled = [](int64_t side, double by) {
    return std::max(std::llround(side * by), 1LL);
  };
  const std::vector<Taps> rows = tapsFor(image.height, height, scaled(image.height, down));
  const std::vector<Taps> columns = tapsFor(image.width, width, scaled(image.width, across));

  const std::span<float> values = tensor.mutableAs<float>();
  for (int64_t at = 0; at < height * width; ++at) {
    Colour colour = sample(image, rows[at / width], columns[at % width]);
    if (channels == 1) colour[0] = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
    if (channels == 3 && options.isBgr) std::swap(colour[0], colour[2]);
    for (int64_t c = 0; c < channels; ++c) {
      values[c * height * width + at] = static_cast<float>(
          isFloat(type.dtype) ? (colour[c] * options.scale - forChannel(options.mean, c)) /
                                    forChannel(options.deviation, c)
                              : std::round(colour[c]) - (type.dtype == DType::I8 ? 128 : 0));
    }
  }
  if (channelsLast) tensor = transpose(tensor, {1, 2, 0});

  // Every entry of a batch gets the picture.
  Shape shape = tensor.shape();
  for (auto dim = type.dims->rbegin() + 3; dim != type.dims->rend(); ++dim) {
    shape.insert(shape.begin(), dim->isStatic() ? dim->value() : 1);
  }
  return broadcastTo(tensor.castTo(type.dtype), shape);
}

}  // namespace irscope
