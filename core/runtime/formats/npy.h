#pragma once

#include <string>
#include <string_view>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// Reads NumPy's format, in either order and endianness. Throws an `Error` with the cause.
Tensor parseNpy(std::string_view bytes);

/// NumPy has no bf16, so that is written as f32. Throws an `Error` for what is not numeric.
std::string serialiseNpy(const Tensor& tensor);

}  // namespace irscope
