#pragma once

#include "core/compiler/partition/builtin_profiles.h"
#include "core/compiler/passes/framework/pipeline_options.h"

// Pipelines as TOML files, which docs/formats.md describes. A file holds neither the pins, the
// reports nor the toolchain.

namespace irscope {

struct PipelinePreset {
  std::string name;
  std::string title;
};

std::vector<PipelinePreset> pipelinePresets();

/// `options` with the pipeline of a preset or a file. An `Error` has the file's line and key.
PipelineOptions loadPipeline(const std::string& presetOrPath, PipelineOptions options = {});
/// `path` is for messages, and for finding a target's profile.
PipelineOptions parsePipeline(std::string_view toml, const std::string& path,
                              PipelineOptions options = {});
/// The text of a file that is to be saved at `path`.
std::string pipelineText(const PipelineOptions& options, const std::string& path);

/// What `loadTarget` takes: a built-in name, or the profile's path, relative to `folder`.
std::string referenceTo(const Target& target, const std::string& folder);

struct KnownPass {
  std::string name;
  std::string summary;
};

/// The passes that `PipelineOptions::passes` can name, in their default order.
std::vector<KnownPass> knownPasses();

/// "fp32", "fp16" or "bf16", and likewise "nchw" or "nhwc". They throw an `Error` for other words.
DType parsePrecision(std::string_view word);
bool parseChannelsLast(std::string_view word);

/// The files of `resources/pipelines`.
const std::vector<BuiltinProfile>& builtinPipelines();

}  // namespace irscope
