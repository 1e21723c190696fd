#pragma once

#include <filesystem>

#include "core/runtime/inputs/input_files.h"

namespace irscope {

/// The user's own inputs for a model, read one sample at a time.
class Dataset {
 public:
  /// `path` is a folder of samples, which may lie in folders of their own; one file whose arrays
  /// hold the samples along their first axis; or one sample. Throws an `Error` if it holds none.
  Dataset(const std::string& path, const Module& model, ImageOptions images);

  size_t size() const { return names_.size(); }
  const std::string& nameOf(size_t sample) const { return names_[sample]; }
  /// With every input of `model`, in its types. Throws an `Error` that names the file and the
  /// cause.
  NamedTensors read(size_t sample, const Module& model) const;

 private:
  void addFolder(const std::filesystem::path& folder, size_t inputCount);
  bool openStack(const Module& model);
  NamedTensors readRow(size_t row, const Module& model) const;

  std::filesystem::path path_;
  ImageOptions images_;
  std::vector<std::string> names_;
  bool isFolder_;
  /// For each input, all its samples.
  NamedTensors stack_;
};

/// `problems` has a sentence for each.
[[noreturn]] void failForEverySample(const std::vector<std::string>& problems);

}  // namespace irscope
