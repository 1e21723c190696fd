#include "core/compiler/sizes/size_set.h"

#include <algorithm>
#include <numeric>

namespace irscope {
namespace {

constexpr int64_t kLongestList = 1 << 21;
constexpr size_t kMostRuns = 4;

struct RunOfSizes {
  int64_t first = 0;
  int64_t last = 0;
};

std::vector<RunOfSizes> runsAmong(int64_t from, int64_t end,
                                  const std::function<bool(int64_t)>& isMember) {
  std::vector<RunOfSizes> runs;
  for (int64_t size = from; size < end && runs.size() <= kMostRuns; ++size) {
    if (!isMember(size)) continue;
    if (runs.empty() || runs.back().last != size - 1) runs.push_back({size, size});
    runs.back().last = size;
  }
  return runs;
}

/// Nothing lies below `lowest`, nor above `highest`.
SizeCondition inRun(Dim symbol, Dim modulus, RunOfSizes run, int64_t lowest, int64_t highest) {
  using enum SizeCondition::Kind;
  if (run.first == run.last) return {Equal, symbol, run.first, modulus};
  std::vector<SizeCondition> bounds;
  if (run.first > lowest) bounds.push_back({AtLeast, symbol, run.first, modulus});
  if (run.last < highest) bounds.push_back({AtMost, symbol, run.last, modulus});
  return allOf(std::move(bounds));
}

}  // namespace

std::optional<SizeSet> SizeSet::of(const SizeCondition& condition) {
  const std::function<Rhythm(const SizeCondition&)> rhythmOfAll = [&](const SizeCondition& part) {
    Rhythm rhythm = commonRhythm(rhythmOf(part.left), rhythmOf(part.right));
    if (part.modulus.isStatic() && part.modulus.value() > 0)
      rhythm.period *= static_cast<double>(part.modulus.value());
    else
      rhythm = commonRhythm(rhythm, rhythmOf(part.modulus));
    for (const SizeCondition& inner : part.parts) {
      const Rhythm its = rhythmOfAll(inner);
      rhythm = {std::max(rhythm.start, its.start), commonRhythm(rhythm, its).period};
    }
    return rhythm;
  };
  const Rhythm rhythm = rhythmOfAll(condition);
  constexpr double kMargin = 8;
  const double length = (rhythm.start + kMargin) * rhythm.period;
  if (length > kLongestList) return std::nullopt;

  SizeSet set;
  set.period_ = static_cast<int64_t>(rhythm.period);
  set.members_.resize(static_cast<size_t>(length));
  int64_t size = 0;
  const SizeOfSymbol sizeOf = [&size](const std::string&) { return size; };
  for (; size < std::ssize(set.members_); ++size) set.members_[size] = condition.holdsAt(sizeOf);
  // A product of the symbol with itself has another rhythm, which shows in the next periods.
  for (const int64_t end = size + 2 * set.period_; size < end; ++size)
    if (set.contains(size) != condition.holdsAt(sizeOf)) return std::nullopt;
  set.shorten();
  return set;
}

bool SizeSet::contains(int64_t size) const {
  return members_[size < start() ? size : start() + (size - start()) % period_];
}

void SizeSet::shorten() {
  const int64_t first = start();
  for (int64_t period = 1; period < period_; ++period) {
    if (period_ % period != 0 ||
        !std::equal(members_.begin() + first + period, members_.end(), members_.begin() + first))
      continue;
    period_ = period;
  }
  members_.resize(first + period_);
  while (start() > 0 && members_[start() - 1] == members_.back()) members_.pop_back();
}

std::optional<SizeSet> SizeSet::intersection(const SizeSet& other) const {
  SizeSet both;
  both.period_ = std::lcm(period_, other.period_);
  const int64_t length = std::max(start(), other.start()) + both.period_;
  if (length > 2 * kLongestList) return std::nullopt;
  both.members_.resize(length);
  for (int64_t size = 0; size < length; ++size)
    both.members_[size] = contains(size) && other.contains(size);
  both.shorten();
  return both;
}

bool SizeSet::isWithin(const SizeSet& other) const {
  const auto both = intersection(other);
  return both && both->period_ == period_ && both->members_ == members_;
}

std::optional<SizeRange> SizeSet::range() const {
  const auto first = std::ranges::find(members_, true);
  if (first == members_.end()) return std::nullopt;
  // Shortened, a set that ends has one absent size after its last.
  const bool ends = period_ == 1 && !members_.back();
  return SizeRange{first - members_.begin(), ends ? std::optional(start() - 1) : std::nullopt};
}

std::optional<SizeCondition> SizeSet::inPlainTerms(Dim symbol, int64_t from) const {
  const auto isMember = [&](int64_t size) { return contains(size); };
  const int64_t regular = std::max(start(), from);
  const auto head = runsAmong(from, regular, isMember);
  const auto remainders =
      runsAmong(0, period_, [&](int64_t rest) { return contains(start() * period_ + rest); });
  if (head.size() > kMostRuns || remainders.size() > kMostRuns) return std::nullopt;

  std::vector<SizeCondition> ways;
  ways.reserve(head.size() + 1);
  for (const RunOfSizes run : head) ways.push_back(inRun(symbol, 0, run, from, INT64_MAX));
  if (remainders.empty()) return anyOf(std::move(ways));
  std::vector<SizeCondition> pattern;
  pattern.reserve(remainders.size());
  for (const RunOfSizes run : remainders)
    pattern.push_back(period_ == 1 ? allOf({}) : inRun(symbol, period_, run, 0, period_ - 1));
  int64_t first = regular;
  while (!contains(first)) ++first;
  // A bound is idle if every size below it that fits the pattern is among the first ones anyway.
  bool needsBound = false;
  for (int64_t size = from; size < regular; ++size)
    needsBound |= !contains(size) && contains(size + regular * period_);
  ways.push_back(
      allOf({needsBound ? atLeast(symbol, first) : allOf({}), anyOf(std::move(pattern))}));
  return anyOf(std::move(ways));
}

}  // namespace irscope
