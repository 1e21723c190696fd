#pragma once

#include <functional>

#include "app/cli/command.h"

namespace irscope::cli {

/// Runs the subcommand that the arguments name, or `openWindow` if they name none. Gives the
/// process's exit status.
int runCommandLine(int argc, char** argv, const std::function<Exit(const Request&)>& openWindow);

}  // namespace irscope::cli
