#pragma once

#include "core/runtime/comparison/comparison.h"
#include "core/runtime/inputs/image_input.h"

namespace irscope {

struct InputFile {
  /// Empty for a file or folder that names its tensors itself, or that is for the only input.
  std::string name;
  std::string path;
};

/// The tensors that the user's files give for a model's inputs; later files win. Throws an `Error`
/// that names the file and what was expected of it.
NamedTensors readInputFiles(const std::vector<InputFile>& files, const Module& module,
                            const ImageOptions& images = {});

/// Makes the tensors saved at `path` the reference of a request whose run A and `dumpFormat` are
/// set. Inputs among them are used too, unless the request has others.
void useSavedTensors(ComparisonRequest& request, const std::string& path,
                     const Progress& progress = Progress::none());

}  // namespace irscope
