#include "core/runtime/diagnosis/bisection.h"

#include <algorithm>

#include "core/runtime/diagnosis/first_bad.h"
#include "core/runtime/diagnosis/outside_bisection.h"
#include "core/support/error.h"

namespace irscope {
namespace {

class Bisector {
 public:
  Bisector(ComparisonRequest request, Verdict verdict, const Progress& progress)
      : request_(std::move(request)), verdict_(verdict), progress_(progress) {
    const bool isOneTimeline = !request_.expected && request_.a.timeline == request_.b.timeline;
    if (isOneTimeline && request_.b.stage > request_.a.stage) std::swap(request_.a, request_.b);
    earliest_ = request_.a.timeline->inOurOps(isOneTimeline ? request_.b.stage : 0);
    result_.timeline = request_.a.timeline;
  }

  Bisection run() {
    findStage();
    if (result_.stage != earliest_) {
      findRewrite();
    } else {
      result_.stage = 0;
    }
    return std::move(result_);
  }

 private:
  const Timeline& timeline() const { return *result_.timeline; }

  std::optional<TensorComparison> probe(size_t stage, ModulePtr module = {}) {
    ComparisonRequest request = request_;
    request.a.stage = stage;
    request.a.module = std::move(module);
    ++result_.probes;
    const Comparison comparison = compareRuns(request, progress_);
    if (!comparison.firstDivergence || comparison.verdict < verdict_) return std::nullopt;
    return comparison.tensors[*comparison.firstDivergence];
  }

  void findStage() {
    std::vector<size_t> stages{earliest_};
    for (size_t stage = earliest_ + 1; stage <= request_.a.stage; ++stage) {
      if (timeline().stage(stage, progress_)->changed) stages.push_back(stage);
    }
    std::map<size_t, std::optional<TensorComparison>> outcomes;
    const auto isBad = [&](size_t index) {
      if (!outcomes.contains(index)) outcomes[index] = probe(stages[index]);
      return outcomes[index].has_value();
    };
    const size_t first = firstBad(stages.size(), isBad);
    if (!isBad(first)) fail("the difference did not show again, so it cannot be bisected");
    result_.stage = stages[first];
    result_.tensor = *outcomes[first];
  }

  void findRewrite() {
    const StagePtr stage = timeline().stage(result_.stage, progress_);
    const std::vector<Rewrite>& rewrites = stage->history.rewrites;
    if (rewrites.empty() || !timeline().can(Can::Step, result_.stage)) return;
    const auto after = [&](size_t count) {
      return timeline().afterRewrites(result_.stage, count, progress_);
    };
    try {
      result_.rewrite = firstBad(rewrites.size(), [&](size_t index) {
        return probe(result_.stage, after(index + 1)).has_value();
      });
    } catch (const Error&) {
      return;  // Some passes leave a model that runs only once they are done.
    }
    const Rewrite& rewrite = rewrites[*result_.rewrite];
    result_.rule = rewrite.rule;
    const ModulePtr before = after(*result_.rewrite);
    for (const NodeId id : rewrite.matched) {
      if (const Node* node = before->find(id)) result_.matched.push_back(describe(*node));
    }
  }

  ComparisonRequest request_;
  /// A stage is bad if its own is no better.
  Verdict verdict_;
  const Progress& progress_;
  /// The stage that the reference is at, where that is one of the same timeline.
  size_t earliest_ = 0;
  Bisection result_;
};

}  // namespace

bool canBisect(const ComparisonRequest& request, const Comparison& comparison) {
  if (comparison.cuts) return false;
  if (!canRunDirectly(request)) return comparison.firstDivergence.has_value();
  return !comparison.matches() && comparison.direct && !comparison.direct->isWithinTolerance &&
         comparison.direct->isRepeatable;
}

Bisection bisect(const ComparisonRequest& request, const Comparison& comparison,
                 const Progress& progress) {
  if (canRunDirectly(request))
    return bisectOutside(narrowed(request, comparison), comparison, progress);
  return Bisector(narrowed(request, comparison), comparison.verdict, progress).run();
}

}  // namespace irscope
