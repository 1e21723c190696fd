#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

namespace {

/// One form for what exporters write in many, so that later rules need to know just that one.
Pass canonicalize(const PipelineOptions& /*options*/) {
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

const PassRegistration kCanonicalize{canonicalize};

}  // namespace
}  // namespace irscope
