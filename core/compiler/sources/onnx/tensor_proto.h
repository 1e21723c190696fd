#pragma once

#include <string>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// A `TensorProto`, as the `.pb` files of ONNX's test data hold.
std::string serialiseOnnxTensor(const Tensor& tensor, const std::string& name);

}  // namespace irscope
