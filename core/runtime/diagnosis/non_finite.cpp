#include "core/runtime/diagnosis/non_finite.h"

#include <algorithm>
#include <array>

#include "core/runtime/comparison/verdict.h"

namespace irscope {

std::string_view nameOf(NonFinite::Kind kind) {
  return std::array{"overflow", "inf", "nan"}.at(static_cast<size_t>(kind));
}

std::string_view nameOf(NonFinite::Side side) {
  return std::array{"model", "reference", "both"}.at(static_cast<size_t>(side));
}

std::optional<NonFinite> firstNonFinite(const Comparison& comparison) {
  using enum NonFinite::Kind;
  const std::vector<TensorComparison>& tensors = comparison.tensors;
  const std::optional<size_t> first = firstHarmfulClash(tensors);
  if (!first) {
    const auto nan = std::ranges::find_if(
        tensors, [](const auto& t) { return t.nans > 0 && t.referenceNans > 0; });
    if (nan == tensors.end()) return std::nullopt;
    return NonFinite{static_cast<size_t>(nan - tensors.begin()), Nan, NonFinite::Side::Both};
  }
  const TensorComparison* clash = &tensors[*first];
  // It began and ended between two compared tensors.
  if (clash->clashes == 0) return NonFinite{*first, Overflow, NonFinite::Side::A};
  const int64_t moreNans = clash->nans - clash->referenceNans;
  const int64_t moreInfinities = clash->infinities - clash->referenceInfinities;
  const bool isOurs =
      moreNans + moreInfinities > 0 || (moreNans + moreInfinities == 0 && moreNans >= 0);
  NonFinite found{.tensor = *first,
                  .side = isOurs ? NonFinite::Side::A : NonFinite::Side::Reference};
  if (isOurs ? moreInfinities > 0 : moreInfinities < 0) {
    found.kind =
        (isOurs ? clash->dtype : clash->referenceDtype) == DType::F16 ? Overflow : Infinity;
  }
  if (isOurs && clash->overflow) found.kind = Overflow;
  return found;
}

std::optional<size_t> firstBeyondHalf(const Comparison& comparison) {
  const auto found = std::ranges::find_if(comparison.tensors, [](const TensorComparison& tensor) {
    return tensor.dtype == DType::F32 && !tensor.holdsMask &&
           tensor.referenceMagnitude >= kBeyondHalf;
  });
  if (found == comparison.tensors.end()) return std::nullopt;
  return found - comparison.tensors.begin();
}

}  // namespace irscope
