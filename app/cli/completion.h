#pragma once

#include <string>
#include <vector>

namespace irscope::cli {

/// Prints what the last of the words after `irscope` may become, one to a line, with a tab before
/// any description. The shells' scripts call this, and offer files where it prints nothing.
void printCompletions(const std::vector<std::string>& words);

}  // namespace irscope::cli
