#include "core/runtime/comparison/saved_tensors.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/runtime/comparison/difference.h"
#include "core/runtime/formats/number_lists.h"
#include "core/runtime/judge/quantisers.h"
#include "core/support/error.h"

namespace irscope {
namespace {

Shape withoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// The types that a raw file of that size may hold for our tensor, likeliest first.
std::vector<DType> rawTypes(size_t bytes, const Tensor& ours, DType stated) {
  std::vector<DType> types{ours.dtype(), DType::F32};
  if (isFloat(ours.dtype())) {
    types.insert(types.end(), {DType::F16, DType::BF16, DType::F64, DType::U8, DType::I8,
                               DType::U16, DType::I16});
  } else {
    types.insert(types.end(), {DType::I32, DType::I64});
  }
  if (stated != DType::Unknown) types = {stated};
  std::erase_if(types, [&](DType type) {
    return static_cast<size_t>(ours.size() * bitWidth(type) / 8) != bytes;
  });
  return types;
}

/// Spread over the whole tensor, and in step with none of its axes.
std::vector<double> sampleOf(const Tensor& tensor) {
  constexpr int64_t kSampleSize = 1 << 15;
  constexpr int64_t kPrime = 1'000'003;
  std::vector<double> values(std::min(tensor.size(), kSampleSize));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = tensor.at(tensor.size() > kSampleSize ? i * kPrime % tensor.size() : i);
  }
  return values;
}

/// From 0 to 1. No element counts for more than any other wrong one, so that the right reading of a
/// tensor with a badly wrong channel still comes out best.
double misfitOf(const Tensor& reading, const Tensor& ours) {
  if (!isNumeric(reading.dtype()) || !isNumeric(ours.dtype())) return 1;
  const std::vector<double> theirs = sampleOf(reading);
  const std::vector<double> values = sampleOf(ours);
  double far = 0;
  for (const double value : values)
    far += std::isfinite(value) ? std::abs(value) / values.size() / 2 : 0;
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double error = theirs[i] == values[i] ? 0 : std::abs(theirs[i] - values[i]) / far;
    sum += error < 1 ? error : 1;
  }
  return sum / std::max<size_t>(values.size(), 1);
}

/// Least squares on a sample, without the elements that may have been clipped, and then again and
/// again without those that are far off: a few wrong channels should not spoil the rest.
std::optional<Quantisation> fitQuantisation(const Tensor& integers, const Tensor& ours) {
  const std::vector<double> q = sampleOf(integers);
  const std::vector<double> x = sampleOf(ours);
  if (q.empty()) return std::nullopt;
  const auto [lowest, highest] = std::ranges::minmax(q);
  const bool hasInterior = highest - lowest >= 8;
  double scale = 0;
  double offset = 0;
  double reach = INFINITY;
  for (int round = 0; round < 16; ++round) {
    double n = 0, sumQ = 0, sumX = 0, sumQQ = 0, sumQX = 0, sumXX = 0;
    for (size_t i = 0; i < q.size(); ++i) {
      if (hasInterior && (q[i] == lowest || q[i] == highest)) continue;
      if (!(std::abs(x[i] - scale * q[i] - offset) < reach)) continue;
      n += 1;
      sumQ += q[i];
      sumX += x[i];
      sumQQ += q[i] * q[i];
      sumQX += q[i] * x[i];
      sumXX += x[i] * x[i];
    }
    const double spread = n * sumQQ - sumQ * sumQ;
    if (!(spread > 0)) break;
    scale = (n * sumQX - sumQ * sumX) / spread;
    offset = (sumX - scale * sumQ) / n;
    const double residual = (sumXX - scale * sumQX - offset * sumX) / n;
    reach = std::max(1.5 * std::sqrt(std::max(residual, 0.0)), std::abs(scale));
  }
  if (!(scale > 0)) return std::nullopt;
  return Quantisation{scale, std::round(-offset / scale) + 0.0};
}

void addWords(std::string& how, const std::string& words) {
  how += how.empty() ? words : ", " + words;
}

/// `stored` has as many elements as `ours`. Empty if it is integers that no scale turns into ours.
std::optional<SavedReading> readOneWay(const Tensor& stored, bool channelsLast, const Tensor& ours,
                                       const std::optional<Quantisation>& known, std::string how) {
  const Shape shape = channelsLast ? channelsLastShape(ours.shape()) : ours.shape();
  SavedReading reading{decode(stored.reshaped(shape), {channelsLast}), stored.dtype(),
                       std::move(how)};
  if (channelsLast) addWords(reading.how, "NHWC");
  if (isFloat(ours.dtype()) && isInteger(stored.dtype())) {
    const auto quantisation = known ? known : fitQuantisation(reading.tensor, ours);
    if (!quantisation) return std::nullopt;
    reading.tensor = decode(reading.tensor, {.quantisation = quantisation});
    reading.step = quantisation->scale;
    const auto [lowest, highest] = rangeOf(stored.dtype());
    reading.range = {(lowest - quantisation->zero) * reading.step,
                     (highest - quantisation->zero) * reading.step};
    if (!known) reading.fitted = quantisation;
    addWords(reading.how, cat("scale ", quantisation->scale, " and zero point ", quantisation->zero,
                              known ? "" : " fitted"));
  } else if (isFloat(stored.dtype()) && isNumeric(ours.dtype()) && !isFloat(ours.dtype())) {
    // Some devices save everything as floats. Only whole numbers can be indices.
    const Tensor whole = reading.tensor.castTo(ours.dtype());
    if (whole.castTo(stored.dtype()) == reading.tensor) reading.tensor = whole;
  }
  return reading;
}

/// Devices that compute in f16 often hand their results out as f32.
bool holdsHalves(const Tensor& tensor) {
  return tensor.dtype() == DType::F32 && tensor.castTo(DType::F16).castTo(DType::F32) == tensor;
}

std::vector<bool> layoutsThatFit(const Tensor& stored, const Shape& shape,
                                 std::optional<bool> stated) {
  const bool hasTwoLayouts = shape.size() >= (stated ? 3 : 4);
  std::vector<bool> layouts;
  for (const bool channelsLast : {false, true}) {
    if (hasTwoLayouts ? channelsLast != stated.value_or(channelsLast) : channelsLast) continue;
    const Shape wanted = channelsLast ? channelsLastShape(shape) : shape;
    const bool isFlat = stored.rank() == 1 && stored.size() == elementCount(shape);
    if (isFlat || withoutOnes(stored.shape()) == withoutOnes(wanted)) {
      layouts.push_back(channelsLast);
    }
  }
  return layouts;
}

std::string describeMisfit(const SavedTensor& saved, const Tensor& stored, const Tensor& ours,
                           const SavedFormat& format) {
  const Shape shape = format.channelsLast == true ? channelsLastShape(ours.shape()) : ours.shape();
  if (!saved.isRaw) {
    return cat("the saved tensor is ", typeText(stored), ", where ", nameOf(ours.dtype()),
               toString(shape), " was expected");
  }
  const DType dtype = format.rawType == DType::Unknown ? ours.dtype() : format.rawType;
  return cat("the raw file has ", stored.size(), " bytes, where ",
             ours.size() * bitWidth(dtype) / 8, " were expected for ", nameOf(dtype),
             toString(shape));
}

}  // namespace

void addQuantisation(SavedFormat& format, const std::string& text) {
  const size_t split = text.rfind('=');
  const std::vector<double> numbers = parseNumbers(std::string_view(text).substr(split + 1));
  if (numbers.empty() || numbers.size() > 2 || numbers[0] <= 0) {
    fail("a saved tensor's scale is [NAME=]SCALE[,ZERO] with a scale above 0, not '", text, '\'');
  }
  format.quantisations[split == std::string::npos ? "" : text.substr(0, split)] = {
      numbers[0], numbers.size() == 2 ? numbers[1] : 0};
}

SavedReading readLike(const SavedTensor& saved, const Tensor& ours, const SavedFormat& format,
                      const std::optional<Quantisation>& known) {
  const Tensor stored = saved.load();
  std::vector<Tensor> guesses;
  if (!saved.isRaw) guesses.push_back(stored);
  for (const DType type :
       saved.isRaw ? rawTypes(stored.size(), ours, format.rawType) : std::vector<DType>{}) {
    const bool isNew = std::ranges::count(guesses, type, &Tensor::dtype) == 0;
    if (isNew) guesses.push_back(reinterpreted(stored, type, {ours.size()}));
  }

  std::optional<SavedReading> best;
  double leastError = 0;
  bool fits = false;
  for (const Tensor& guess : guesses) {
    const std::vector<bool> layouts = layoutsThatFit(guess, ours.shape(), format.channelsLast);
    for (const bool channelsLast : layouts) {
      fits = true;
      auto reading = readOneWay(guess, channelsLast, ours, known,
                                saved.isRaw ? cat("raw ", nameOf(guess.dtype())) : "");
      if (!reading) continue;
      const bool hasRivals = guesses.size() * layouts.size() > 1;
      const double error = hasRivals ? misfitOf(reading->tensor, ours) : 0;
      const Shape& shape = ours.shape();
      const bool showsLayout =
          shape.size() >= 4 && shape[1] > 1 && ours.size() > shape[0] * shape[1];
      if (showsLayout && error < 0.5) reading->channelsLast = channelsLast;
      // A less likely reading has to be clearly better.
      if (best && !(error < 0.8 * leastError)) continue;
      best = std::move(reading);
      leastError = error;
    }
  }
  if (!best) {
    return {.tensor = stored,
            .savedType = stored.dtype(),
            .fault = fits ? cat("the saved tensor holds integers where ", typeText(ours),
                                " was expected, and no scale fits them; state its scale")
                          : describeMisfit(saved, stored, ours, format)};
  }
  constexpr int64_t kTooManyForChance = 16;
  if (best->step == 0 && ours.dtype() == DType::F32 && ours.size() >= kTooManyForChance &&
      holdsHalves(best->tensor) && !holdsHalves(ours)) {
    const std::span<const float> values = best->tensor.as<float>();
    if (std::ranges::any_of(values, [](float value) { return value != std::trunc(value); })) {
      best->savedType = DType::F16;
      addWords(best->how, "f16 values");
    }
  }
  return *best;
}

}  // namespace irscope
