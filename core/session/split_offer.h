#pragma once

#include "core/session/fixes.h"

namespace irscope {

inline constexpr std::string_view kSplitFix = "split-around-data";

/// What cutting a model's tail off throws away.
struct Loss {
  std::string sentence;
  /// So much of the network that the rest is no use alone.
  bool isHeavy = false;
};

Loss lossOf(const Module& whole, const Module& cut);

/// Empty unless layers follow a step whose sizes depend on data. `pinned` has the inputs' sizes.
std::optional<Fix> splittingFix(const Timeline& timeline, const PipelineOptions& pinned,
                                const Progress& progress);

}  // namespace irscope
