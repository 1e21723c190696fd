#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/compiler/sources/onnx/export.h"
#include "core/session/fix_check.h"

namespace irscope {

struct ExportRequest {
  TimelinePtr timeline;
  size_t stage = 0;
  /// One that ends in .onnx gets the model, and any other its text.
  std::string path;
  /// Whether to run the model with and without its fixes first.
  bool checksFixes = true;
  SaveOptions saving;
  /// If empty, the model's own.
  std::optional<int64_t> opset;
  /// Whether inputs that have a default become constants, as they are in the stages on show.
  bool bindsDefaults = false;
  /// If set, it gives the bytes to write instead: a picture, say.
  std::function<std::string()> draw;
};

struct SavedModel {
  int opset = 0;
  int64_t irVersion = 0;
  /// Clauses on where it differs from what was asked.
  std::vector<std::string> caveats;
};

struct ExportReport {
  /// Empty unless it was written as ONNX.
  std::optional<SavedModel> model;
  /// Empty if there was nothing to check.
  std::optional<FixCheck> check;
  /// Clauses: see `caveatOf` and `SavedModel`.
  std::string caveat;
  /// Set if nothing was written, because fixes that claim to be exact changed the outputs.
  std::string refusal;
};

/// Throws an `Error` if the stage cannot be written so, or would replace the open file.
ExportReport exportStage(const ExportRequest& request, const Progress& progress = Progress::none());

/// With the original's metadata, in an opset; see `inOpset`.
SavedModel saveForUser(const ModulePtr& module, const std::string& path,
                       std::optional<int64_t> opset, SaveOptions options);

/// The same compilation with the inputs that have a default still open to a caller. If a fix needs
/// their values, it is the timeline itself, and `caveats` gains a clause.
TimelinePtr keepingDefaults(const TimelinePtr& timeline, std::vector<std::string>& caveats,
                            const Progress& progress);

}  // namespace irscope
