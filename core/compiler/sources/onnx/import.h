#pragma once

#include <string>
#include <string_view>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Whether external weights may lie outside the model's folder.
enum class OutsideData : uint8_t { Refused, Allowed };

/// Reads an ONNX file. Initializers become parameters, and ops of older opsets take their current
/// form. Throws an `Error` that names the file and the cause.
ModulePtr importOnnx(const std::string& path, OutsideData outside = OutsideData::Refused);

/// Likewise from the bytes of the file, which may be in ONNX's text syntax. `path` is for messages.
ModulePtr importOnnxBytes(std::string_view bytes, const std::string& path,
                          OutsideData outside = OutsideData::Refused);

/// Reads a serialised `TensorProto`, and its name if `name` is given.
Tensor parseOnnxTensor(std::string_view bytes, std::string* name = nullptr);

}  // namespace irscope
