#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// The part of a serialised model's main graph that computes `outputs` from `inputs`, which lend it
/// their types. Its nodes, opsets and IR version stay as they are, so that a compiler treats it as
/// it did the whole. Weights in other files are taken from `imported`, the same model, and written
/// into it. Throws an `Error` if it would not fit in one file.
std::string cutModel(std::string_view model, const Module& imported,
                     const std::map<std::string, Tensor>& inputs,
                     const std::vector<std::string>& outputs);

}  // namespace irscope
