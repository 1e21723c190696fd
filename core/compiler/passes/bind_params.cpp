#include "core/compiler/passes/passes.h"

namespace irscope {
namespace {

void run(Rewriter& rewriter, const Progress& /*progress*/) {
  for (const Node* node : rewriter.base()->allNodes()) {
    if (node->role != Role::Parameter) continue;
    if (!node->data) {
      rewriter.decline("bind-parameter", node->id, "its data could not be read");
      continue;
    }
    rewriter.transact("bind-parameter", {node->id}, [&] {
      rewriter.update(node->id, [](Node& bound) {
        bound.role = Role::Constant;
        bound.op = "Constant";
        bound.results[0].type = Type::of(bound.data);
      });
    });
  }
}

}  // namespace

Pass bindParams() {
  return {"bind-params", "Makes the initializers constants, so that passes can read them.", run};
}

}  // namespace irscope
