#include "core/platform/memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <memory>

namespace irscope {
namespace {

void (*collector)() = nullptr;

}  // namespace

bool setCollector(void (*collect)()) noexcept {
  collector = collect;
  return true;
}

void releaseFreedMemory() {
  if (collector != nullptr) collector();
  malloc_trim(0);
}

void reuseLargeBlocks() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
}

void preferHugePages(void* block, size_t bytes, size_t least) {
  constexpr size_t kHugePage = 2 << 20;
  if (bytes < least || std::align(kHugePage, kHugePage, block, bytes) == nullptr) return;
  ::madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace irscope
