#include "core/runtime/comparison/coverage.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/ops/family.h"
#include "core/compiler/ops/traits.h"
#include "core/runtime/inputs/trials.h"

namespace irscope {
namespace {

constexpr size_t kGapsNamed = 3;

void addSentence(std::vector<std::string>& sentences, std::string_view opening,
                 const std::vector<std::string>& names) {
  if (!names.empty()) sentences.push_back(cat(opening, listed(names, kGapsNamed), '.'));
}

}  // namespace

bool mayFindNothing(const Node& op) { return hasTrait(op, Trait::MayFindNothing); }

void TrialCoverage::expect(const Module& module, bool withBranches) {
  for (const Node* node : module.descendants(*module.entry())) {
    if (node->is("Clip")) unseenClips_.insert(describe(*node));
    if (!withBranches || !node->isOp() || !isControlFlow(node->kind)) continue;
    for (const Region& region : node->regions) idleRegions_.emplace(describe(*node), region.name);
  }
}

void TrialCoverage::see(const Module& module, const Node& op, const Tensor& result) {
  if (mayFindNothing(op)) {
    Sizes& sizes = searches_[describe(op)];
    (result.size() == 0 ? sizes.wasEmpty : sizes.wasFilled) = true;
  }
  if (!op.is("Clip") || result.size() == 0) return;
  unseenClips_.erase(describe(op));
  Bounds& bounds = clips_[describe(op)];
  if (bounds.reachedLower && bounds.reachedUpper) return;
  const auto [least, most] = std::ranges::minmax(result.toDoubles());
  const auto [lower, upper] = boundsOfClip(module, op);
  bounds.reachedLower |= !lower || least <= *lower + 1e-3 * std::abs(*lower);
  bounds.reachedUpper |= !upper || most >= *upper - 1e-3 * std::abs(*upper);
}

void TrialCoverage::seeRun(const Node& owner, const std::string& region) {
  idleRegions_.erase({describe(owner), region});
}

void TrialCoverage::overlook(const Module& module, const Node& owner) {
  for (const Node* node : module.descendants(owner)) {
    for (const Region& region : node->regions) seeRun(*node, region.name);
  }
}

bool TrialCoverage::wantsWiderInputs() const {
  return !unseenClips_.empty() || !idleRegions_.empty() ||
         std::ranges::any_of(clips_, [](const auto& clip) {
           return !clip.second.reachedLower || !clip.second.reachedUpper;
         });
}

std::vector<std::string> TrialCoverage::sentences() const {
  std::vector<std::string> regions;
  std::vector<std::string> bounds;
  std::vector<std::string> neverEmpty;
  std::vector<std::string> alwaysEmpty;
  regions.reserve(idleRegions_.size());
  for (const auto& [owner, region] : idleRegions_)
    regions.push_back(cat("the ", region, " of ", owner));
  for (const auto& [clip, seen] : clips_) {
    if (!seen.reachedLower) bounds.push_back("the lower bound of " + clip);
    if (!seen.reachedUpper) bounds.push_back("the upper bound of " + clip);
  }
  for (const auto& [search, seen] : searches_) {
    if (!seen.wasEmpty) neverEmpty.push_back(search);
    if (!seen.wasFilled) alwaysEmpty.push_back(search);
  }
  std::vector<std::string> sentences;
  addSentence(sentences, "No input ran ", regions);
  addSentence(sentences, "No input reached ", bounds);
  addSentence(sentences, "No input gave an empty result of ", neverEmpty);
  addSentence(sentences, "Every input gave an empty result of ", alwaysEmpty);
  for (const std::string& miss : misses_ | std::views::take(kGapsNamed)) sentences.push_back(miss);
  if (misses_.size() > kGapsNamed) {
    sentences.push_back(cat("The like holds for ", misses_.size() - kGapsNamed, " more bodies."));
  }
  return sentences;
}

}  // namespace irscope
