#pragma once

#include "core/compiler/sources/conversion/dialect.h"

namespace irscope::tflite {

/// An attribute of a custom op, whose name may be any.
inline constexpr std::string_view kCustomMark = "custom";

const Dialect& dialect();

OpConversions arithmeticConversions();
OpConversions layerConversions();
OpConversions movementConversions();
OpConversions recurrentConversions();

}  // namespace irscope::tflite
