#pragma once

#include <string>

namespace onnx {
class ModelProto;
}

namespace irscope {

/// Parses a file as an ONNX model. If it is none, the `Error` says what it seems to be instead.
void readModelFile(const std::string& path, onnx::ModelProto& model);

}  // namespace irscope
