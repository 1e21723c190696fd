#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/passes.h"

namespace irscope {

Pass canonicalize() {
  std::vector<Pattern> patterns = identityPatterns();
  for (const auto& more : std::vector<std::vector<Pattern>>{
           {{"constant-if", "If", inlineTakenBranch}, foldConstantOp()},
           transposePatterns(),
           {{"merge-views", "", mergeViews}},
           slicePatterns(),
           convolutionPatterns()})
    patterns.insert(patterns.end(), more.begin(), more.end());
  return patternPass("canonicalize", "Drops ops that do nothing, and merges chains into one op.",
                     std::move(patterns));
}

}  // namespace irscope
