#pragma once

#include <string>

#include "core/compiler/ir/module.h"
#include "core/compiler/sources/onnx/import.h"

namespace onnx {
class ModelProto;
}

namespace irscope {

class MappedFile;

/// Parses the bytes of a file, which may be compressed or text. If they are no ONNX model, the
/// `Error` says what they seem to be instead. A `source` that maps them gives back its memory as
/// they are read, so that the weights are not held twice.
void parseModel(std::string_view bytes, onnx::ModelProto& model,
                const MappedFile* source = nullptr);

/// The same model as plain protobuf, which is all that other tools read.
std::string binaryFormOf(std::string_view bytes);

/// Takes the weights out of `model`. External ones are looked for beside `path`.
ModulePtr importModel(onnx::ModelProto& model, const std::string& path, OutsideData outside);

}  // namespace irscope
