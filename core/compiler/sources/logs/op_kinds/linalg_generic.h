#pragma once

#include "core/compiler/sources/logs/op_kinds/op_view.h"

namespace irscope::dumps {

/// Works out from its maps and its body what a `linalg.generic` computes. Sets the attribute
/// `kComputes`, and gives the kind; either is left out where the body fits no pattern.
std::string describeGeneric(OpView& op);

}  // namespace irscope::dumps
