#include "core/compiler/ir/weights.h"
#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

void makeDefaultsConstant(Rewriter& rewriter, const Progress& /*progress*/) {
  for (const NodeId id : rewriter.base()->info().defaults) {
    if (!rewriter.find(id) || !rewriter.node(id).data) continue;
    rewriter.transact("make-constant", {id}, [&] {
      rewriter.mutableInfo().defaults.erase(id);
      rewriter.update(id, makeConstant);
    });
  }
}

FixPass constantInitializers() {
  return {
      .id = "constant-initializers",
      .title = "Make the initializers that are also inputs constant",
      .rank = 5,
      .pass = {.summary =
                   "ONNX Runtime takes such weights for variables. They can then no longer be fed.",
               .run = makeDefaultsConstant},
      .needsTarget = true,
      .after = FixPass::After::Reading};
}

const FixRegistration kConstantInitializers{constantInitializers};

}  // namespace
}  // namespace irscope
