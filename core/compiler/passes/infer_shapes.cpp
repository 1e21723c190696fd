#include "core/compiler/analysis/inference.h"
#include "core/compiler/passes/framework/pass.h"

namespace irscope {

namespace {

Pass inferShapes(const PipelineOptions& /*options*/) {
  return {"infer-shapes", "Gives every tensor its type. Later passes keep the types current.",
          [](Rewriter& rewriter, const Progress&) { inferTypes(rewriter); }, Phase::Read};
}

const PassRegistration kInferShapes{inferShapes};

}  // namespace
}  // namespace irscope
