#pragma once

#include "core/runtime/engine.h"

namespace irscope {

/// What two decoders write from one prompt, each taking its likeliest token.
struct Decoding {
  std::string sample;
  /// They end with the first step at which they differ.
  std::vector<int64_t> tokens;
  std::vector<int64_t> referenceTokens;
  /// The relative error of the logits at each step.
  std::vector<double> errors;

  bool part() const { return tokens != referenceTokens; }
};

/// A sentence on where they part.
std::string describe(const Decoding& decoding);

/// Whether it takes `input_ids` and a past, and gives `logits` and a `present` for each past.
bool isDecoder(const Module& model);

/// Feeds each side its own `present` as its `past`. Throws an `Error` unless the batch is 1.
Decoding decodeBoth(Engine& model, Engine& reference, const NamedTensors& prompt,
                    const NamedTensors& referencePrompt, int64_t steps, const Progress& progress);

}  // namespace irscope
