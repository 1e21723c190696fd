#include "core/compiler/ops/slicing.h"

#include <algorithm>
#include <numeric>

#include "core/support/error.h"

namespace irscope {

std::optional<SliceRange> resolveSlice(Dim extent, Dim start, Dim end, int64_t step) {
  if (step == 0) fail("its step is 0");
  const Dim lowest = step > 0 ? 0 : -1;
  const Dim highest = step > 0 ? extent : extent - 1;
  const auto clamped = [&](Dim bound, Dim low) -> std::optional<Dim> {
    // Exporters write "to the end" as the largest 32- or 64-bit integer, or as a billion.
    constexpr int64_t kBeyondAnySize = 1'000'000'000;
    if (bound.isStatic() && !extent.isStatic() && bound.value() >= kBeyondAnySize) return highest;
    if (bound.isStatic() && !extent.isStatic() && bound.value() <= -kBeyondAnySize) return low;
    if (bound == Dim(0) && step > 0) return 0;
    const Answer fromStart = lessOrEqual(0, bound);
    if (fromStart == Answer::Unknown && bound.hasUnknown()) return std::nullopt;
    // The least integer, which PyTorch writes for "from the start", cannot be negated.
    const Dim isNegative = fromStart == Answer::No ? 1 : minOf(maxOf(0 - bound, 0), 1);
    return minOf(maxOf(fromStart == Answer::Yes ? bound : bound + extent * isNegative, low),
                 highest);
  };
  const auto first = clamped(start, 0);
  const auto last = clamped(end, lowest);
  if (!first || !last) return std::nullopt;
  const Dim distance = step > 0 ? *last - *first : *first - *last;
  return SliceRange{*first, maxOf(ceilDiv(distance, std::abs(std::max(step, -INT64_MAX))), 0)};
}

std::vector<int64_t> permutationOf(const Attributes& attributes, size_t rank) {
  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<int64_t> permutation = attributes.integers("perm", {axes.rbegin(), axes.rend()});
  if (!std::ranges::is_permutation(permutation, axes))
    fail("its perm ", toString(permutation), " does not permute ", rank, " axes");
  return permutation;
}

}  // namespace irscope
