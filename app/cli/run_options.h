#pragma once

#include "app/cli/command.h"
#include "core/runtime/inputs/input_files.h"

namespace irscope::cli {

/// The flags that `run` and `compare` share.
class RunOptions {
 public:
  void declare(Flags& flags);

  EngineKind engine() const { return parseEngineKind(engine_); }
  int threads() const;
  uint64_t seed() const { return seed_.value_or(0); }

  /// The tensors that the user's files give for a model's inputs.
  NamedTensors readInputs(const Module& module) const;
  /// Whether `readInputs` reads this file.
  bool reads(const std::string& path) const;

 private:
  std::vector<InputFile> inputFiles() const;
  ImageOptions imageOptions() const;

  std::string archive_;
  std::vector<std::string> assignments_;
  std::string engine_{nameOf(EngineKind::Compiled)};
  std::optional<int64_t> threads_;
  std::optional<int64_t> seed_;
  std::string imageResize_ = "stretch";
  std::string imageOrder_ = "rgb";
  std::optional<double> imageScale_;
  std::string imageMean_ = "0";
  std::string imageDeviation_ = "1";
};

/// Throws an `Error` if the file is a dump.
TimelinePtr openModel(const std::string& path, const PipelineOptions& options);

/// The lines on assumed sizes and on delegation, where there is anything to say.
void printCaveats(const std::map<std::string, int64_t>& assumedDims,
                  const std::vector<std::string>& delegated);

}  // namespace irscope::cli
