#pragma once

#include <string>

namespace onnx {
class ModelProto;
}

namespace irscope {

/// What ONNX's checker, with its strict inference, holds against a model; empty if nothing. Large
/// weights are not looked at. The model is as it was afterwards.
std::string checkerFaultOf(onnx::ModelProto& model);

/// Whether it has nothing against this file.
bool passesChecker(const std::string& path);

}  // namespace irscope
