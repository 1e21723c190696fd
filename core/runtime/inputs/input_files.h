#pragma once

#include "core/runtime/inputs/image_input.h"
#include "core/runtime/inputs/inputs.h"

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

/// As that for one path, with each array conformed to its input.
NamedTensors readSample(const std::string& path, const Module& module, const ImageOptions& images);

/// In the input's width, and with a batch axis if it lacks one. Other differences stay.
Tensor conformedTo(const Type& input, Tensor tensor);

}  // namespace irscope
