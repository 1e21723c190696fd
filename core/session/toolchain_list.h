#pragma once

#include <string>
#include <vector>

#include "core/toolchains/toolchain.h"

namespace irscope {

struct ToolchainStatus {
  const Toolchain* toolchain = nullptr;
  /// Empty if it is not available.
  std::string version;
  /// Why not.
  std::string problem;
  /// Where `installToolchain` would put it. Empty for one that comes with irscope.
  std::string home;
};

/// Starts each to ask for its version, in that interpreter if one is given.
std::vector<ToolchainStatus> listToolchains(const std::string& python,
                                            const Progress& progress = Progress::none());

/// What installing it would fetch, under which licence, and where to. Throws an `Error` for one
/// that comes with irscope.
std::string describeInstallation(const std::string& name);

/// Into an environment of its own, which `python` makes if it is given.
ToolchainStatus installToolchain(const std::string& name, const std::string& python,
                                 const Progress& progress = Progress::none());

}  // namespace irscope
