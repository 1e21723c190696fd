#include "core/compiler/timeline/op_history.h"

#include <algorithm>
#include <array>

#include "core/compiler/ir/lookup.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using StepEffect = HistoryStep::Effect;

TracedOp tracedOf(const Module& module, const Node& node) {
  const Node* function = enclosingFunction(module, node.id);
  const Node* group = module.find(module.parent(node.id));
  return {.name = node.name,
          .op = node.op,
          .function = function ? function->name : "",
          .kernel = group && group->op == kFusedGroup ? group->name : "",
          .line = node.location.line,
          .isDynamic = node.isDynamic()};
}

/// A model's stages have a record of their rewrites, or else are matched one with the next.
class StageByStage final : public OpTrace {
 public:
  explicit StageByStage(Place op) : op_(std::move(op)) {}

  NodeId nodeIn(size_t stage, const Module& /*module*/, const Progress& progress) override {
    return op_.timeline->follow(op_.node, op_.stage, stage, progress);
  }

  std::optional<HistoryStep> stepAt(size_t index, const Progress& progress) override {
    const Timeline& timeline = *op_.timeline;
    const StagePtr stage = timeline.stage(index, progress);
    if (stage->halted) return std::nullopt;
    const Module& module = *stage->module;
    const ModulePtr before = index == 0 ? nullptr : timeline.stage(index - 1, progress)->module;
    const Node* is = module.find(nodeIn(index, module, progress));
    const Node* was = before ? before->find(nodeIn(index - 1, *before, progress)) : nullptr;
    HistoryStep step{index, StepEffect::Changed,
                     timeline.can(Can::StableIds, index) ? KnownBy::Record : KnownBy::Structure};
    if (!is)
      return was ? std::optional(HistoryStep{index, StepEffect::Removed, step.knownBy})
                 : std::nullopt;
    step.ops = {tracedOf(module, *is)};
    if (!was) {
      step.effect = before ? StepEffect::Created : StepEffect::Seen;
    } else if (was->op != is->op) {
      step.effect = StepEffect::Replaced;
    } else if (tracedOf(*before, *was).kernel != step.ops[0].kernel) {
      step.effect = StepEffect::Moved;
    } else if (!stage->changed || !differs(index, is->id, progress)) {
      return std::nullopt;
    }
    return step;
  }

 private:
  bool differs(size_t index, NodeId node, const Progress& progress) const {
    const StageDiff diff = op_.timeline->diff(index - 1, index, progress);
    return std::ranges::count(diff.added, node) > 0 ||
           std::ranges::count(diff.changed, node, &StageDiff::Change::after) > 0;
  }

  Place op_;
};

std::vector<std::string> kernelsIn(const HistoryStep& step) {
  std::vector<std::string> kernels;
  for (const TracedOp& op : step.ops)
    if (!op.kernel.empty() && std::ranges::count(kernels, op.kernel) == 0)
      kernels.push_back(op.kernel);
  return kernels;
}

}  // namespace

std::string_view nameOf(HistoryStep::Effect effect) {
  constexpr std::array kNames{"seen", "created", "changed", "moved", "replaced", "removed", "lost"};
  return kNames.at(static_cast<size_t>(effect));
}

const HistoryStep* OpHistory::makerOf(size_t stage) const {
  const HistoryStep* maker = nullptr;
  for (const HistoryStep& step : steps)
    if (step.stage <= stage && step.effect != StepEffect::Changed &&
        step.effect != StepEffect::Moved)
      maker = &step;
  return maker;
}

std::pair<std::vector<std::string>, const HistoryStep*> OpHistory::kernels() const {
  std::pair<std::vector<std::string>, const HistoryStep*> latest;
  for (const HistoryStep& step : steps)
    if (std::vector<std::string> own = kernelsIn(step); !own.empty() && own != latest.first)
      latest = {std::move(own), &step};
  return latest;
}

std::string OpHistory::withoutKernel() const {
  return std::ranges::count(steps, StepEffect::Lost, &HistoryStep::effect) > 0
             ? "Its kernel is unknown, as it could not be followed that far."
             : "No stage shows it in a dispatch or a fused kernel.";
}

bool OpHistory::isInferred(const HistoryStep& until) const {
  return std::ranges::any_of(steps, [&](const HistoryStep& step) {
    return step.stage <= until.stage && step.isInferred();
  });
}

std::vector<const HistoryStep*> OpHistory::turnsOfDynamic() const {
  std::vector<const HistoryStep*> turns;
  for (const HistoryStep& step : steps)
    if (!step.ops.empty() &&
        std::ranges::any_of(step.ops, &TracedOp::isDynamic) == (turns.size() % 2 == 0))
      turns.push_back(&step);
  return turns;
}

OpHistory historyOf(const Place& op, const Progress& progress,
                    const std::function<void(const HistoryStep&)>& tell) {
  const Timeline& timeline = *op.timeline;
  OpTracePtr trace = timeline.trace(op.node, op.stage, progress);
  if (!trace) trace = std::make_shared<StageByStage>(op);
  OpHistory history;
  for (size_t stage = 0; stage <= timeline.lastGraphStage(); ++stage) {
    std::optional<HistoryStep> step = trace->stepAt(stage, progress);
    if (!step) continue;
    if (tell) tell(*step);
    history.steps.push_back(std::move(*step));
  }
  return history;
}

std::optional<HistoryStep> nearestStep(const Place& op, int direction, const Progress& progress) {
  const OpTracePtr trace = op.timeline->trace(op.node, op.stage, progress);
  // Below zero it wraps round, and so ends the loop too.
  for (size_t stage = op.stage + direction; trace && stage < op.timeline->size();
       stage += direction)
    if (std::optional<HistoryStep> step = trace->stepAt(stage, progress)) return step;
  return std::nullopt;
}

std::string describe(const HistoryStep& step) {
  if (step.effect == StepEffect::Removed) return "removed";
  if (step.ops.empty()) return "gone; no op that follows can be told to be it";
  const TracedOp& first = step.ops.front();
  std::string ops = first.op;
  if (step.ops.size() > 1)
    ops += " and " + counted(std::ssize(step.ops) - 1, "more op");
  else if (!first.name.starts_with('%') && !first.name.starts_with("line "))
    ops += cat(" '", first.name, '\'');
  if (step.isInferred()) ops += " (inferred)";
  if (step.effect == StepEffect::Moved)
    return cat("moved into ", first.kernel.empty() ? first.function : first.kernel);
  if (step.effect == StepEffect::Seen) return "first seen, as " + ops;
  if (step.effect == StepEffect::Created) return "created as " + ops;
  return (step.effect == StepEffect::Replaced ? "became " : "changed: ") + ops;
}

}  // namespace irscope
