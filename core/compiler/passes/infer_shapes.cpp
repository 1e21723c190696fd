#include "core/compiler/analysis/inference.h"
#include "core/compiler/passes/passes.h"

namespace irscope {

Pass inferShapes() {
  return {"infer-shapes", "Gives every tensor its type. Later passes keep the types current.",
          [](Rewriter& rewriter, const Progress&) { inferTypes(rewriter); }};
}

}  // namespace irscope
