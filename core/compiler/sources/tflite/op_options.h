#pragma once

#include "core/compiler/ir/attributes.h"
#include "core/compiler/sources/tflite/flat_table.h"

namespace irscope::tflite {

/// "CONV_2D"; empty for a code that is newer than this list.
std::string builtinName(int32_t code);

/// The options of an operator, under the schema's names.
Attributes optionsOf(const FlatTable& op);

}  // namespace irscope::tflite
