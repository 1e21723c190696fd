#pragma once

#include "core/compiler/ir/module.h"

namespace irscope {

/// A model with each standard op written as that opset has it: the reverse of `upgradeNode`. It is
/// good only for `saveOnnx`. Throws an `Error` that names the first node which cannot be.
ModulePtr spelledIn(const ModulePtr& module, int opset);

/// Whether it means something only in the opset of its file.
bool keepsOldMeaning(const Node& node);

/// The values of a constant, of an initializer that no caller can feed, or that inference knows.
Tensor knownData(const NodeTable& table, Value value);

}  // namespace irscope
