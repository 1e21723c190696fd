#include "core/compiler/sizes/swallowed_batch.h"

#include <algorithm>

#include "core/compiler/sizes/input_sizes.h"

namespace irscope {

std::map<NodeId, std::string> findSwallowedBatches(const Module& module,
                                                   const std::vector<std::vector<Type>>& types,
                                                   const std::vector<Constraint>& constraints) {
  const auto typeOf = [&](Value value) {
    const std::vector<Type>& results = types[indexOf(value.node)];
    return value.index < results.size() ? results[value.index] : Type{};
  };
  const auto isLost = [&](Dim batch) {
    return std::ranges::any_of(module.resultsOf(module.entry()->body()), [&](Value output) {
      const auto dims = typeOf(output).dims;
      return dims && !dims->empty() && std::ranges::count(*dims, batch) == 0;
    });
  };
  const auto isFixed = [&](Dim batch) {
    return std::ranges::count(constraints, sameSize(batch, 1), &Constraint::condition) > 0;
  };
  const std::set<std::string> batches = batchSymbols(module);
  std::map<NodeId, std::string> found;
  for (const Node* node : module.allNodes()) {
    if (!node->is("Reshape") || batches.empty()) continue;
    const Type source = typeOf(node->operand(0));
    const Type result = typeOf(node->result());
    const auto target = typeOf(node->operand(1)).contents;
    if (!target || target->exact.size() < 2 || target->exact.at(0) != 1 || !source.dims ||
        source.dims->size() < 2 || !result.dims)
      continue;
    const Dim batch = source.dims->front();
    if (!batches.contains(symbolOf(batch).value_or("")) ||
        std::ranges::count(*result.dims, batch) > 0 ||
        std::ranges::count(result.symbols(), batch.toString()) == 0 || !isLost(batch) ||
        isFixed(batch))
      continue;
    found[node->id] =
        cat(describe(*node), lineRemarkOf(node->authorship),
            " swallows the batch: its target shape ", toString(target->exact.toInts()), " turns ",
            source.toString(), " into ", result.toString(), ". With ", batch.toString(),
            " above 1, the samples are run together as one, and no error is raised.");
  }
  return found;
}

}  // namespace irscope
