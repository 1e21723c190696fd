#pragma once

#include "core/runtime/accuracy/score.h"

namespace irscope {

/// With its constants folded.
ModulePtr folded(const ModulePtr& module, const Progress& progress);
/// The `compiled` engine, after the passes that make a model quick and change nothing else.
std::unique_ptr<Engine> quickEngineFor(const ModulePtr& module, int threads,
                                       const Progress& progress);

struct ScoredSample {
  NamedTensors inputs;
  /// The reference's outputs that count.
  std::vector<NamedTensor> wanted;
};

/// Scores variants of one model. It keeps the model's own activations, and runs only what lies
/// behind a variant's first change.
class VariantRuns {
 public:
  /// `model` has its constants folded. It takes as many of the samples as it has room for.
  VariantRuns(ModulePtr model, std::span<const ScoredSample> samples, const Progress& progress);

  size_t sampleCount() const { return kept_.size(); }
  double error() const { return error_; }
  /// `variant` was rewritten from the model, or from the same origin. It runs on the calling thread
  /// alone, and several may call at once.
  double errorOf(const ModulePtr& variant, const Progress& progress) const;

 private:
  ModulePtr tailOf(const ModulePtr& variant) const;

  ModulePtr model_;
  std::span<const ScoredSample> samples_;
  /// For each sample, its inputs and activations.
  std::vector<NamedTensors> kept_;
  double error_ = 0;
  /// It holds the packed weights, which the variants then share.
  std::unique_ptr<Engine> engine_;
};

}  // namespace irscope
