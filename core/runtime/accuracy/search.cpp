#include "core/runtime/accuracy/search.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <numeric>
#include <ranges>

#include "core/compiler/ir/weights.h"

namespace irscope {
namespace {

/// Other samples will not be quite as kind.
constexpr double kShareOfBudget = 0.85;

class RemedySearch {
 public:
  RemedySearch(const Clinic& clinic, double budget, const Progress& progress)
      : clinic_(clinic),
        parts_(clinic.parts),
        budget_(budget),
        progress_(progress),
        quiet_(progress, {}) {}

  SearchResult run() {
    attempt("as it is", {});
    if (best().error <= budget_) return std::move(result_);
    tryOnAll("per-channel weights", Remedy::PerChannel, true);
    tryOnAll("better ranges for the weights", Remedy::Range, true);
    tryOnAll("better ranges for the activations", Remedy::Range, false);
    const bool widens = std::ranges::any_of(
        std::views::iota(size_t{0}, parts_.size()),
        [&](size_t part) { return clinic_.pharmacy.suits(part, Remedy::Wider); });
    if (!isGoodEnough(best()) && widens) spendOn("more bits", Remedy::Wider);
    if (!isGoodEnough(best()) && !parts_.empty()) spendOn("float", Remedy::Float);
    return std::move(result_);
  }

 private:
  const Attempt& best() const { return result_.attempts[result_.chosen]; }
  bool isGoodEnough(const Attempt& tried) const { return tried.error <= kShareOfBudget * budget_; }

  size_t attempt(std::string title, Treatment treatment) {
    progress_.report(-1, "trying " + title);
    const auto engine = quickEngineFor(clinic_.pharmacy.treat(clinic_.model, treatment, quiet_),
                                       clinic_.threads, quiet_);
    Score score;
    for (const ScoredSample& sample : clinic_.samples) {
      engine->run(sample.inputs, quiet_);
      score.add(engine->outputs(), sample.wanted, false);
    }
    const int64_t bytes =
        weightBytesOf(*clinic_.pharmacy.treat(clinic_.unfolded, treatment, quiet_));
    result_.attempts.push_back(
        {std::move(title), std::move(treatment), score.relativeError(), bytes});
    return result_.attempts.size() - 1;
  }

  void tryOnAll(const std::string& title, Remedy remedy, bool ofWeights) {
    Treatment treatment = best().treatment;
    for (size_t part = 0; part < parts_.size(); ++part)
      if (parts_[part].isWeights() == ofWeights && clinic_.pharmacy.suits(part, remedy))
        treatment[part] = remedy;
    if (treatment == best().treatment || isGoodEnough(best())) return;
    const size_t tried = attempt(title, std::move(treatment));
    if (result_.attempts[tried].error < best().error) result_.chosen = tried;
  }

  Remedy nearestTo(Remedy remedy, size_t part) const {
    return clinic_.pharmacy.suits(part, remedy) ? remedy : Remedy::Float;
  }

  /// By what each part costs when it alone goes without its remedy, for each byte. Small errors add
  /// up in squares; among large ones, what one remedy gains says little.
  void sortByWorth(std::vector<size_t>& order, const Treatment& start, Remedy remedy) const {
    const VariantRuns runs(clinic_.pharmacy.treat(clinic_.model, best().treatment, quiet_),
                           clinic_.samples, quiet_);
    std::vector<Treatment> treatments(order.size(), best().treatment);
    for (size_t at = 0; at < order.size(); ++at) {
      treatments[at].erase(order[at]);
      if (const auto before = start.find(order[at]); before != start.end())
        treatments[at].insert(*before);
    }
    std::map<size_t, double> worth;
    for (size_t at = 0; const double error : errorsOf(clinic_, runs, treatments, progress_)) {
      const size_t part = order[at++];
      worth[part] = (error * error - runs.error() * runs.error()) /
                    static_cast<double>(clinic_.pharmacy.costOf(part, nearestTo(remedy, part)) + 1);
    }
    std::ranges::stable_sort(order, std::greater(), [&](size_t part) { return worth.at(part); });
  }

  void spendOn(const std::string& title, Remedy remedy) {
    std::vector<size_t> order(parts_.size());
    std::iota(order.begin(), order.end(), 0);
    const Treatment start = best().treatment;
    const auto withFirst = [&](size_t count) {
      Treatment treatment = start;
      for (const size_t part : std::span(order).first(count))
        treatment[part] = nearestTo(remedy, part);
      return attempt(cat(title, " for ", counted(static_cast<int64_t>(count), "part")),
                     std::move(treatment));
    };
    const size_t all = withFirst(order.size());
    if (!(result_.attempts[all].error < best().error)) return;
    result_.chosen = all;
    if (!isGoodEnough(best())) return;
    sortByWorth(order, start, remedy);
    for (size_t tooFew = 0, enough = order.size(); enough - tooFew > 1;) {
      const size_t count = (tooFew + enough) / 2;
      const size_t tried = withFirst(count);
      const bool suffices = isGoodEnough(result_.attempts[tried]);
      (suffices ? enough : tooFew) = count;
      if (suffices) result_.chosen = tried;
    }
  }

  const Clinic& clinic_;
  std::span<const QuantisedPart> parts_;
  double budget_;
  const Progress& progress_;
  Progress quiet_;
  SearchResult result_;
};

}  // namespace

std::vector<double> errorsOf(const Clinic& clinic, const VariantRuns& runs,
                             std::span<const Treatment> treatments, const Progress& progress) {
  const Progress quiet(progress, {});
  std::vector<double> errors(treatments.size());
  std::atomic<size_t> next = 0;
  // Much of a variant's time is planning, so each thread takes whole variants.
  const auto work = [&](const Progress& own) {
    for (size_t at = next++; at < errors.size(); at = next++) {
      own.report(static_cast<double>(at) / errors.size(), "ranking the parts");
      errors[at] = runs.errorOf(clinic.pharmacy.treat(clinic.model, treatments[at], quiet), quiet);
    }
  };
  std::vector<std::future<void>> helpers(threadsFor(clinic.threads) - 1);
  for (std::future<void>& helper : helpers)
    helper = std::async(std::launch::async, work, std::cref(quiet));
  work(progress);
  for (std::future<void>& helper : helpers) helper.get();
  return errors;
}

SearchResult searchRemedies(const Clinic& clinic, double budget, const Progress& progress) {
  return RemedySearch(clinic, budget, progress).run();
}

}  // namespace irscope
