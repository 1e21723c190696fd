#pragma once

#include <cstddef>
#include <functional>

namespace irscope {

/// The first of `count` candidates that is bad, given that the last one is.
inline size_t firstBad(size_t count, const std::function<bool(size_t)>& isBad) {
  size_t low = 0;
  for (size_t high = count - 1; low < high;) {
    const size_t middle = (low + high) / 2;
    if (isBad(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace irscope
