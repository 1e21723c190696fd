#pragma once

#include "core/compiler/ir/authorship.h"

namespace irscope {

/// The frames of a Python traceback, or of the stack that the TorchScript exporter records, as
/// `Authorship::calls` keeps them. Empty if the text is neither.
std::vector<SourceLine> readStackTrace(std::string_view text);

}  // namespace irscope
