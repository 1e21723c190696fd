#include "core/compiler/passes/pipeline.h"

#include <algorithm>

#include "core/compiler/passes/fix_passes.h"
#include "core/compiler/passes/passes.h"
#include "core/compiler/support/error.h"

namespace irscope {
namespace {

using Options = const PipelineOptions&;

/// Marks a pass as reading these options, so that changing them computes its stage again.
template <auto... members>
Pass reading(Pass pass) {
  pass.agrees = [](Options a, Options b) { return ((a.*members == b.*members) && ...); };
  return pass;
}

/// `what` is the choice that switches the pass on.
Pass onlyIf(bool isChosen, std::string_view what, Pass pass) {
  if (isChosen) return pass;
  return {pass.name, cat("Idle until ", what, " is chosen. ", pass.summary)};
}

std::vector<Pass> defaultPipeline(Options options) {
  using O = PipelineOptions;
  const bool hasTarget = options.target != nullptr;
  std::vector<Pass> passes{
      inlineFunctions(),
      bindParams(),
      inferShapes(),
      foldConstants(),
      dynamicToStatic(),
      foldBatchNorm(),  // After folding: weights and statistics are often computed from constants.
      reading<&O::target>(decompose(options.target)),
      canonicalize(),
      cse(),
      dce(),
      reading<&O::channelsLast>(onlyIf(options.channelsLast, "NHWC", convertLayout())),
      reading<&O::precision, &O::keptInF32>(
          onlyIf(options.precision != DType::F32, "a lower precision",
                 mixedPrecision(options.precision, options.keptInF32))),
      reading<&O::target>(onlyIf(hasTarget, "a target", annotateTarget(options.target))),
      reading<&O::target>(onlyIf(hasTarget, "a target", mergeRegions(options.target))),
      partition(),
      fuse(),  // After partitioning: a kernel stays within one partition.
  };
  for (const auto& custom : options.customPasses)
    passes.insert(std::ranges::find(passes, "cse", &Pass::name),
                  reading<&O::customPasses>(*custom));
  return passes;
}

const Pass& passNamed(const std::vector<Pass>& passes, const std::string& name) {
  const auto found = std::ranges::find(passes, name, &Pass::name);
  if (found == passes.end())
    fail("there is no pass '", name,
         "'; the passes are: ", join(passes, ", ", [](const Pass& pass) { return pass.name; }));
  return *found;
}

}  // namespace

std::vector<Pass> makePipeline(const PipelineOptions& options) {
  const std::vector<Pass> known = defaultPipeline(options);
  std::vector<Pass> pipeline = options.passes ? std::vector<Pass>{} : known;
  for (const std::string& name : options.passes.value_or(std::vector<std::string>{}))
    pipeline.push_back(passNamed(known, name));
  // Fixes are written for standard ops, so they run ahead of the changes of layout and precision.
  const auto graphEnd = pipeline.begin() + graphPassCount(pipeline);
  auto place = std::find_if(pipeline.begin(), graphEnd, [](const Pass& pass) {
    return pass.name == "convert-layout" || pass.name == "mixed-precision";
  });
  for (const std::string& id : options.fixes)
    place = pipeline.insert(place, fixPassNamed(id).pass) + 1;
  for (const std::string& name : options.skipped)
    if (!name.starts_with("fix:")) passNamed(known, name);
  return pipeline;
}

size_t graphPassCount(const std::vector<Pass>& pipeline) {
  const auto lowers = [](const Pass& pass) {
    return pass.name == "annotate-target" || pass.name == "merge-regions" ||
           pass.name == "partition" || pass.name == "fuse";
  };
  size_t count = std::ranges::find_if(pipeline, lowers) - pipeline.begin();
  while (count > 0 && !pipeline[count - 1].run) --count;
  return count;
}

}  // namespace irscope
