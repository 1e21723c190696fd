#include "core/session/fix_search.h"

#include <algorithm>

#include "core/session/fix_trials.h"
#include "core/support/error.h"

namespace irscope {
namespace {

using FixIds = std::vector<std::string>;

/// One at a time, since binding the parameters is what lets the others match.
TimelinePtr withPlainFixes(TimelinePtr timeline, const Progress& progress) {
  while (const auto standing = standingOf(*timeline, progress)) {
    const std::vector<Fix> fixes =
        candidateFixes(*timeline, *standing, Search::Everything, progress);
    const auto next = std::ranges::find_if(fixes, [&](const Fix& fix) {
      // Pinning narrows what the model accepts, so only a target that needs it justifies it.
      const bool needsPins =
          standing->isRefused() || std::ranges::count(standing->placement.rejected,
                                                      Rule::DynamicShape, &Rejection::rule) > 0;
      const bool isWanted =
          fix.id == "pin-dims"
              ? needsPins
              : !fix.rewrites || (!standing->hasPlacement && !fixPassNamed(fix.id).needsTarget);
      return fix.isExact() && isWanted && applies(fix, *timeline, progress);
    });
    if (next == fixes.end()) break;
    timeline = timeline->withOptions(next->options, progress);
  }
  return timeline;
}

/// Adds the best rewrite while one helps. Where none helps alone, it tries them together.
class FixSearch {
 public:
  FixSearch(TimelinePtr start, Standing standing, const Progress& progress)
      : start_(std::move(start)), best_{{}, start_, std::move(standing)}, progress_(progress) {}

  TimelinePtr run() && {
    while (improve()) continue;
    for (const std::string& id : FixIds(best_.added)) {
      FixIds fewer = best_.added;
      std::erase(fewer, id);
      if (auto tried = attempt(fewer); tried && !best_.standing.isBetterThan(tried->standing))
        best_ = std::move(*tried);
    }
    return best_.timeline;
  }

 private:
  struct Attempt {
    FixIds added;
    TimelinePtr timeline;
    Standing standing;
  };

  std::optional<Attempt> attempt(FixIds added) const try {
    // In one order, so that a set is compiled once.
    std::ranges::sort(added, {}, [](const std::string& id) { return &fixPassNamed(id); });
    PipelineOptions options = start_->options();
    options.fixes.insert(options.fixes.end(), added.begin(), added.end());
    if (options.fixes.size() > 1 && !added.empty() && added.front() == kSimplifyFix)
      std::erase(options.fixes, kSimplifyFix);
    const TimelinePtr timeline = best_.timeline->withOptions(std::move(options), progress_);
    std::optional<Standing> standing = standingOf(*timeline, progress_);
    if (!standing) return std::nullopt;
    return Attempt{std::move(added), timeline, std::move(*standing)};
  } catch (const Timeout&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;  // The fixed model cannot be written for the toolchain.
  }

  bool takeBestOf(const std::vector<FixIds>& additions) {
    const FixIds before = best_.added;
    for (FixIds ids : additions) {
      ids.insert(ids.end(), before.begin(), before.end());
      if (auto tried = attempt(std::move(ids));
          tried && tried->standing.isBetterThan(best_.standing))
        best_ = std::move(*tried);
    }
    return best_.added != before;
  }

  FixIds promisingAfter(const Attempt& state) const {
    FixIds open;
    for (const Fix& fix :
         candidateFixes(*state.timeline, state.standing, Search::Promising, progress_))
      if (fix.isExact() && fix.rewrites && applies(fix, *state.timeline, progress_))
        open.push_back(fix.id);
    return open;
  }

  /// Each with a fix for what it brings in itself, such as the int64 ops of a written-out
  /// Attention.
  std::vector<FixIds> followedUp(const FixIds& open) const {
    std::vector<FixIds> pairs;
    for (const std::string& first : open) {
      FixIds ids = best_.added;
      ids.push_back(first);
      const std::optional<Attempt> tried = attempt(std::move(ids));
      for (const std::string& second : tried ? promisingAfter(*tried) : FixIds{})
        if (std::ranges::count(open, second) == 0) pairs.push_back({first, second});
    }
    return pairs;
  }

  bool improve() {
    FixIds open = promisingAfter(best_);
    std::vector<FixIds> singles;
    std::vector<FixIds> groups;
    for (const std::string& id : open) singles.push_back({id});
    std::erase(open, kSimplifyFix);
    if (open.size() > 1) groups.push_back(open);
    for (const std::string& id : open.size() > 2 ? open : FixIds{})
      std::erase(groups.emplace_back(open), id);
    return takeBestOf(singles) || takeBestOf(groups) || takeBestOf(followedUp(open));
  }

  TimelinePtr start_;
  Attempt best_;
  const Progress& progress_;
};

}  // namespace

TimelinePtr withBestExactFixes(TimelinePtr timeline, const Progress& progress) {
  timeline = withPlainFixes(std::move(timeline), progress);
  std::optional<Standing> standing = standingOf(*timeline, progress);
  if (!standing || !standing->hasPlacement) return timeline;
  return FixSearch(std::move(timeline), std::move(*standing), progress).run();
}

}  // namespace irscope
