#pragma once

#include "core/compiler/ir/history.h"
#include "core/compiler/ir/module.h"

namespace irscope {

/// The rewrites that would lead from one stage to the next, whose nodes share their ids. There is
/// one for each tensor that both have, and that they compute differently from other such tensors.
History inferHistory(const Module& before, const Module& after, const std::string& rule);

}  // namespace irscope
