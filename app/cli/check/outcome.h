#pragma once

#include <string>
#include <vector>

#include "app/cli/check/gates.h"
#include "app/cli/json.h"

namespace irscope::cli {

/// What one gate found in one model.
struct Outcome {
  /// From the best to the worst. `Error` is for a model that could not be checked.
  enum class Status : uint8_t { Passed, Failed, Error };

  const Gate* gate = nullptr;
  /// As it was given or found.
  std::string file;
  /// The same from the folder of the gates file, so that it holds in any working folder.
  std::string model;

  Status status = Status::Error;
  /// By `Measure::key`, and `verdict`.
  Json measures = Json::object();
  /// One line.
  std::string summary;
  /// All that the subcommand printed.
  std::string report;
  double seconds = 0;

  /// Set by a baseline: what is worse or better than there, or that it is not there.
  std::vector<std::string> worse;
  std::vector<std::string> better;
  bool isNew = false;

  bool isFine() const { return status == Status::Passed && worse.empty(); }
};

std::string_view nameOf(Outcome::Status status);

/// Fills `outcome` in from a process of its own, so that no model's crash or hang ends the others.
void runGate(Outcome& outcome, const std::string& python, int threads);

}  // namespace irscope::cli
