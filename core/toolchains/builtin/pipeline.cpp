#include "core/toolchains/builtin/pipeline.h"

#include <algorithm>
#include <array>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/support/error.h"

namespace irscope {
namespace {

constexpr auto kDefaultOrder = std::to_array<std::string_view>({
    "inline-functions",
    "bind-params",
    "infer-shapes",
    "fold-constants",
    "dynamic-to-static",
    "fold-batchnorm",  // After folding: weights and statistics are often computed from constants.
    "decompose",
    "canonicalize",
    "cse",
    "dce",
    "convert-layout",
    "mixed-precision",
    "annotate-target",
    "merge-regions",
    "partition",
    "integer-kernels",
    "fuse",  // After partitioning: a kernel stays within one partition.
});

std::vector<Pass> defaultPipeline(const PipelineOptions& options) {
  const std::vector<Pass> registered = registeredPasses(options);
  std::vector<Pass> passes;
  passes.reserve(kDefaultOrder.size());
  for (const std::string_view name : kDefaultOrder) passes.push_back(passNamed(registered, name));
  for (const auto& custom : options.customPasses)
    passes.insert(std::ranges::find(passes, "cse", &Pass::name),
                  reading<&PipelineOptions::customPasses>(*custom));
  return passes;
}

}  // namespace

std::vector<Pass> makePipeline(const PipelineOptions& options) {
  const std::vector<Pass> known = defaultPipeline(options);
  std::vector<Pass> pipeline = options.passes ? std::vector<Pass>{} : known;
  for (const std::string& name : options.passes.value_or(std::vector<std::string>{}))
    pipeline.push_back(passNamed(known, name));
  const auto insertFixes = [&](std::vector<Pass>::iterator place, FixPass::After after) {
    for (const std::string& id : options.fixes) {
      const FixPass& fix = fixPassNamed(id);
      if ((fix.changesSizes ? FixPass::After::Reading : fix.after) == after)
        place = pipeline.insert(place, fix.pass) + 1;
    }
  };
  // Fixes are written for standard ops, so they run ahead of the changes of layout and precision.
  insertFixes(std::ranges::find(pipeline.begin(), pipeline.begin() + graphPassCount(pipeline),
                                Phase::Convert, &Pass::phase),
              FixPass::After::Optimising);
  const auto afterReading = [&] {
    return std::ranges::find_if(pipeline,
                                [](const Pass& pass) { return pass.phase != Phase::Read; });
  };
  const auto inference = std::ranges::find(pipeline, "infer-shapes", &Pass::name);
  insertFixes(inference == pipeline.end() ? afterReading() : inference + 1,
              FixPass::After::Inference);
  insertFixes(afterReading(), FixPass::After::Reading);
  for (const std::string& name : options.skipped)
    if (!name.starts_with("fix:")) passNamed(known, name);
  return pipeline;
}

size_t graphPassCount(const std::vector<Pass>& pipeline) {
  size_t count = std::ranges::find(pipeline, Phase::Partition, &Pass::phase) - pipeline.begin();
  while (count > 0 && !pipeline[count - 1].run) --count;
  return count;
}

}  // namespace irscope
