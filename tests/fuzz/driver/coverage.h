#pragma once

#include <cstddef>
#include <cstdint>

namespace irscope::fuzz {

/// The branches that instrumented code has taken, by a hash of their two ends.
struct Coverage {
  static constexpr size_t kSlots = size_t{1} << 21;

  uint8_t isSeen[kSlots];
  size_t seen;
};

/// Nothing is recorded until this is called.
void recordCoverageIn(Coverage& coverage);

}  // namespace irscope::fuzz
