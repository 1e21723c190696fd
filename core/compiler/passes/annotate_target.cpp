#include "core/compiler/analysis/inference.h"
#include "core/compiler/partition/judge.h"
#include "core/compiler/passes/framework/pass.h"

namespace irscope {
namespace {

constexpr std::string_view kRule = "place-on-target";

void annotate(Rewriter& rewriter, const Target& target) {
  const ModulePtr typed = withTypes(rewriter.base());
  const Intake intake = intakeFor(*typed, target);
  const OpGraph graph = OpGraph::ofEntry(*typed, &intake);
  const auto objections = judge(graph, target, findOrigins(*typed));
  for (size_t op = 0; op < graph.size(); ++op) {
    const NodeId id = graph.node(op).id;
    for (const Objection& objection : objections[op])
      rewriter.decline(kRule, id, objection.rejection.reason);
    if (!objections[op].empty()) continue;
    rewriter.transact(kRule, graph.members(op), [&] {
      for (const NodeId member : graph.members(op))
        rewriter.update(member, [&](Node& node) { node.placement = {.target = target.name}; });
    });
  }
}

Pass annotateTarget(const PipelineOptions& options) {
  const auto run = [target = options.target](Rewriter& rewriter, const Progress&) {
    annotate(rewriter, *target);
  };
  return reading<&PipelineOptions::target>(
      onlyIf(options.target != nullptr, "a target",
             {"annotate-target", "Marks each op that the target's profile accepts.", run,
              Phase::Partition}));
}

const PassRegistration kAnnotateTarget{annotateTarget};

}  // namespace
}  // namespace irscope
