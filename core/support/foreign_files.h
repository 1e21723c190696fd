#pragma once

#include <string>
#include <string_view>

namespace irscope {

/// What a file that irscope cannot read is instead, and what to do about it: "it is a web page; …".
/// Empty if its first bytes are nothing familiar.
std::string explainForeignFile(std::string_view bytes);

}  // namespace irscope
