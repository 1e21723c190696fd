#pragma once

#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// Opens a model, or dumps and folders of dumps, telling them apart by content. Reports may
/// follow the first file, or stand alone. Throws an `Error` that names the file and the cause.
TimelinePtr openTimeline(const std::vector<std::string>& paths, PipelineOptions options,
                         const Progress& progress = Progress::none());

/// Opens pasted text. Throws an `Error` that names the formats that were tried if it holds no IR.
TimelinePtr openText(std::string text, PipelineOptions options,
                     const Progress& progress = Progress::none());

/// As `openTimeline`, but throws an `Error` for what cannot be run.
TimelinePtr openModel(const std::string& path, PipelineOptions options,
                      const Progress& progress = Progress::none());

/// Sentences on the options that had no effect. No error, as one pipeline may serve several models.
std::vector<std::string> idleOptionsOf(const Timeline& timeline,
                                       const Progress& progress = Progress::none());

/// For a stage that is about to be exported or judged for a target: a clause if it is laid out for
/// this processor alone, and else nothing.
std::string caveatOf(const Timeline& timeline, size_t index,
                     const Progress& progress = Progress::none());

/// A stage to work on. Throws an `Error` if a model's pass failed on the way there.
StagePtr requireStage(const Timeline& timeline, size_t index,
                      const Progress& progress = Progress::none());
/// A stage's error, with the flags that would mend it.
std::string explainFailure(const Stage& stage);

/// The stage that is shown first: the model as it was written, or as the user has changed it. Of
/// ONNX Runtime's, and of a log's, the last.
size_t homeStageOf(const Timeline& timeline);
/// By index or name; empty if it has no such stage.
std::optional<size_t> stageWith(const Timeline& timeline, const std::string& key);

/// The target of a log that says whose partitioner it is of; else null. `pasted` is its text, if it
/// has no files.
TargetPtr targetNamedBy(const Timeline& timeline, std::string_view pasted);
/// Those that it was read from, and those that hold its weights.
std::vector<std::string> filesOf(const Timeline& timeline);

/// A second model, to run beside `model`. Between formats, sizes go by other names, so it takes
/// those of its inputs and not the pins.
TimelinePtr openReference(const std::string& path, const Timeline& model, PipelineOptions options,
                          const Progress& progress);

/// The stage that stands for the file when LiteRT runs it. Throws an `Error` if a later one is
/// asked for.
size_t stageForLiteRt(const Timeline& timeline, const std::string& asked);

}  // namespace irscope
