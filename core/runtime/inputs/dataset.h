#pragma once

#include "core/runtime/inputs/input_files.h"

namespace irscope {

/// The user's own inputs for a model, read one sample at a time.
class Dataset {
 public:
  /// `path` is a folder with a file or a folder for each sample, one array of samples along its
  /// first axis, or one sample. Throws an `Error` if it holds none.
  Dataset(const std::string& path, ModulePtr model, ImageOptions images);

  size_t size() const { return names_.size(); }
  const std::string& nameOf(size_t sample) const { return names_[sample]; }
  /// With every input of the model. Throws an `Error` that names the file and the cause.
  NamedTensors read(size_t sample) const;

 private:
  bool openStack();

  std::string path_;
  ModulePtr model_;
  ImageOptions images_;
  std::vector<std::string> names_;
  bool isFolder_;
  /// Each one of its rows is a sample of `sampleShape_`.
  NamedTensor stack_;
  Shape sampleShape_;
};

/// `problems` has a sentence for each.
[[noreturn]] void failForEverySample(const std::vector<std::string>& problems);

}  // namespace irscope
