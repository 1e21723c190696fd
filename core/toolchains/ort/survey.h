#pragma once

#include "core/compiler/timeline/timeline.h"
#include "core/toolchains/ort/setup.h"
#include "core/toolchains/ort/transformers.h"
#include "core/toolchains/toolchain.h"

namespace irscope::ort {

/// What one session shows of how ONNX Runtime compiles a model.
struct Survey {
  std::string version;
  /// The file that it is given: the user's own, unless that is text or compressed.
  StageFile file;
  /// Whether its stages need a second file for their weights.
  bool hasWeightsApart = false;
  /// In the order of the stages, with those that are switched off. If the session failed, those
  /// that it did not get to count as modifying.
  std::vector<Transformer> transformers;
  /// Why the model must not be given to it; mostly empty.
  std::string refusal;
};

/// Throws an `Error` if ONNX Runtime cannot be started. That it fails on the model is no error
/// here: the stage that fails says so.
Survey surveyOf(const Model& model, const Setup& setup, const Progress& progress);

}  // namespace irscope::ort
