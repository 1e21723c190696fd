#pragma once

#include "core/runtime/engine.h"

namespace irscope {

/// The inner tensors that a run is to give.
struct WantedTensors {
  /// Their own names, or their nodes'.
  std::vector<std::string> names;
  bool all = false;

  bool any() const { return all || !names.empty(); }
};

/// Finds the wanted tensors in a stage, and gives them as the user's file has them: under its
/// names, and in its layout.
class TensorWatch {
 public:
  /// Throws an `Error` for a name that `stage` does not compute.
  TensorWatch(const WantedTensors& wanted, const Timeline& timeline, const Module& stage,
              const std::string& stageName, const Progress& progress);

  /// Runs the model once more, unless nothing is wanted. What the engine does not show is left out.
  std::vector<NamedTensor> run(Engine& engine, const NamedTensors& inputs,
                               const Progress& progress) const;

 private:
  struct Watched {
    std::string asked;
    std::string inStage;
    /// The stage has it in NCHW, and the file in NHWC.
    bool isTurned = false;
  };

  std::vector<Watched> watched_;
};

}  // namespace irscope
