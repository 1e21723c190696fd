#include "core/compiler/ir/weights.h"
#include "core/compiler/passes/framework/pass.h"

namespace irscope {
namespace {

void bindParameters(Rewriter& rewriter, bool keepsDefaults) {
  for (const Node* node : rewriter.base()->allNodes()) {
    if (node->role != Role::Parameter) continue;
    if (keepsDefaults && rewriter.info().defaults.contains(node->id)) {
      rewriter.decline("bind-parameter", node->id, "it is an input, which a caller may feed");
      continue;
    }
    if (!node->data) {
      rewriter.decline("bind-parameter", node->id, "its data could not be read");
      continue;
    }
    rewriter.transact("bind-parameter", {node->id},
                      [&] { rewriter.update(node->id, makeConstant); });
  }
}

/// Until then, nothing may rely on an initializer's values: not even a slice on its bounds.
Pass bindParams(const PipelineOptions& options) {
  return reading<&PipelineOptions::keepsDefaults>(
      {"bind-params", "Makes the initializers constants, so that passes can read them.",
       [keeps = options.keepsDefaults](Rewriter& rewriter, const Progress&) {
         bindParameters(rewriter, keeps);
       },
       Phase::Read});
}

const PassRegistration kBindParams{bindParams};

}  // namespace
}  // namespace irscope
