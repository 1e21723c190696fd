#pragma once

#include <map>
#include <string>

#include "core/runtime/diagnosis/diagnosis.h"

namespace irscope {

/// The smallest part of the user's own file on which another's compiler still goes wrong.
struct BugReport {
  /// The contents of each file, by its path within the folder.
  std::map<std::string, std::string> files;
  int64_t ops = 0;
};

/// For a diagnosis whose bisection is of direct runs. Each part is tried with the compiler. Throws
/// an `Error` if none shows the difference.
BugReport makeBugReport(const Diagnosis& diagnosis, const Progress& progress);

}  // namespace irscope
