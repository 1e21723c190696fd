#include "core/compiler/passes/passes.h"

namespace irscope {
namespace {

void run(Rewriter& rewriter, const Progress& /*progress*/) {
  for (const Node* original : rewriter.base()->allNodes()) {
    const Node* node = rewriter.find(original->id);
    if (node && node->role != Role::Argument && !node->results.empty() &&
        rewriter.isUnused(node->id))
      rewriter.transact("erase-unused", {node->id}, [&] { rewriter.eraseIfUnused(node->id); });
  }
}

}  // namespace

Pass dce() { return {"dce", "Removes whatever no output needs.", run}; }

}  // namespace irscope
