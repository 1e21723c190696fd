#pragma once

#include <cstddef>

namespace irscope {

/// Hands the memory that has been freed back to the system.
void releaseFreedMemory();

/// From now on, blocks of up to 32 MiB are kept for reuse until `releaseFreedMemory`. For work that
/// makes and drops many: fresh pages cost more than the arithmetic on them.
void reuseLargeBlocks();

/// For a program that brings its own allocator: what `releaseFreedMemory` is to call. Gives true.
bool setCollector(void (*collect)()) noexcept;

/// A large block comes fresh from the system, and faulting it in page by page would take several
/// times as long as filling it.
void preferHugePages(void* block, size_t bytes, size_t least = size_t{32} << 20);

}  // namespace irscope
