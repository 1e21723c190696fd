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
};

}  // namespace irscope
