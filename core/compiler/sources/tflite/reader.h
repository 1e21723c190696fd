#pragma once

#include "core/compiler/ir/module.h"
#include "core/compiler/sources/conversion/model_bytes.h"

namespace irscope::tflite {

/// A function for each signature, in LiteRT's own ops. An op is named after its first result. A
/// tensor whose name is empty or taken gains "#" and its index. Throws an `Error` with the place
/// and the cause.
ModulePtr readModel(const ModelBytes& file);

}  // namespace irscope::tflite
