#pragma once

#include "core/compiler/ir/tensor.h"
#include "core/compiler/sources/tflite/flat_table.h"

namespace irscope::tflite {

/// A tensor of which the file stores only `values`, with its zeros written out.
Tensor densified(const FlatTable& sparsity, std::string_view values, DType dtype,
                 const Shape& shape);

}  // namespace irscope::tflite
