#include <algorithm>
#include <set>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/partition/op_graph.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/parts/parts.h"

namespace irscope {
namespace {

/// The ops at which a data-dependent size is born, and all that follow from them.
std::vector<bool> findTail(const OpGraph& graph) {
  std::vector<bool> inTail;
  for (const size_t part : partsAroundData(graph)) inTail.push_back(part > 0);
  return inTail;
}

/// What the tail and the outputs read of the rest. The application has the inputs, the constants
/// and the sizes already, so tensors that follow from just those are left out.
std::vector<Value> frontierOf(const OpGraph& graph, const std::vector<bool>& inTail) {
  std::vector<bool> carriesData(graph.size());
  const auto isData = [&](const OpGraph::Input& input) {
    return input.producer ? carriesData[*input.producer]
                          : graph.module().producer(input.value).role == Role::Argument;
  };
  std::vector<OpGraph::Input> wanted = graph.outputs();
  for (size_t op = 0; op < graph.size(); ++op) {
    const auto& inputs = graph.ops()[op].inputs;
    carriesData[op] =
        !hasTrait(graph.node(op), Trait::ReadsOnlySizes) && std::ranges::any_of(inputs, isData);
    if (inTail[op]) wanted.insert(wanted.end(), inputs.begin(), inputs.end());
  }
  std::vector<Value> frontier;
  std::set<Value> seen;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Value value = wanted[i].value;
    const std::optional<size_t> producer = wanted[i].producer;
    const bool isOutput = i < graph.outputs().size();
    if (producer && !inTail[*producer] && (isOutput || carriesData[*producer]) &&
        seen.insert(value).second)
      frontier.push_back(value);
  }
  return frontier;
}

void cutDataDependentTail(Rewriter& rewriter, const Progress& /*progress*/) {
  const ModulePtr module = withTypes(rewriter.base());
  const OpGraph graph = OpGraph::ofEntry(*module);
  const std::vector<bool> inTail = findTail(graph);
  const std::vector<Value> frontier = frontierOf(graph, inTail);
  if (frontier.empty() || std::ranges::count(inTail, true) == 0) return;

  const Block& body = module->entry()->body();
  const Node& exit = module->node(body.nodes.back());
  const std::vector<std::string> oldNames = outputNamesOf(*module);
  std::vector<std::string> names;
  for (const Value value : frontier) {
    const auto kept = std::ranges::find(exit.operands, value);
    names.push_back(kept == exit.operands.end() ? module->name(value)
                                                : oldNames[kept - exit.operands.begin()]);
  }
  rewriter.transact("cut-tail", {}, [&] {
    rewriter.update(exit.id, [&](Node& node) {
      node.operands = frontier;
      node.attributes.set("names", names);
    });
    for (const NodeId id : body.nodes) rewriter.eraseIfUnused(id);
  });
}

FixPass cutTail() {
  return {.id = "cut-tail",
          .title = "Cut the model before its data-dependent tail",
          .fidelity = Fidelity::OtherOutputs,
          .rank = 70,
          .pass = {.summary = "The tensors that feed the tail become the outputs. They keep their "
                              "values; the application must do the rest.",
                   .run = cutDataDependentTail}};
}

const FixRegistration kCutTail{cutTail};

}  // namespace
}  // namespace irscope
