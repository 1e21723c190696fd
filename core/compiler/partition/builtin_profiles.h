#pragma once

#include <string_view>
#include <vector>

namespace irscope {

struct BuiltinProfile {
  std::string_view name;
  std::string_view toml;
};

/// The files of `resources/targets`, by name. Defined by `cmake/EmbedToml.cmake`.
const std::vector<BuiltinProfile>& builtinProfiles();

}  // namespace irscope
