#pragma once

#include "core/compiler/passes/framework/pass.h"
#include "core/compiler/passes/framework/pipeline_options.h"

namespace irscope {

/// The passes that the options ask for, skipped ones too. Throws an `Error` for an unknown name.
std::vector<Pass> makePipeline(const PipelineOptions& options);

/// How many of the passes come before partitioning and the back end, less idle ones at their end.
size_t graphPassCount(const std::vector<Pass>& pipeline);

}  // namespace irscope
