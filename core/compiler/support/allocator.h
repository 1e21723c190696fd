#pragma once

namespace irscope {

/// Hands the memory that has been freed back to the system.
void releaseFreedMemory();

/// Unmaps the pages of code that have been run, of which LLVM alone has 30 MB. Those that are
/// needed again come back from the page cache.
void releaseCodePages();

}  // namespace irscope
