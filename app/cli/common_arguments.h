#pragma once

#include "app/cli/command.h"

namespace irscope::cli {

/// The options of every command, as typed.
struct CommonArguments {
  Request request;
  std::vector<std::string> dims;
  std::vector<std::string> dimsIfPresent;
  std::vector<std::string> shapes;
  std::vector<std::string> skipped;
  std::vector<std::string> passes;
  std::string target;
  std::string toolchain;
  std::string pipeline;
  std::string layout;
  std::string precision;
  std::vector<std::string> kept;
  std::vector<std::string> toolchainOptions;

  void declare(Flags& flags);
  /// Throws an `Error` that names the flag.
  Request resolve() const;

 private:
  /// The flags go on top of what a workspace has.
  PipelineOptions optionsOver(PipelineOptions options) const;
};

/// What `--dim-if-present` says of a size that the model lacks.
std::string noteOnAbsentDim(const std::string& name);

}  // namespace irscope::cli
