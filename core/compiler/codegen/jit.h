#pragma once

#include <cstddef>

#include "core/compiler/codegen/loop_nest.h"

namespace irscope {

/// Runs a body over a tile. Both arrays have one entry a stream; strides are in elements.
using LoopFunction = void (*)(std::byte* const* buffers, const int64_t* rowStrides, int64_t rows,
                              int64_t columns);

/// Machine code for this host. Equal bodies are compiled once, and kept until the process ends. Any
/// thread may call.
LoopFunction compileLoop(const LoopBody& body);

}  // namespace irscope
