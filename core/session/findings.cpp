#include "core/session/findings.h"

#include <algorithm>
#include <set>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/origins.h"
#include "core/compiler/ops/family.h"
#include "core/session/fixes.h"
#include "core/session/log_findings.h"
#include "core/session/placement_findings.h"
#include "core/session/sizes.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Origins of one op and cause, such as the four slices of a stem.
using OriginGroup = std::vector<const ShapeOrigin*>;

class Collector {
 public:
  Collector(const Timeline& timeline, size_t index, const Report* placement,
            const Progress& progress)
      : timeline_(timeline),
        index_(index),
        progress_(progress),
        stage_(timeline.stage(index, progress)),
        module_(withTypes(stage_->module)),
        placement_(placement != nullptr && placement->placement ? placement : nullptr) {}

  std::vector<Finding> run() && {
    reportStage();
    reportDiagnostics(module_->info().diagnostics, Severity::Warning);
    reportDiagnostics(module_->info().invalidNodes, Severity::Problem);
    reportDiagnostics(module_->info().staleTypes, Severity::Warning,
                      "irscope goes by inference; tools that trust stored shapes may go wrong.");
    for (const std::string& notice : timeline_.notices())
      add(Severity::Note, cat("In the options, ", notice, '.'));
    reportConstraints();
    reportOrigins();
    if (placement_) reportPlacement();
    std::ranges::stable_sort(findings_, {}, &Finding::severity);
    return std::move(findings_);
  }

 private:
  Finding& add(Severity severity, std::string headline, std::string detail = {}) {
    return findings_.emplace_back(severity, std::move(headline), std::move(detail), index_);
  }

  /// Trying them with a vendor's compiler would hold the findings up.
  bool triesFixes() const { return timeline_.can(Can::Edit); }

  const std::vector<Fix>& fixes() {
    if (!fixes_) fixes_ = triesFixes() ? proposeFixes(timeline_, progress_) : std::vector<Fix>{};
    return *fixes_;
  }

  std::string offered(const std::string& id) {
    return std::ranges::count(fixes(), id, &Fix::id) > 0 ? id : std::string();
  }

  void reportStage() {
    size_t first = index_;
    while (stage_->halted && timeline_.stage(first - 1, progress_)->halted) --first;
    const std::string& name = timeline_.headers()[first].name;
    if (timeline_.headers()[index_].dump)
      findings_ = findingsOfLog(timeline_, index_, progress_);
    else if (stage_->failed)
      add(Severity::Problem, cat("The pass ", name, " failed."), stage_->error).stage = first;
  }

  /// A broken file tends to be broken in many places, which make one finding.
  void reportDiagnostics(const std::vector<Diagnostic>& diagnostics, Severity severity,
                         const std::string& advice = {}) {
    if (diagnostics.empty()) return;
    const Diagnostic& first = diagnostics.front();
    Finding& finding = add(severity, first.message, advice);
    if (diagnostics.size() > 1)
      finding.detail = cat(diagnostics.size() - 1, " more like it. ", advice);
    for (const Diagnostic& diagnostic : diagnostics)
      if (module_->find(diagnostic.node)) finding.nodes.push_back(diagnostic.node);
  }

  void reportConstraints() {
    const SizeReport sizes = reportSizes(timeline_, progress_);
    for (Finding& finding : findingsOf(sizes)) {
      // An invalid node has its own finding.
      if (finding.detail.find(" is invalid: ") != std::string::npos) continue;
      if (std::ranges::all_of(finding.nodes,
                              [&](NodeId node) { return module_->find(node) != nullptr; }))
        finding.stage = index_;
      if (!finding.fix.empty()) finding.fix = offered(finding.fix);
      findings_.push_back(std::move(finding));
    }
    if (sizes.unchecked.empty()) return;
    Finding& open =
        add(Severity::Note,
            "The model's sizes may have to meet further conditions, which irscope cannot work out.",
            sizes.unchecked.front().message);
    open.stage = sizes.stage;
    for (const Diagnostic& gap : sizes.unchecked) open.nodes.push_back(gap.node);
  }

  void reportOrigins() {
    const ShapeReport report = findOrigins(*module_);
    std::vector<OriginGroup> groups;
    for (const ShapeOrigin& origin : report.origins) {
      const auto alike = std::ranges::find_if(groups, [&](const OriginGroup& group) {
        return group[0]->cause == origin.cause && nounFor(*group[0]) == nounFor(origin);
      });
      (alike == groups.end() ? groups.emplace_back() : *alike).push_back(&origin);
    }
    for (const OriginGroup& group : groups) reportOriginGroup(group, report);
  }

  /// The overview counts the ops as they were written.
  std::string remainder() const {
    const bool areFewer =
        timeline_.can(Can::Edit) &&
        timeline_.stage(timeline_.placedStage(), progress_)->counts.ops != stage_->counts.ops;
    return areFewer ? " after the passes" : "";
  }

  std::string nounFor(const ShapeOrigin& origin) const {
    const Node& node = module_->node(origin.node);
    return node.isOp() ? node.op + " op" : "dynamic input";
  }

  void reportOriginGroup(const OriginGroup& group, const ShapeReport& report) {
    const std::vector<NodeId> ops = report.affectedBy(*module_, group);
    const std::set<NodeId> affected(ops.begin(), ops.end());
    const ShapeOrigin& worst = *group.front();
    const std::string cost = costOf(affected);
    const bool isHarmless = worst.cause == Cause::Input && cost.empty();
    const bool isCostly = !cost.empty() || (!placement_ && worst.heavyOps > 0);
    Finding& finding =
        add(isHarmless ? Severity::Note
            : isCostly ? Severity::Problem
                       : Severity::Warning,
            cat(counted(std::ssize(group), nounFor(worst)),
                group.size() == 1 ? " makes " : " make ", affected.size(), " of ",
                counted(stage_->counts.ops, "op"), " dynamic", remainder(), cost, '.'),
            cat(worst.explanation, worst.remedy.empty() ? "" : " ", worst.remedy));
    for (const ShapeOrigin* origin : group) finding.nodes.push_back(origin->node);
    if (worst.cause == Cause::Parameter) finding.fix = offered("bind-params");
    if (worst.cause == Cause::Foldable) finding.fix = offered("fold-constants");
    if (worst.cause == Cause::Input) finding.fix = offered("pin-dims");
    if (worst.cause == Cause::Input && !triesFixes()) finding.possibleFixes = {"pin-dims"};
    if (module_->node(worst.node).is("Squeeze") && !offered("squeeze-axes").empty())
      finding.fix = "squeeze-axes";
    for (const char* id : {"split-around-data", "cut-tail", "bound-size"})
      if (worst.cause == Cause::Data && finding.fix.empty()) finding.fix = offered(id);
  }

  /// "; no convolution can be offloaded", or nothing where the target does not mind.
  std::string costOf(const std::set<NodeId>& affected) const {
    const auto isConvolution = [](const Node* node) {
      return node->isOp() && familyOf(*node) == Family::Convolution;
    };
    int64_t blocked = 0;
    int64_t convolutions = 0;
    if (!placement_) return {};
    for (const Rejection& rejection : placement_->placement->rejected) {
      if (rejection.rule != Rule::DynamicShape || !affected.contains(rejection.node)) continue;
      ++blocked;
      convolutions += isConvolution(&module_->node(rejection.node)) ? 1 : 0;
    }
    if (blocked == 0) return {};
    if (convolutions == 0) return cat("; ", counted(blocked, "op"), " cannot be offloaded");
    if (convolutions == std::ranges::count_if(module_->allNodes(), isConvolution))
      return "; no convolution can be offloaded";
    return cat("; ", counted(convolutions, "convolution"), " cannot be offloaded");
  }

  void reportPlacement() {
    for (Finding& finding : findingsOfPlacement(*placement_)) {
      for (const Fix& fix : finding.possibleFixes.empty() ? std::vector<Fix>{} : fixes())
        if (finding.fix.empty() && std::ranges::count(finding.possibleFixes, fix.id) > 0)
          finding.fix = fix.id;
      findings_.push_back(std::move(finding));
    }
  }

  const Timeline& timeline_;
  size_t index_;
  const Progress& progress_;
  StagePtr stage_;
  ModulePtr module_;
  const Report* placement_;
  std::optional<std::vector<Fix>> fixes_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> collectFindings(const Timeline& timeline, size_t stage,
                                     const Report* placement, const Progress& progress) {
  return Collector(timeline, stage, placement, progress).run();
}

}  // namespace irscope
