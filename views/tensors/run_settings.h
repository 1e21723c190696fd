#pragma once

#include "core/runtime/inputs/input_files.h"

namespace irscope {

/// What the user has chosen to feed a model, and how strictly to judge it.
struct RunSettings {
  std::vector<InputFile> files;
  ImageOptions images;
  uint64_t seed = 0;
  bool triesSigns = true;
  std::optional<double> tolerance;
  DumpFormat dumpFormat;
};

}  // namespace irscope
