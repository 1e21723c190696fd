#include <algorithm>

#include "core/compiler/partition/judge.h"
#include "core/compiler/partition/target_rules.h"
#include "core/compiler/passes/canonical/composites.h"
#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/framework/pattern.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Going by the op's name alone: its limits are for annotate-target to check.
bool takes(const Target& target, const std::string& kind) {
  const auto [first, last] = target.rules->ops.equal_range(kind);
  if (first == last) return target.rules->unlistedOps == Answer::Yes;
  return std::none_of(first, last, [](const auto& entry) {
    return !entry.second.when && entry.second.verdict != Answer::Yes;
  });
}

/// Empty if it is to be decomposed. The CPU has a kernel for every composite but BatchNorm.
std::string whyKeep(const Composite& composite, const Target* target) {
  const std::string kind(composite.kind);
  if (!target) return kind == "BatchNormalization" ? "" : "the CPU runs it whole";
  if (takes(*target, kind)) return cat(target->name, " runs it whole");
  for (const std::string& part : composite.parts)
    if (!takes(*target, part)) return cat(target->name, " would not run its ", part, " either");
  return {};
}

Pass decompose(const PipelineOptions& options) {
  const TargetPtr& target = options.target;
  std::vector<Pattern> patterns;
  for (const Composite& composite : composites())
    patterns.push_back({composite.rule, composite.kind, [&composite, target](const Match& match) {
                          const std::string why = whyKeep(composite, target.get());
                          return why.empty() ? writeOut(match, composite) : match.decline(why);
                        }});
  patterns.push_back(foldConstantOp());
  return reading<&PipelineOptions::target>(patternPass(
      "decompose",
      "Writes out BatchNorm, and the other composite ops that the target lacks, in simple ones.",
      std::move(patterns)));
}

const PassRegistration kDecompose{decompose};

}  // namespace
}  // namespace irscope
