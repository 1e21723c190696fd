#pragma once

#include <random>
#include <string>

namespace irscope::test {

/// A valid graph of image ops in ONNX's text syntax, rich in the chains that passes rewrite.
std::string randomGraph(std::mt19937& random, int opCount, const std::string& batch = "1");

}  // namespace irscope::test
