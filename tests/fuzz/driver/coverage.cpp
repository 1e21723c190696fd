#include "tests/fuzz/driver/coverage.h"

namespace irscope::fuzz {
namespace {

Coverage* recorded = nullptr;
uintptr_t previous = 0;

}  // namespace

void recordCoverageIn(Coverage& coverage) { recorded = &coverage; }

/// GCC's -fsanitize-coverage=trace-pc calls this in each basic block. libFuzzer cannot use it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::no_sanitize("address", "undefined")]] void __sanitizer_cov_trace_pc() {
  if (recorded == nullptr) return;
  const auto here = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  uint8_t& isSeen = recorded->isSeen[(here ^ previous * 31) % Coverage::kSlots];
  previous = here;
  recorded->seen += 1 - isSeen;
  isSeen = 1;
}

}  // namespace irscope::fuzz
