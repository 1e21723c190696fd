#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

namespace {

Pass foldConstants(const PipelineOptions& /*options*/) {
  return patternPass("fold-constants", "Evaluates the ops whose operands are all constant.",
                     {foldConstantOp(), {"constant-if", "If", inlineTakenBranch}});
}

const PassRegistration kFoldConstants{foldConstants};

}  // namespace
}  // namespace irscope
