#pragma once

#include <random>
#include <string>

namespace irscope::test {

struct SizedGraph {
  /// In ONNX's text syntax, of the inputs x[n,2,a] and z[n,2,b].
  std::string text;
  /// It has an op in which ONNX Runtime does not hold an empty tensor to the specification.
  bool isLaxWhenEmpty = false;
};

/// A graph of ops that need something of their sizes, with no regard to whether they get it.
SizedGraph randomSizedGraph(std::mt19937& random, int opCount);

}  // namespace irscope::test
