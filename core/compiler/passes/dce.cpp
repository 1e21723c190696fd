#include "core/compiler/passes/framework/pass.h"

namespace irscope {
namespace {

void eraseUnused(Rewriter& rewriter, const Progress& /*progress*/) {
  for (const Node* original : rewriter.base()->allNodes()) {
    const Node* node = rewriter.find(original->id);
    const bool isInput =
        original->role == Role::Argument ||
        (original->role == Role::Parameter && rewriter.info().defaults.contains(original->id));
    if (node && !isInput && !node->results.empty() && rewriter.isUnused(node->id))
      rewriter.transact("erase-unused", {node->id}, [&] { rewriter.eraseIfUnused(node->id); });
  }
}

Pass dce(const PipelineOptions& /*options*/) {
  return {"dce", "Removes whatever no output needs.", eraseUnused};
}

const PassRegistration kDce{dce};

}  // namespace
}  // namespace irscope
