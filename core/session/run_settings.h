#pragma once

#include "core/runtime/inputs/input_files.h"
#include "core/runtime/tensors/saved_tensor.h"

namespace irscope {

/// What the user has chosen to feed a model, and how strictly to judge it.
struct RunSettings {
  std::vector<InputFile> files;
  ImageOptions images;
  uint64_t seed = 0;
  std::vector<Trial> trials = allTrials();
  std::optional<double> tolerance;
  SavedFormat savedFormat;
  /// 0 for one a core.
  int threads = 0;
};

}  // namespace irscope
