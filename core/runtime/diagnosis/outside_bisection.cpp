#include "core/runtime/diagnosis/outside_bisection.h"

#include <algorithm>

#include "core/compiler/timeline/lineage.h"
#include "core/runtime/diagnosis/first_bad.h"

namespace irscope {
namespace {

/// Passes are switched on from the first, and not off one at a time: another fusion often takes
/// over the pattern of the one that is off.
class OutsideBisector {
 public:
  OutsideBisector(const ComparisonRequest& request, const Comparison& comparison,
                  const Progress& progress)
      : request_(request),
        timeline_(*request.a.timeline),
        progress_(progress),
        runs_(request, comparison, progress),
        last_(runs_.lastStage()),
        result_{.timeline = request.a.timeline} {
    outcomes_[{runs_.lastStage(), {}}] = comparison.direct.value();
    outcomes_[{request.b.stage, {}}] = {};
  }

  Bisection run() && {
    result_.stage = firstBadStage({});
    result_.rule = firstBadRule(result_.stage, {});
    result_.before = probe(result_.stage - 1, {});
    result_.after = probe(result_.stage, {});
    last_ = timeline_.size() - 1;  // A cure has to hold with every pass on, as the user runs it.
    findAvoidance();
    findNodes();
    return std::move(result_);
  }

 private:
  using Names = std::vector<std::string>;

  const DirectOutcome& probe(size_t stage, const Names& skipped) {
    const std::pair key{stage, skipped};
    if (!outcomes_.contains(key)) {
      ++result_.probes;
      outcomes_[key] = runs_.at(stage, skipped);
    }
    return outcomes_.at(key);
  }

  /// An earlier pass that moves the outputs far less is not the one that is looked for.
  bool isBad(size_t stage, const Names& skipped) {
    constexpr double kFarLess = 10;
    const DirectOutcome& outcome = probe(stage, skipped);
    const double error = probe(last_, skipped).relativeError;
    return !outcome.isWithinTolerance && outcome.relativeError >= error / kFarLess;
  }

  size_t firstBadStage(const Names& skipped) {
    const size_t first = request_.b.stage + 1;
    return first +
           firstBad(last_ + 1 - first, [&](size_t index) { return isBad(first + index, skipped); });
  }

  /// Empty if the pass has none, or is bad without all that we know of.
  std::string firstBadRule(size_t stage, const Names& skipped) {
    const Names& rules = timeline_.headers()[stage].rules;
    if (rules.empty()) return {};
    const size_t count = firstBad(rules.size() + 1, [&](size_t switchedOn) {
      Names off = skipped;
      off.insert(off.end(), rules.begin() + switchedOn, rules.end());
      const DirectOutcome& outcome = probe(stage, off);
      return !outcome.isWithinTolerance &&
             outcome.relativeError > probe(stage - 1, skipped).relativeError;
    });
    return count == 0 ? "" : rules[count - 1];
  }

  void findAvoidance() {
    constexpr size_t kMostSkipped = 8;
    Names skipped;
    size_t stage = result_.stage;
    std::string rule = result_.rule;
    while (timeline_.headers()[stage].switchable) {
      const std::string& name = rule.empty() ? timeline_.headers()[stage].name : rule;
      if (std::ranges::count(skipped, name) > 0) break;
      skipped.push_back(name);
      if (probe(last_, skipped).isWithinTolerance || skipped.size() == kMostSkipped) break;
      stage = firstBadStage(skipped);
      rule = firstBadRule(stage, skipped);
    }
    if (skipped.empty()) return;
    result_.avoidance = {skipped, timeline_.outsideCompiler()->settingThatSkips(skipped),
                         probe(last_, skipped)};
  }

  /// The tensors of the guilty stage, against those of the one before, show which rewrite it is.
  void findNodes() {
    const StagePtr stage = timeline_.stage(result_.stage, progress_);
    const std::vector<Rewrite>& rewrites = stage->history.rewrites;
    if (rewrites.empty()) return;
    const std::vector<NodeId> first = suspectsInStage();
    const auto touches = [](const Rewrite& rewrite, const std::vector<NodeId>& suspects) {
      return std::ranges::find_first_of(rewrite.created, suspects) != rewrite.created.end() ||
             std::ranges::find_first_of(rewrite.updated, suspects) != rewrite.updated.end();
    };
    auto guilty =
        std::ranges::find_if(rewrites, [&](const Rewrite& each) { return touches(each, first); });
    result_.otherFaults = std::ranges::count_if(rewrites, [&](const Rewrite& each) {
      return touches(each, faulty_) && !touches(each, first);
    });
    if (guilty == rewrites.end()) {
      guilty = rewrites.begin();
      if (rewrites.size() > 1) result_.places = rewrites.size();
    }
    std::set<NodeId> sources;
    for (const NodeId id : guilty->matched) {
      const size_t before = result_.stage - 1;
      const Lineage lineage = lineageOf(timeline_, before, id, before, progress_);
      sources.insert(lineage.sources.begin(), lineage.sources.end());
    }
    const ModulePtr model = timeline_.stage(0, progress_)->module;
    for (const Node* node : model->allNodes()) {
      if (!node->isOp() || !sources.contains(node->id)) continue;
      result_.sources.push_back(node->id);
      result_.matched.push_back(describe(*node));
    }
  }

  std::vector<NodeId> suspectsInStage() {
    ComparisonRequest step = request_;
    step.a.stage = result_.stage;
    step.b.stage = result_.stage - 1;
    Comparison comparison;
    try {
      comparison = compareRuns(step, progress_);
    } catch (const Error&) {
      return {};  // The direct run has said how it fails.
    }
    const auto& tensors = comparison.tensors;
    // With no fault, the error starts at the first tensor that differs at all.
    const auto first = comparison.firstDivergence && comparison.grounds != Grounds::Rounding
                           ? tensors.begin() + *comparison.firstDivergence
                           : std::ranges::find_if(tensors, [](const TensorComparison& each) {
                               return each.severity() > 0;
                             });
    if (first == tensors.end()) return {};
    result_.tensor = *first;
    std::vector<NodeId> suspects{first->node};
    for (const NodeName& node : first->fault ? first->fault->suspects : std::vector<NodeName>{})
      suspects.push_back(node.id);
    // A later slice may reach back to the same node, and is then no second fault.
    const auto isKnown = [&](const NodeName& node) {
      return std::ranges::count(suspects, node.id) > 0;
    };
    for (const TensorComparison& tensor : tensors)
      if (tensor.fault && std::ranges::none_of(tensor.fault->suspects, isKnown))
        faulty_.push_back(tensor.node);
    return suspects;
  }

  const ComparisonRequest& request_;
  const Timeline& timeline_;
  const Progress& progress_;
  DirectRuns runs_;
  size_t last_;
  std::map<std::pair<size_t, Names>, DirectOutcome> outcomes_;
  std::vector<NodeId> faulty_;
  Bisection result_;
};

}  // namespace

Bisection bisectOutside(const ComparisonRequest& request, const Comparison& comparison,
                        const Progress& progress) {
  return OutsideBisector(request, comparison, progress).run();
}

}  // namespace irscope
