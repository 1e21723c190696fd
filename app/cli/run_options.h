#pragma once

#include "app/cli/command.h"
#include "core/session/run_settings.h"

namespace irscope::cli {

/// The flags that `run` and `compare` share.
class RunOptions {
 public:
  void declare(Flags& flags);
  /// Without the choice of an engine.
  void declareInputs(Flags& flags);
  void declareImages(Flags& flags);
  void declareThreads(Flags& flags);

  /// Null if none was chosen.
  const EngineKind* engine() const { return engine_.empty() ? nullptr : engineNamed(engine_); }
  /// With the inputs and the seed of the request's workspace, where the flags give none.
  RunSettings settings(const Request& request) const;
  /// Whether the inputs come from this file.
  bool reads(const std::string& path) const;

 private:
  std::vector<InputFile> inputFiles() const;
  ImageOptions imageOptions() const;

  std::string archive_;
  std::vector<std::string> assignments_;
  std::string engine_;
  std::optional<int64_t> threads_;
  std::optional<int64_t> seed_;
  std::string imageResize_ = "stretch";
  std::string imageOrder_ = "rgb";
  std::optional<double> imageScale_;
  std::string imageMean_ = "0";
  std::string imageDeviation_ = "1";
};

/// Says on stderr if neither the toolchain nor one of these engines, which may be null, uses it.
void warnOfIdlePython(const Timeline& timeline, std::initializer_list<const EngineKind*> engines);

/// The lines on assumed sizes and on delegation, where there is anything to say.
void printCaveats(const std::map<std::string, int64_t>& assumedDims,
                  const std::vector<std::string>& delegated);

/// For a run that was given only some of its inputs: the others may have been forgotten.
void warnOfGeneratedInputs(const std::vector<std::string>& names);

}  // namespace irscope::cli
