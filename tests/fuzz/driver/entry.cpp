// What libFuzzer calls. IRSCOPE_FUZZ_TARGET names the target; without it, the targets are listed.
// The target's seeds are written to the folder IRSCOPE_FUZZ_SEEDS, if that is set.

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/platform/files.h"
#include "core/support/text.h"
#include "tests/fuzz/mutation.h"
#include "tests/fuzz/targets.h"

using namespace irscope;
using namespace irscope::fuzz;

namespace {

const fuzz::Target* chosen = nullptr;

std::string asText(const uint8_t* data, size_t size) { return {data, data + size}; }

}  // namespace

// A sanitiser's own operator new ends the program where the real one throws.
void* operator new(size_t size) {
  constexpr size_t kLargestAllocation = 256 << 20;
  void* block = size <= kLargestAllocation ? std::malloc(size) : nullptr;
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, size_t) noexcept { std::free(block); }

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's and the sanitisers'.
extern "C" {

const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=256:alloc_dealloc_mismatch=0:"
         "detect_leaks=0:detect_container_overflow=0:malloc_context_size=0";
}
const char* __ubsan_default_options() { return "print_stacktrace=1"; }

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("IRSCOPE_FUZZ_TARGET");
  const auto found = std::ranges::find(targets(), name ? name : "", &fuzz::Target::name);
  if (found == targets().end()) {
    std::puts(join(targets(), " ", [](const fuzz::Target& target) { return target.name; }).c_str());
    std::exit(name ? 2 : 0);
  }
  chosen = &*found;
  if (const char* folder = std::getenv("IRSCOPE_FUZZ_SEEDS"))
    for (size_t i = 0; const std::string& seed : chosen->seeds())
      writeFileAtomically(cat(folder, "/seed-", i++), seed);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  isAccepted(*chosen, asText(data, size));
  return 0;
}

/// Changing bytes seldom leaves a model that parses, so half the changes go by fields and words.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (seed % 2 == 0 || size == 0) return LLVMFuzzerMutate(data, size, most);
  Random random(seed);
  return mutate({asText(data, size)}, random).copy(reinterpret_cast<char*>(data), most);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* a, size_t sizeOfA, const uint8_t* b, size_t sizeOfB,
                                 uint8_t* result, size_t most, unsigned seed) {
  Random random(seed);
  return mutate({asText(a, sizeOfA), asText(b, sizeOfB)}, random)
      .copy(reinterpret_cast<char*>(result), most);
}
}
// NOLINTEND(readability-identifier-naming)
