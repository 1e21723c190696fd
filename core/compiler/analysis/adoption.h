#pragma once

#include "core/compiler/ir/rewriter.h"

namespace irscope {

/// Makes a stage that another's compiler wrote continue the one before, as if a pass of ours had
/// made it. A node that both have keeps its id and its weights, and what changed is put on record
/// as rewrites named `rule`. Nodes are known by their names and those of their results, so that
/// record is inferred. `written` has its parameters bound, and `twins` are those that it holds.
/// The outcome is `before` itself if nothing changed.
Rewriter::Outcome adoptStage(const ModulePtr& before, const Module& written,
                             std::map<std::string, TwinTensor> twins, const std::string& rule);

}  // namespace irscope
