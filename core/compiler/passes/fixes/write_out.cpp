#include <algorithm>
#include <array>

#include "core/compiler/passes/canonical/composites.h"
#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

bool writeOutAny(const Match& match) {
  const Node& node = match.root();
  if (!match.rewriter().base()->find(node.id)) return false;
  const auto composite = std::ranges::find(composites(), node.kind, &Composite::kind);
  return composite != composites().end() ? writeOut(match, *composite) : writeOutAsSpecified(match);
}

/// It runs ahead of folding, since the specification's bodies compute their own sizes.
FixPass writingOut(std::string family, const std::string& what, int rank,
                   std::vector<std::string_view> kinds) {
  std::vector<Pattern> patterns;
  patterns.reserve(kinds.size());
  for (const std::string_view kind : kinds) patterns.push_back({"write-out", kind, writeOutAny});
  return {.id = "write-out-" + std::move(family),
          .title = "Write out " + what + " in simple ops",
          .rank = rank,
          .pass = patternPass({}, "Each is replaced by the formula that defines it.",
                              std::move(patterns)),
          .removedKinds = std::move(kinds),
          .needsTarget = true,
          .after = FixPass::After::Inference};
}

FixPass writeOutAttention() {
  return writingOut("attention", "Attention and RotaryEmbedding", 11,
                    {"Attention", "RotaryEmbedding"});
}

FixPass writeOutNorms() {
  return writingOut("norms", "the normalisations", 12,
                    {"LayerNormalization", "RMSNormalization", "GroupNormalization",
                     "InstanceNormalization", "MeanVarianceNormalization"});
}

FixPass writeOutActivations() {
  return writingOut("activations", "the composite activations", 13,
                    {"Gelu", "HardSwish", "Swish", "Mish", "Celu", "Selu", "Softsign", "LogSoftmax",
                     "ThresholdedRelu", "Shrink"});
}

FixPass writeOutReductions() {
  return writingOut("reductions", "Sum and the composite reductions", 14,
                    {"Sum", "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceSumSquare"});
}

const std::array kWritingOut{FixRegistration(writeOutAttention), FixRegistration(writeOutNorms),
                             FixRegistration(writeOutActivations),
                             FixRegistration(writeOutReductions)};

}  // namespace
}  // namespace irscope
