#include <algorithm>

#include "core/compiler/passes/canonical/composites.h"
#include "core/compiler/sources/onnx/function_body.h"

namespace irscope {

bool writeOutAsSpecified(const Match& match) {
  Rewriter& rewriter = match.rewriter();
  const Node& node = match.root();
  const Node& original = rewriter.base()->node(node.id);
  std::vector<NodeInput> inputs;
  for (const Value operand : original.operands)
    if (operand && std::ranges::count(inputs, operand, &NodeInput::value) == 0)
      inputs.push_back({operand, rewriter.base()->type(operand)});
  const ModulePtr model =
      node.regions.empty() ? functionBodyOf(*rewriter.base(), original, inputs) : nullptr;
  if (!model) return false;
  const Block& body = model->functions().back()->body();
  if (std::ranges::any_of(body.nodes, [&](NodeId id) { return !model->node(id).regions.empty(); }))
    return false;

  return match.rewrite({}, [&] {
    std::map<Value, Value> values;
    for (size_t i = 0; i < body.arguments.size(); ++i)
      values[{body.arguments[i], 0}] = node.operand(i);
    for (size_t i = 0; i + 1 < body.nodes.size(); ++i)
      rewriter.insertCopy(node.id, model->node(body.nodes[i]), node.name + '/', values);
    const std::vector<Value> results = model->resultsOf(body);
    size_t next = 0;
    for (uint32_t i = 0; i < node.results.size(); ++i)
      if (!node.results[i].name.empty())
        rewriter.replace(node.result(i), values.at(results.at(next++)));
    for (size_t i = 0; i + 1 < body.nodes.size(); ++i)
      rewriter.eraseIfUnused(values[{body.nodes[i], 0}].node);
  });
}

}  // namespace irscope
