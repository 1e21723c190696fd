#pragma once

#include <functional>
#include <string>
#include <vector>

namespace irscope::fuzz {

/// One parser, with what reads its result.
struct Target {
  std::string name;
  /// May throw an `Error`, or run out of memory. Anything else that goes wrong is a finding.
  void (*run)(const std::string& input);
  std::function<std::vector<std::string>()> seeds;
};

const std::vector<Target>& targets();

/// False if the input was refused.
bool isAccepted(const Target& target, const std::string& input);

/// The contents of the small files below a folder whose paths hold `part`, in the order of those.
std::vector<std::string> filesIn(const std::string& folder, std::string_view part = {});

}  // namespace irscope::fuzz
