#pragma once

#include "core/compiler/passes/framework/pass.h"

namespace irscope {

/// Turns the ops of a model that `awaitsConversion` into ours, one rewrite for each.
Pass conversionPass(const Module& model);

/// A model in our ops; itself if it already is.
ModulePtr converted(const ModulePtr& model);

/// The file's own ops, with the types that inference finds for what they become.
ModulePtr withConvertedTypes(const ModulePtr& model);

/// Throws an `Error` that names the file's ops that are still in a model, and why.
void requireConverted(const Module& model);

}  // namespace irscope
