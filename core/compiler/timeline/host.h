#pragma once

#include <map>
#include <string>

namespace irscope {

/// Where another's compiler or runtime runs, and how long it may take.
struct Host {
  /// The interpreter that has it; empty for the bundled one.
  std::string python;
  /// After so long without an answer it is stopped; 0 for never.
  double patienceSeconds = 0;
  /// The user has set that, so it holds for starting up too.
  bool isPatienceChosen = false;
  /// The options of a vendor's toolchain, by its own names.
  std::map<std::string, std::string> settings;
};

}  // namespace irscope
