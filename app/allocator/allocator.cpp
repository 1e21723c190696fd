// Small objects come from mimalloc, which keeps those of one size together: passes over a large
// graph run twice as fast as on the C library's heap. Large blocks stay with that, as it gives them
// back to the system at once. Only a program links this: a library must leave the choice to its
// host.

#include <mimalloc.h>

#include <cstdlib>
#include <new>

#include "core/platform/memory.h"

#ifndef __SANITIZE_ADDRESS__

namespace {

[[maybe_unused]] const bool kIsCollected = irscope::setCollector([] { mi_collect(true); });

}  // namespace

void* operator new(size_t size) {
  constexpr size_t kLargestSmallObject = 8192;
  // Later arenas take huge pages, which would double the memory for a small model.
  constexpr size_t kFirstArena = 32 << 20;
  [[maybe_unused]] static const int reserved = mi_reserve_os_memory(kFirstArena, true, false);

  void* block = size <= kLargestSmallObject ? mi_malloc(size) : std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept {
  if (mi_is_in_heap_region(block))
    mi_free(block);
  else
    std::free(block);
}

void operator delete(void* block, size_t /*size*/) noexcept { operator delete(block); }

#endif
