#pragma once

#include <string>
#include <string_view>

#include "core/compiler/ir/node.h"

/// Attribute values, element types and constants, which the formats write much alike.
namespace irscope::dumps {

/// A number, a string or a list of numbers, however it is wrapped: `[[0, 1], [0, 1]]`, `0.5f`,
/// `dense<2> : tensor<2xi64>`, `array<i64: 1, 2>`, `True`. Anything else stays as text.
Attribute parseAttribute(std::string_view text);

/// Text with runs of space made one. If it is long, its start and a digest of the whole.
std::string abridged(std::string_view text, size_t limit = 200);

/// "float32", "f32", "si8", "s32", "i1", "pred". Unknown for anything else.
DType parseElementType(std::string_view name);

Type otherType(std::string_view text);
/// An integer, else a `?`.
Dim parseExtent(std::string_view text);

/// Gives a constant the attribute "value" and, if that lists its elements, its data.
void setConstantValue(Node& constant, std::string_view text);

}  // namespace irscope::dumps
