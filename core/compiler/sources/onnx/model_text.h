#pragma once

#include <string>
#include <string_view>

namespace onnx {
class ModelProto;
}

namespace irscope {

/// Whether a text starts like a model in one of the forms that `onnx.save` writes: ONNX's own
/// syntax, protobuf's text format or JSON.
bool isOnnxText(std::string_view text);

/// Throws an `Error` that says where the syntax is wrong.
void parseModelText(const std::string& text, onnx::ModelProto& model);

}  // namespace irscope
