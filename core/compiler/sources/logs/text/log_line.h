#pragma once

#include <cstdint>
#include <string_view>

namespace irscope::dumps {

struct LogLine {
  /// Without colour codes and trailing space.
  std::string_view text;
  /// Its bytes in the file, the line ending included.
  uint64_t begin = 0;
  uint64_t end = 0;
  uint32_t number = 0;
};

}  // namespace irscope::dumps
