#pragma once

#include "core/runtime/comparison/comparison.h"

namespace irscope {

/// The smallest piece of run A that still goes wrong when it is fed the reference's values.
struct Reproducer {
  ModulePtr model;
  /// The same piece of the reference; null where that has none.
  ModulePtr reference;
  /// In the order of the model's inputs.
  std::vector<NamedTensor> inputs;
  NamedTensor expected;
  int64_t ops = 0;
};

/// For the first divergence of the request's `comparison`. Throws an `Error` if there is none.
Reproducer makeReproducer(const ComparisonRequest& request, const Comparison& comparison,
                          const Progress& progress = Progress::none());

/// Throws an `Error` unless the folder is empty or does not exist yet.
void checkFolderIsFree(const std::string& folder);

/// `files` holds their contents, by their paths within the folder, which must be free.
void writeNewFolder(const std::string& folder, const std::map<std::string, std::string>& files);
/// Writes `model.onnx` and `test_data_set_0/`, as ONNX's own tests are laid out, and
/// `reference.onnx` if there is one. The folder must be free.
void writeReproducer(const Reproducer& reproducer, const std::string& folder);

}  // namespace irscope
