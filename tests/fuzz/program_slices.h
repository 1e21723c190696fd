#pragma once

#include <string>
#include <vector>

namespace irscope::fuzz {

/// A .pt2 file as small ones that between them compute all its outputs. A program that has few
/// outputs, or that changes a tensor in place, stays whole.
std::vector<std::string> slicesOf(const std::string& program);

}  // namespace irscope::fuzz
