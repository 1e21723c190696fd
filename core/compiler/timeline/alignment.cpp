#include "core/compiler/timeline/alignment.h"

#include <algorithm>
#include <map>

#include "core/support/text.h"

namespace irscope {
namespace {

using Keys = std::vector<uint32_t>;
using Pairs = std::vector<std::pair<size_t, size_t>>;

/// The longest common subsequence, by Myers's method. Of two that are equally long it takes the one
/// that pairs earlier stages, so the first divergence is between the right two.
class Aligner {
 public:
  Aligner(const Keys& a, const Keys& b, const Progress& progress)
      : a_(a), b_(b), progress_(progress) {}

  Pairs align() {
    while (from_.first < a_.size() && from_.second < b_.size()) advance();
    return std::move(pairs_);
  }

 private:
  /// The table grows with the square of this. Beyond it, the search starts anew from its best end.
  static constexpr int64_t kMostEdits = 2000;

  void advance() {
    const auto n = static_cast<int64_t>(a_.size() - from_.first);
    const auto m = static_cast<int64_t>(b_.size() - from_.second);
    furthest_.clear();
    for (int64_t edits = 0;; ++edits) {
      progress_.throwIfCancelled();
      std::vector<int64_t> row(edits + 1, -1);
      int64_t best = -1;
      for (int64_t i = 0; i <= edits; ++i) {
        int64_t x = startOf(edits, i).first;
        int64_t y = x - (2 * i - edits);
        if (x < 0 || x > n || y > m) continue;
        for (; x < n && y < m && a_[from_.first + x] == b_[from_.second + y]; ++y) ++x;
        row[i] = x;
        if (best < 0 || x - i > row[best] - best) best = i;
      }
      furthest_.push_back(std::move(row));
      const int64_t x = furthest_.back()[best];
      const int64_t y = x - (2 * best - edits);
      if ((x == n && y == m) || edits == kMostEdits) {
        collect(edits, best);
        from_ = {from_.first + x, from_.second + y};
        return;
      }
    }
  }

  /// Where the path with `edits`, of which `i` skip a stage of the first, starts its last run of
  /// pairs; and that count of the path that it goes on from.
  std::pair<int64_t, int64_t> startOf(int64_t edits, int64_t i) const {
    if (edits == 0) return {0, 0};
    const std::vector<int64_t>& before = furthest_[edits - 1];
    const auto n = static_cast<int64_t>(a_.size() - from_.first);
    const int64_t skippingA =
        i > 0 && before[i - 1] >= 0 && before[i - 1] < n ? before[i - 1] + 1 : -1;
    const int64_t skippingB = i < edits ? before[i] : -1;
    return skippingA > skippingB ? std::pair(skippingA, i - 1) : std::pair(skippingB, i);
  }

  void collect(int64_t edits, int64_t i) {
    const auto known = std::ssize(pairs_);
    for (; edits >= 0; --edits) {
      const auto [start, previous] = startOf(edits, i);
      for (int64_t x = furthest_[edits][i]; x-- > start;)
        pairs_.emplace_back(from_.first + x, from_.second + x - (2 * i - edits));
      i = previous;
    }
    std::reverse(pairs_.begin() + known, pairs_.end());
  }

  const Keys& a_;
  const Keys& b_;
  const Progress& progress_;
  std::pair<size_t, size_t> from_;
  std::vector<std::vector<int64_t>> furthest_;
  Pairs pairs_;
};

/// "main$async_dispatch_3" for "main$async_dispatch_3_conv_8x16x16_f32": the rest tells the sizes.
std::string_view stemOfFunction(std::string_view name) {
  constexpr std::string_view kDispatch = "_dispatch_";
  const size_t at = name.find(kDispatch);
  return at == std::string_view::npos ? name
                                      : name.substr(0, name.find('_', at + kDispatch.size()));
}

Keys keysOf(const Timeline& timeline, std::map<std::string, uint32_t>& numbers,
            bool withFunctions) {
  Keys keys;
  for (size_t stage = 0; stage <= timeline.lastGraphStage(); ++stage) {
    const StageHeader& header = timeline.headers()[stage];
    const std::string key =
        cat(header.name, '\n',
            header.dump && withFunctions ? stemOfFunction(header.dump->function) : "");
    keys.push_back(numbers.try_emplace(key, numbers.size()).first->second);
  }
  return keys;
}

std::string_view firstFunctionOf(const Timeline& timeline) {
  for (const StageHeader& header : timeline.headers())
    if (header.dump && !header.dump->function.empty()) return header.dump->function;
  return {};
}

}  // namespace

const Alignment::Row* Alignment::firstDivergence() const {
  const auto found = std::ranges::find_if(rows, &Row::differs);
  return found == rows.end() ? nullptr : &*found;
}

Alignment alignStages(const Timeline& a, const Timeline& b, bool comparesAll,
                      const Progress& progress) {
  std::map<std::string, uint32_t> numbers;
  const bool withFunctions = firstFunctionOf(a) == firstFunctionOf(b);
  const Keys ofA = keysOf(a, numbers, withFunctions);
  const Keys ofB = keysOf(b, numbers, withFunctions);
  // Two single dumps are called after their files.
  Pairs pairs =
      ofA.size() == 1 && ofB.size() == 1 ? Pairs{{0, 0}} : Aligner(ofA, ofB, progress).align();
  pairs.emplace_back(ofA.size(), ofB.size());

  Alignment alignment;
  std::pair<size_t, size_t> next;
  bool hasParted = false;
  const auto pairNext = [&] {
    const bool differs = (comparesAll || !hasParted) && a.fingerprint(next.first, progress) !=
                                                            b.fingerprint(next.second, progress);
    hasParted |= differs;
    alignment.rows.push_back({next.first++, next.second++, differs});
  };
  for (const auto& [inA, inB] : pairs) {
    // What a pass ran on may be called after the input file.
    while (next.first < inA && next.second < inB &&
           a.headers()[next.first].name == b.headers()[next.second].name)
      pairNext();
    for (; next.first < inA; ++next.first) alignment.rows.push_back({.a = next.first});
    for (; next.second < inB; ++next.second) alignment.rows.push_back({.b = next.second});
    if (inA < ofA.size()) pairNext();
  }
  return alignment;
}

std::string describe(const Alignment& alignment, const Timeline& a, const Timeline& b) {
  const auto isPair = [](const Alignment::Row& row) { return row.a && row.b; };
  const Alignment::Row* first = alignment.firstDivergence();
  if (!first) {
    const int64_t pairs = std::ranges::count_if(alignment.rows, isPair);
    return pairs == 0
               ? "The two have no pass in common."
               : cat("The IR is the same in the ", counted(pairs, "stage"), " that both have.");
  }
  const size_t inA = first->a.value();
  const size_t inB = first->b.value();
  const StageHeader& header = a.headers()[inA];
  const std::string place =
      cat(" first differ at ", header.name, ": stage ", inA,
          inA == inB ? " of both." : cat(" of the first, and ", inB, " of the second."));
  std::string text = "They" + place;
  const Alignment::Row* alone = first;
  while (alone > alignment.rows.data() && !isPair(alone[-1])) --alone;
  if (alone < first)
    return cat(alone == alignment.rows.data() ? "They run other passes from the start"
                                              : "They part where only one side runs a pass",
               ": ",
               listed(std::span(alone, first), 3,
                      [&](const Alignment::Row& row) {
                        return row.a ? a.headers()[*row.a].name : b.headers()[row.b.value()].name;
                      }),
               ". Of the passes that both run, they", place);
  if (first == alignment.rows.data())
    return text + " That is the first stage, so their inputs may differ.";
  return !header.isCreditedToEarlierPass()
             ? text
             : text + cat(" That dump is the work of ", header.pass(), '.');
}

}  // namespace irscope
