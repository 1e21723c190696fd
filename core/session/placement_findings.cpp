#include "core/session/placement_findings.h"

#include <algorithm>

#include "core/compiler/partition/observation.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/support/text.h"

namespace irscope {
namespace {

constexpr size_t kMaxBlockerFindings = 6;
constexpr size_t kNamesListed = 4;

std::string withStop(std::string sentence) {
  if (!sentence.ends_with('.') && !sentence.ends_with(".\"") && !sentence.ends_with('!'))
    sentence += '.';
  return sentence;
}

class PlacementWriter {
 public:
  explicit PlacementWriter(const Report& report)
      : report_(report),
        module_(*report.placed.module),
        placement_(*report.placement),
        observed_(placement_.observed),
        target_(report.placed.timeline->options().target) {}

  std::vector<Finding> run() && {
    if (placement_.isRefused()) {
      writeRefusal();
    } else if (placement_.ops > 0 || observed_) {
      writeFloats();
      writeSummary();
      size_t shown = 0;
      for (const Blocker& blocker : placement_.blockers)
        if ((blocker.rule != Rule::DynamicShape || observed_) &&
            (shown++ < kMaxBlockerFindings || blocker.rule == Rule::PartitionLimit))
          writeBlocker(blocker);
      if (observed_) writeStrays();
      if (report_.predicted) writeAgreement();
    }
    return std::move(findings_);
  }

 private:
  Finding& add(Severity severity, std::string headline, std::string detail) {
    return findings_.emplace_back(severity, std::move(headline), std::move(detail),
                                  report_.placed.stage);
  }

  void suggestFixes(Finding& finding, const Node& node) const {
    const Dims* dims = module_.dims(node.operand(0));
    const Dims* result = node.results.empty() ? nullptr : module_.dims(node.result());
    const bool hasManyAxes = (dims && dims->size() > 4) || (result && result->size() > 4);
    for (const FixPass& fix : fixPasses())
      if (fix.removes(node) || (fix.id == "fold-ranks" && hasManyAxes))
        finding.possibleFixes.push_back(fix.id);
  }

  void writeRefusal() {
    const Node* node = module_.find(observed_->refusedNode);
    const bool isReported = !observed_->reports.empty();
    std::vector<std::string> sentences = placement_.notes;
    sentences.insert(sentences.begin(), "It says: " + withStop(observed_->refusal));
    if (isReported && !node)
      sentences.emplace_back("That names no node here, so the report may be of another model.");
    Finding& finding =
        add(Severity::Problem,
            cat(isReported && !node ? "In the report, " : "", observed_->titleAndVersion(),
                " refuses the whole model", node ? ", and names " + describe(*node) : "", '.'),
            join(sentences, " "));
    if (!node) return;
    finding.nodes = {node->id};
    if (node->isOp()) suggestFixes(finding, *node);
    finding.possibleFixes.emplace_back(node->isOp() ? "cut-tail" : "pin-dims");
  }

  /// Where that keeps most of a model off the accelerator, all else is beside the point.
  void writeFloats() {
    const auto holdsFloats = [&](Value value) {
      return value && isFloat(module_.type(value).dtype);
    };
    std::set<NodeId> ops;
    for (const Rejection& rejection : placement_.rejected) {
      const Node& op = module_.node(rejection.node);
      if (rejection.rule == Rule::Dtype && !op.results.empty() &&
          (holdsFloats(op.result()) || std::ranges::any_of(op.operands, holdsFloats)))
        ops.insert(op.id);
    }
    if (placement_.integerDevice.empty() || 2 * std::ssize(ops) <= placement_.ops) return;
    add(Severity::Problem,
        cat("The model's tensors are float, so ", ops.size(), " of its ",
            counted(placement_.ops, "op"), observed_ ? " stay" : " would stay", " off the ",
            placement_.integerDevice, '.'),
        "It computes only on integers. Quantise the activations too, which takes a representative "
        "dataset.")
        .nodes = {ops.begin(), ops.end()};
  }

  std::string standing() const {
    if (!observed_)
      return cat("Predicted from the profile of ", target_->title, "; ", target_->standing(), '.');
    return observed_->reports.empty()
               ? "Observed by compiling the model here, with no device."
               : cat("Observed: read from ", join(observed_->reports, " and "), '.');
  }

  void writeSummary() {
    const size_t partitions = placement_.partitionCount();
    const std::string subject =
        observed_ ? observed_->titleAndVersion() + " takes " : target_->name + " would run ";
    const bool isWhole = placement_.rejected.empty() && placement_.cpuLayers() == 0;
    std::string headline =
        cat(subject,
            isWhole ? "the whole model"
                    : cat(placement_.offloadedOps, " of ", counted(placement_.ops, "op"), " (",
                          percent(placement_.macsShare), " of ", placement_.shareBasis, ')'),
            ", in ", counted(static_cast<int64_t>(partitions), "partition"));
    if (observed_ && !isWhole)
      headline += cat(", and leaves ", counted(placement_.cpuLayers(), "layer"), " to the CPU");
    if (partitions == 0)
      headline = observed_ ? observed_->titleAndVersion() + " offloads none of the model"
                           : subject + "none of the model";
    const bool isPoor = placement_.macsShare < 0.5 || partitions > 2;
    Severity severity = isPoor                  ? Severity::Problem
                        : observed_ && !isWhole ? Severity::Warning
                                                : Severity::Note;
    if (observed_ && observed_->isPartial) {
      headline =
          cat("The report names ", counted(placement_.cpuLayers(), "layer"), " that ",
              observed_->title, " leaves to the CPU, and does not say where all the rest run");
      severity = Severity::Warning;
    }
    if (observed_ && observed_->seemsOfAnotherModel) {
      headline =
          cat("Most names in the report of ", observed_->title,
              " match no node, so it may be of another model, or of this one in another form");
      severity = Severity::Problem;
    }
    Finding& summary =
        add(severity, headline + '.',
            cat(standing(), placement_.notes.empty() ? "" : " ", join(placement_.notes, " ")));
    for (const Partition& partition : placement_.partitions)
      summary.nodes.push_back(partition.nodes.front());
  }

  void writeBlocker(const Blocker& blocker) {
    const auto example = std::ranges::find_if(placement_.rejected, [&](const Rejection& rejection) {
      return rejection.node == blocker.nodes.front() && rejection.rule == blocker.rule;
    });
    std::string headline = withStop(blocker.summary);
    headline.insert(headline.find(": "),
                    blocker.nodes.size() == 1 ? " stays on the CPU" : " stay on the CPU");
    std::string detail;
    if (!example->reason.starts_with(blocker.summary.substr(blocker.summary.find(": ") + 2)))
      detail = cat(describe(module_.node(example->node)), ": ", withStop(example->reason), ' ');
    if (observed_ && observed_->leavesRestUnknown())
      detail += "What that costs cannot be told from this report.";
    else if (blocker.macsShareWithout <= placement_.macsShare &&
             blocker.partitionsWithout >= placement_.partitionCount())
      detail += std::exchange(hasSaidNoGain_, true)
                    ? "Supporting only these would not help either."
                    : "Supporting only these would offload no more MACs, and save no partition.";
    else
      detail += cat(observed_ ? "By irscope's estimate, if they were supported, "
                              : "If they were supported, ",
                    percent(blocker.macsShareWithout), " of ", placement_.shareBasis,
                    " would be offloaded, in ",
                    counted(static_cast<int64_t>(blocker.partitionsWithout), "partition"), '.');
    Finding& finding = add(Severity::Warning, std::move(headline), std::move(detail));
    finding.nodes = blocker.nodes;
    if (blocker.rule != Rule::PartitionLimit) suggestFixes(finding, module_.node(example->node));
  }

  /// What the toolchain lists that is none of the model's nodes.
  void writeStrays() {
    std::vector<const PlacedLayer*> added = placement_.addedOnCpu();
    std::erase_if(added, [](const PlacedLayer* layer) { return layer->anchor() == NodeId::None; });
    if (!added.empty()) {
      Finding& finding = add(Severity::Warning,
                             cat(observed_->title, " adds ", counted(std::ssize(added), "layer"),
                                 " of its own on the CPU."),
                             listed(added, kNamesListed, [&](const PlacedLayer* layer) {
                               return describe(*layer, module_);
                             }) + '.');
      for (const PlacedLayer* layer : added) finding.nodes.push_back(layer->anchor());
      suggestFixes(finding, module_.node(finding.nodes.front()));
    }
    const std::vector<std::string>& names = observed_->unmatched;
    if (names.empty()) return;
    add(Severity::Note,
        observed_->madeByOrt == names.size()
            ? cat("ONNX Runtime has made ", counted(std::ssize(names), "node"),
                  " of its own, which irscope cannot trace to the model's.")
            : cat(counted(std::ssize(names), "name"), " that ", observed_->title, " uses ",
                  names.size() == 1 ? "matches" : "match", " no node."),
        listed(names, kNamesListed) + '.');
  }

  void writeAgreement() {
    const Agreement agreement = agreementOf(placement_, *report_.predicted);
    if (!agreement.share()) return;
    const auto& wrong = agreement.disagreements;
    Finding& finding =
        add(Severity::Note,
            cat("The profile ", target_->name, " places ", percent(*agreement.share()), " of ",
                counted(agreement.compared, "op"), " alike."),
            wrong.empty()
                ? ""
                : cat("It differs on ",
                      listed(wrong, kNamesListed,
                             [&](const auto& each) { return describe(module_.node(each.node)); }),
                      '.'));
    for (const Agreement::Disagreement& each : wrong) finding.nodes.push_back(each.node);
  }

  const Report& report_;
  const Module& module_;
  const Partitioning& placement_;
  const std::optional<Observation>& observed_;
  TargetPtr target_;
  bool hasSaidNoGain_ = false;
  std::vector<Finding> findings_;
};

}  // namespace

std::string sourceOf(const Partitioning& placement, const PipelineOptions& options) {
  if (!placement.observed) return "predicted for " + options.target->name;
  return cat(placement.observed->reports.empty() ? "observed by " : "reported by ",
             placement.observed->titleAndVersion());
}

std::string describe(const PlacedLayer& layer, const Module& module) {
  const Node* served = module.find(layer.anchor());
  return cat(layer.op, " '", layer.name, '\'', served ? " for " + describe(*served) : "");
}

std::vector<Finding> findingsOfPlacement(const Report& report) {
  return PlacementWriter(report).run();
}

}  // namespace irscope
