#pragma once

#include "core/compiler/analysis/inquiry.h"

namespace irscope {

/// The Reshapes to a constant shape that keep a batch of 1 and put the real batch into another
/// axis, in a model that still runs but whose outputs have lost it. Each comes with a sentence.
std::map<NodeId, std::string> findSwallowedBatches(const Module& module,
                                                   const std::vector<std::vector<Type>>& types,
                                                   const std::vector<Constraint>& constraints);

}  // namespace irscope
