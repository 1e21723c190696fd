#pragma once

#include <QString>

#include "core/compiler/passes/framework/pipeline_options.h"

namespace irscope::test {

/// What generated inputs cannot know about a model of the corpus, such as "silero_vad.onnx".
void suitInputs(const QString& name, PipelineOptions& options,
                std::map<std::string, Tensor>& inputs);

}  // namespace irscope::test
