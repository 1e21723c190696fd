#pragma once

#include "core/compiler/ir/module.h"

namespace irscope::ort {

/// The tensors of a stage that stand for the model's own in another layout or precision. `before`
/// is the stage before it, with its types.
std::map<std::string, TwinTensor> findTwins(const Module& before, const Module& written);

}  // namespace irscope::ort
