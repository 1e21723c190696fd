#pragma once

#include "app/cli/check/outcome.h"

// What `check` says at its end, for each kind of reader.
namespace irscope::cli {

struct CheckReport {
  /// By model, then by gate.
  std::vector<Outcome> outcomes;
  /// Sentences on what was not checked.
  std::vector<std::string> notes;
  bool hasBaseline = false;

  bool isFine() const;
};

void printCheck(const CheckReport& report);
Json checkAsJson(const CheckReport& report);
std::string checkAsMarkdown(const CheckReport& report);
std::string checkAsJUnit(const CheckReport& report);

}  // namespace irscope::cli
