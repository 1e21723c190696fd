#pragma once

#include <map>
#include <string>
#include <string_view>

namespace irscope {

/// The arrays in what Polygraphy's `--save-outputs` or `--save-inputs` wrote, by name, each as the
/// bytes of a NumPy file: those of the first runner's first iteration. Throws an `Error`.
std::map<std::string, std::string> parsePolygraphy(std::string_view json);

}  // namespace irscope
