#pragma once

#include <charconv>
#include <cmath>
#include <string_view>
#include <vector>

namespace irscope {

/// "0.485, 0.456" in any locale. Empty unless all of it is finite numbers.
inline std::vector<double> parseNumbers(std::string_view text) {
  std::vector<double> numbers;
  for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), numbers.emplace_back());
    if (error != std::errc() || !std::isfinite(numbers.back())) return {};
    at = end - text.data();
  }
  return numbers;
}

}  // namespace irscope
