#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace irscope {

/// Where each buffer of a plan is, by `BufferId`.
using Addresses = std::span<std::byte* const>;

/// A kernel that is ready to go.
struct Runnable {
  std::string implementation;
  std::function<void(Addresses)> run;
  /// It has its own copy of its second operand.
  bool hasPackedWeights = false;
};

}  // namespace irscope
