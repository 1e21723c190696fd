#pragma once

#include <map>

#include "app/cli/check/outcome.h"

namespace irscope::cli {

/// The results of an earlier `check`.
class Baseline {
 public:
  /// Throws an `Error` that names the file and the cause.
  explicit Baseline(const std::string& path);

  /// Sets what is worse, better or new in `outcome`.
  void compare(Outcome& outcome) const;
  /// "MODEL (GATE)" for each of its results that is not among these.
  std::vector<std::string> missingFrom(const std::vector<Outcome>& outcomes) const;

  /// A file that holds no times, so that it changes only when a result does.
  static std::string textOf(const std::vector<Outcome>& outcomes);

 private:
  struct Result {
    Outcome::Status status = Outcome::Status::Passed;
    Json measures;
  };

  /// By model and gate.
  std::map<std::pair<std::string, std::string>, Result> results_;
};

}  // namespace irscope::cli
