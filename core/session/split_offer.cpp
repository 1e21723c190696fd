#include "core/session/split_offer.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/partition/prediction.h"
#include "core/runtime/inputs/inputs.h"

namespace irscope {
namespace {

/// Only the application knows the real one.
constexpr int64_t kUsualFoundLength = 256;

int64_t heavyOpsOf(const Module& module) {
  return std::ranges::count_if(module.allNodes(),
                               [](const Node* node) { return node->isOp() && isHeavy(*node); });
}

void addOutlook(Fix& fix, const std::vector<ModelPart>& parts, const Progress& progress) {
  double macs = 0;
  double offloaded = 0;
  for (const ModelPart& part : parts) {
    const ModulePtr module = atLength(part, kUsualFoundLength, progress);
    fix.dynamicOpsAfter += countOps(*module).dynamic;
    for (const Node* node : module->allNodes())
      if (node->isOp()) macs += static_cast<double>(macsOf(*module, *node).value_or(0));
    if (!fix.options.target) continue;
    const Partitioning prediction = predictPartitions(*module, *fix.options.target);
    fix.partitionsAfter += prediction.partitions.size();
    fix.offloadedOpsAfter += prediction.offloadedOps;
    for (const Partition& partition : prediction.partitions)
      offloaded += static_cast<double>(partition.macs);
  }
  fix.macsShareAfter = macs > 0 ? std::min(offloaded / macs, 1.0) : 0;
}

}  // namespace

Loss lossOf(const Module& whole, const Module& cut) {
  constexpr double kMuch = 0.25;
  const int64_t layers = heavyOpsOf(whole);
  const int64_t lostLayers = layers - heavyOpsOf(cut);
  const auto weights = static_cast<double>(weightBytesOf(whole));
  const double lostWeights =
      weights > 0 ? 1 - static_cast<double>(weightBytesOf(cut)) / weights : 0;
  std::vector<std::string> outputs = outputNamesOf(whole);
  std::erase_if(outputs, [kept = outputNamesOf(cut)](const std::string& name) {
    return std::ranges::count(kept, name) > 0;
  });
  return {cat("It drops ", outputs.size() == 1 ? "the output " : "the outputs ", listed(outputs, 3),
              " and ", counted(countOps(whole).ops - countOps(cut).ops, "op"),
              lostLayers == 0 ? ", none of them a convolution or a matrix product."
                              : cat(", with ", lostLayers, " of the ", layers,
                                    " convolutions and matrix products and ", percent(lostWeights),
                                    " of the weights.")),
          lostLayers > 0 && lostWeights > kMuch &&
              static_cast<double>(lostLayers) > kMuch * static_cast<double>(layers)};
}

std::optional<Fix> splittingFix(const Timeline& timeline, const PipelineOptions& pinned,
                                const Progress& progress) {
  if (!timeline.can(Can::Edit) || timeline.observesPlacement()) return std::nullopt;
  const auto graphOf = [&](const Timeline& of) {
    return withTypes(of.stage(of.defaultStage(), progress)->module);
  };
  const PartNumbers numbers = partsAroundData(OpGraph::ofEntry(*graphOf(timeline)));
  if (std::ranges::count(numbers, 2) == 0) return std::nullopt;

  Fix fix{.id = std::string(kSplitFix),
          .title = "Split the model around its data-dependent step",
          .fidelity = Fidelity::OtherOutputs,
          .options = pinned,
          .split = SplitPlan{.length = kUsualFoundLength}};
  try {
    const std::vector<ModelPart> parts =
        partsOf(*graphOf(*timeline.withOptions(pinned)), *fix.split);
    addOutlook(fix, parts, progress);
    fix.description =
        cat("It makes ", parts.size(),
            " models and drops nothing. Such a step runs on the CPU, and the layers that work on "
            "what it finds are "
            "pinned to a length of ",
            kUsualFoundLength, ", to which the application pads or chunks.",
            pinned.pins == timeline.options().pins
                ? ""
                : cat(" The inputs are pinned to ", describeDims(pinned.pins.dims), '.'),
            " These sizes are guesses: `irscope split --around-data --length N` takes your own.");
  } catch (const Error&) {
    return std::nullopt;
  }
  return fix;
}

}  // namespace irscope
