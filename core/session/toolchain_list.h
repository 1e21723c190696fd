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
};

/// Starts each to ask for its version, in that interpreter if one is given.
std::vector<ToolchainStatus> listToolchains(const std::string& python,
                                            const Progress& progress = Progress::none());

}  // namespace irscope
