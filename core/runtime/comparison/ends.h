#pragma once

#include "core/compiler/ir/schedule.h"
#include "core/runtime/engine.h"

// The inputs and outputs of two models. A converter renames them, shuffles them, and changes their
// layouts and types.

namespace irscope {

/// For each input of `b`, the input of `a` that feeds it. Throws an `Error` if none does.
std::vector<NamedValue> partnersOfInputs(const Module& a, const Module& b);
/// For each output of `b`, the output of `a` that it stands for; none if their numbers differ.
std::vector<NamedValue> partnersOfOutputs(const Module& a, const Module& b);

/// `b` with ops in front, so that its inputs have the types and layouts of their partners in `a`.
ModulePtr withInputsLike(const ModulePtr& b, const Module& a);
/// So too, and with the names of the inputs and outputs of `a`, and its outputs' layouts.
ModulePtr withEndsLike(const ModulePtr& b, const Module& a);
/// Puts each of `reals` on the grid of the quantised input of its name.
NamedTensors onGridsOfInputs(const Module& model, NamedTensors reals);
/// A model that takes and gives the reals which its quantised inputs and outputs stand for.
ModulePtr withRealEnds(const ModulePtr& model);

}  // namespace irscope
