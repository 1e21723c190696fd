#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/cli/check/measures.h"

namespace irscope::cli {

/// A subcommand to run on each model, and what its figures may be.
struct Gate {
  std::string name;
  std::string subcommand;
  /// Wildcards. With no `models` it is for all.
  std::vector<std::string> models;
  std::vector<std::string> excepted;
  /// Flags with their values; a switch has none.
  std::vector<std::pair<std::string, std::optional<std::string>>> options;
  std::string reference;
  std::map<const Measure*, double> limits;
  int64_t timeoutSeconds = 0;
  /// Of the file, from which its paths are taken.
  std::filesystem::path folder;

  /// `model` is a path from `folder`. No gate applies to its own reference.
  bool appliesTo(const std::string& model) const;
  /// The words after the subcommand's name.
  std::vector<std::string> argumentsFor(const std::string& model) const;
};

/// In the order of the subcommands, then of the file. Throws an `Error` with the file, the line and
/// the cause.
std::vector<Gate> readGates(const std::string& path);

}  // namespace irscope::cli
