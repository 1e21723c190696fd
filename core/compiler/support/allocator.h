#pragma once

namespace irscope {

/// Hands the memory that has been freed back to the system.
void releaseFreedMemory();

/// From now on, blocks of up to 32 MiB are kept for reuse until `releaseFreedMemory`. For work that
/// makes and drops many: fresh pages cost more than the arithmetic on them.
void reuseLargeBlocks();

}  // namespace irscope
