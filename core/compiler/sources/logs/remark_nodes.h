#pragma once

#include "core/compiler/ir/module.h"
#include "core/compiler/timeline/remark.h"

namespace irscope::dumps {

/// Sets a remark's `op` and `nodes`. Where several ops of `function` fit it equally, it gets none.
Remark withNodes(Remark remark, const Module& module, std::string_view function);

}  // namespace irscope::dumps
