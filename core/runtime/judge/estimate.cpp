#include "core/runtime/judge/estimate.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/compiler/ir/low_bit.h"

namespace irscope {
namespace {

struct FloatFormat {
  int significantBits = 0;
  double underflow = 0;
};

/// Kernels may flush what is below the least normal f32; narrower types keep their subnormals.
FloatFormat formatOf(DType dtype) {
  // clang-format off
  switch (dtype) {
    case DType::F64: return {53, 0x1p-1020};
    case DType::F32: return {24, 0x1p-124};
    case DType::BF16: return {8, 0x1p-124};
    case DType::F16: return {11, 0x1p-24};
    case DType::F8E4M3FN: case DType::F8E4M3FNUZ: return {4, 0x1p-10};
    case DType::F8E5M2: case DType::F8E5M2FNUZ: return {3, 0x1p-17};
    case DType::F4E2M1: return {2, 0.25};
    case DType::F8E8M0: return {1, 0x1p-127};
    default: return {};
  }
  // clang-format on
}

double distance(double x, double y) {
  const double apart = std::abs(x - y);
  if (!std::isnan(apart)) return apart;
  return std::isnan(x) == std::isnan(y) ? 0 : INFINITY;
}

template <typename T>
void findExcess(std::span<const T> observed, const double* value, const double* error,
                Excess& excess) {
  double furthest = -1;
  for (size_t i = 0; i < observed.size(); ++i) {
    const double allowed = error != nullptr ? error[i] : 0;
    const double apart = std::abs(observed[i] - value[i]);
    if (apart <= allowed && allowed < INFINITY) continue;
    if (!(allowed < INFINITY)) {
      excess.unbounded += std::isfinite(value[i]) ? 1 : 0;
      continue;
    }
    const double beyond = distance(observed[i], value[i]) - allowed;
    if (beyond <= 0) continue;
    ++excess.count;
    if (beyond <= furthest) continue;
    furthest = beyond;
    excess.observed = observed[i];
    excess.expected = value[i];
    excess.allowed = allowed;
  }
}

}  // namespace

double unitRoundoff(DType dtype) {
  const int bits = formatOf(dtype).significantBits;
  return bits == 0 ? 0 : std::ldexp(1, -bits);
}

double underflowOf(DType dtype) { return formatOf(dtype).underflow; }

bool isNarrow(DType dtype) {
  return dtype == DType::F16 || dtype == DType::BF16 || isLowBitFloat(dtype);
}

void Estimate::addError(const Tensor& more) {
  if (!more) return;
  error = error ? zipped(error, more, std::plus()) : more;
}

Tensor magnitudesOf(const Tensor& tensor) {
  if (tensor.dtype() == DType::F64) return mapped(tensor, [](double x) { return std::abs(x); });
  const Tensor singles = tensor.castTo(DType::F32);
  Tensor result = tensor.dtype() == DType::F32 ? Tensor(DType::F32, tensor.shape()) : singles;
  const float* from = singles.as<float>().data();
  float* to = result.mutableAs<float>().data();
#pragma omp simd
  for (int64_t i = 0; i < tensor.size(); ++i) to[i] = std::abs(from[i]);
  return result;
}

Tensor distances(const Tensor& left, const Tensor& right) {
  return zipped(left, right, [](double x, double y) { return distance(x, y); });
}

double usualMagnitude(const Tensor& tensor) {
  constexpr int64_t kSampleSize = 1 << 12;
  constexpr int64_t kPrime = 1'000'003;
  std::vector<double> sample;
  for (int64_t i = 0; i < std::min(tensor.size(), kSampleSize); ++i) {
    const double value = tensor.at(tensor.size() > kSampleSize ? i * kPrime % tensor.size() : i);
    if (std::isfinite(value)) sample.push_back(std::abs(value));
  }
  if (sample.empty()) return 0;
  const auto place = sample.begin() + std::ssize(sample) * 9 / 10;
  std::ranges::nth_element(sample, place);
  return *place;
}

double largestMagnitude(const Tensor& tensor) {
  double largest = 0;
  for (const double value : tensor.toDoubles()) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

Tensor disturbed(const Tensor& tensor, const Tensor& reach, uint64_t seed) {
  std::mt19937_64 random(seed);
  return zipped(tensor, reach, [&](double value, double most) {
    const double share = static_cast<double>(static_cast<int64_t>(random())) * 0x1p-63;
    return std::isfinite(most) ? value + share * most : value;
  });
}

Tensor boundFromSamples(const Tensor& plain, std::span<const Tensor> samples) {
  Tensor furthest(DType::F64, plain.shape());
  for (const Tensor& sample : samples) {
    if (sample.shape() != plain.shape()) return mapped(plain, [](double) { return INFINITY; });
    furthest = zipped(furthest, distances(plain, sample),
                      [](double x, double y) { return std::max(x, y); });
  }
  // An element may have come out unmoved by chance, so it gets the usual movement as well.
  constexpr double kMargin = 4;
  const double usual = usualMagnitude(furthest);
  return mapped(furthest, [&](double own) { return kMargin * (own + usual); });
}

Excess excessOf(const Tensor& observed, const Estimate& estimate) {
  Excess excess{.size = observed.size()};
  if (observed.shape() != estimate.value.shape()) {
    excess.shapesDiffer = true;
    return excess;
  }
  if (observed == estimate.value) return excess;
  const Tensor value = estimate.value.castTo(DType::F64);
  const double* error = estimate.error ? estimate.error.as<double>().data() : nullptr;
  if (observed.dtype() == DType::F32) {
    findExcess(observed.as<float>(), value.as<double>().data(), error, excess);
  } else {
    findExcess(observed.castTo(DType::F64).as<double>(), value.as<double>().data(), error, excess);
  }
  // A double cannot tell large integers apart.
  if (!excess && !estimate.error && isInteger(observed.dtype()) &&
      observed.dtype() == estimate.value.dtype()) {
    excess.count = 1;
  }
  return excess;
}

}  // namespace irscope
