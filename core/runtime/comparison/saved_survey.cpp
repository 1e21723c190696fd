#include "core/runtime/comparison/saved_survey.h"

#include <algorithm>
#include <cmath>

#include "core/runtime/judge/estimate.h"

namespace irscope {
namespace {

double coarsenessOf(DType dtype) {
  return isInteger(dtype) ? 2.0 / bitWidth(dtype) : unitRoundoff(dtype);
}

bool areAlike(const Quantisation& a, const Quantisation& b) {
  return std::abs(a.scale / b.scale - 1) < 0.015 && std::abs(a.zero - b.zero) <= 1;
}

}  // namespace

void SavedSurveyor::add(const SavedReading& reading, bool isOutput) {
  if (!reading.fault.empty()) return;
  // An output in the model's own layout says nothing of the device's.
  if (reading.channelsLast && (*reading.channelsLast || !isOutput)) {
    votesForChannelsLast_ += *reading.channelsLast ? 1 : -1;
  }
  const bool holdsReals = reading.step > 0 || isFloat(reading.savedType);
  if (holdsReals && coarsenessOf(reading.savedType) > coarsenessOf(device_)) {
    device_ = reading.savedType;
  }
  if (!reading.fitted) return;
  fits_.push_back(*reading.fitted);
  const auto [low, high] = reading.range;
  const auto [least, most] = std::ranges::minmax(reading.tensor.toDoubles());
  allFillTheirRange_ &= (low < 0 && least < 0.9 * low) || most > 0.9 * high;
}

/// Scales that were calibrated one by one agree only here and there, and each fills its range.
std::optional<Quantisation> SavedSurveyor::sharedScale() const {
  constexpr size_t kFewest = 3;
  if (fits_.size() < kFewest || allFillTheirRange_) return std::nullopt;
  std::vector<Quantisation> sorted = fits_;
  std::ranges::sort(sorted, {}, &Quantisation::scale);
  const Quantisation& middle = sorted[sorted.size() / 2];
  const auto others =
      std::ranges::count_if(fits_, [&](const auto& fit) { return !areAlike(fit, middle); });
  if (others <= 1) return middle;

  // After an error of gain, all that follows from it seems to have other scales too.
  const auto isLikeFirst = [&](const Quantisation& fit) { return areAlike(fit, fits_[0]); };
  const auto change = std::ranges::find_if_not(fits_, isLikeFirst);
  const bool changesOnce =
      change - fits_.begin() >= 2 &&
      std::all_of(change, fits_.end(), [&](const auto& fit) { return areAlike(fit, *change); });
  return changesOnce ? std::optional(fits_[0]) : std::nullopt;
}

SavedSurvey SavedSurveyor::conclude() const {
  return {votesForChannelsLast_ > 0, sharedScale(), device_};
}

}  // namespace irscope
