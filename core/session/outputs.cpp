#include "core/session/outputs.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/passes/pins.h"
#include "core/runtime/comparison/difference.h"

namespace irscope {

NamedTensors outputsOfRun(std::string_view engine, const ModulePtr& module,
                          const NamedTensors& inputs, const Progress& progress,
                          const std::set<std::string>& watched, const std::string& file) {
  NamedTensors tensors;
  const auto running = makeEngine(engineNamed(engine), module, {.originalFile = {file}});
  running->start(inputs, {watched, [&](const std::string& name, const Tensor& tensor) {
                            tensors[name] = tensor;
                          }});
  while (running->advance(progress)) continue;
  for (const auto& [name, tensor] : running->outputs()) tensors[name] = tensor;
  return tensors;
}

int64_t macsOfRun(const ModulePtr& module, const NamedTensors& inputs, const Progress& progress) {
  Pins pins;
  for (const NodeId id : module->entry()->body().arguments)
    pins.shapes[module->node(id).name] = requireInput(inputs, module->name({id, 0})).shape();
  const ModulePtr pinned = withTypes(applyPins(module, pins));
  int64_t total = 0;
  bool isKnown = true;
  for (const Node* node : pinned->allNodes()) {
    const auto macs = node->isOp() ? macsOf(*pinned, *node) : 0;
    isKnown &= macs.has_value();
    total += macs.value_or(0);
  }
  if (isKnown) return total;
  total = 0;
  const auto engine = makeEngine(engineNamed("compiled"), module);
  engine->start(inputs, {.onKernel = [&](const KernelRun& kernel) { total += kernel.macs; }});
  while (engine->advance(progress)) continue;
  return total;
}

Discrepancy discrepancyOf(const Tensor& found, const Tensor& expected) {
  const Discrepancy total{INFINITY, INFINITY, 0, false};
  if (!found || !isNumeric(expected.dtype())) return found == expected ? Discrepancy{} : total;
  const bool isPadded = std::ranges::equal(found.shape(), expected.shape(), std::greater_equal());
  if (!isPadded && found.size() != expected.size()) return total;
  const ErrorMeasures error =
      measureError(isPadded ? stridedCopy(found, expected.shape(), stridesOf(found.shape()), 0)
                            : found.reshaped(expected.shape()),
                   expected);
  if (error.clashes > 0) return total;
  const double rounding = !isFloat(expected.dtype())         ? 0
                          : bitWidth(expected.dtype()) == 16 ? 1e-2
                                                             : 1e-4;
  return {.relativeError = error.relativeError,
          .maxAbs = error.maxAbs,
          .cosine = error.cosine,
          .isSlight = error.relativeError <= rounding};
}

}  // namespace irscope
