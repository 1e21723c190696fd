#pragma once

#include <cstddef>

#include "core/compiler/codegen/loop_nest.h"

namespace irscope {

/// Runs a body over a tile. `buffers` has one entry a stream. `strides` has each stream's from row
/// to row, and then each stream's from column to column, in elements.
using LoopFunction = void (*)(std::byte* const* buffers, const int64_t* strides, int64_t rows,
                              int64_t columns);

/// Machine code for this host. Equal bodies are compiled once, and kept until the process ends. Any
/// thread may call, and different bodies compile side by side.
LoopFunction compileLoop(const LoopBody& body);

}  // namespace irscope
