#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace irscope {

std::string toBase64(std::string_view bytes);
/// Empty if it is not base64.
std::optional<std::string> fromBase64(std::string_view text);

}  // namespace irscope
