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
  /// If set, it gives the bytes to write instead: a picture, say.
  std::function<std::string()> draw;
};

struct ExportReport {
  /// Empty if there was nothing to check.
  std::optional<FixCheck> check;
  /// See `caveatOf`.
  std::string caveat;
  /// Set if nothing was written, because fixes that claim to be exact changed the outputs.
  std::string refusal;
};

/// Throws an `Error` if the stage cannot be written so, or would replace the open file.
ExportReport exportStage(const ExportRequest& request, const Progress& progress = Progress::none());

}  // namespace irscope
