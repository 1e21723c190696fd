#pragma once

#include <string>
#include <utility>
#include <vector>

namespace irscope {

/// Each has a name, and its bytes.
using ZipMembers = std::vector<std::pair<std::string, std::string>>;

enum class ZipMethod : bool { Store, Deflate };

std::string zipOf(const ZipMembers& members, ZipMethod method);

}  // namespace irscope
