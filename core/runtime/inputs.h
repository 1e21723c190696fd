#pragma once

#include "core/runtime/engine.h"

namespace irscope {

/// How floats are generated. One tame input hides bugs: a zero Pad folded into a MaxPool shows only
/// where a whole window is negative.
enum class Trial : uint8_t { Mixed, Positive, Negative, Zero };

inline std::vector<Trial> allTrials() {
  return {Trial::Mixed, Trial::Positive, Trial::Negative, Trial::Zero};
}

/// "mixed", "positive", "negative", "zero".
std::string_view nameOf(Trial trial);
/// From "mixed,zero", or from a count of the first few. Throws an `Error` that lists the trials.
std::vector<Trial> parseTrials(std::string_view text);

struct ModelInputs {
  NamedTensors tensors;
  /// The sizes that were chosen for symbols that neither a pin nor a given tensor fixed.
  std::map<std::string, int64_t> assumedDims;
  bool hasGenerated = false;
  bool hasGeneratedFloats = false;
};

/// What the model's file or inference says of an input.
const Type& typeOfInput(const Node& input);

/// Throws an `Error` that says what was expected, unless each tensor suits the input of its name.
void checkInputs(const Module& module, const NamedTensors& given);

/// Checks the given tensors against a model's inputs, and generates the others from the seed.
/// Throws an `Error` that says what was expected.
ModelInputs completeInputs(const Module& module, NamedTensors given, uint64_t seed,
                           Trial trial = Trial::Mixed);

/// "batch=1, height=256".
std::string describeDims(const std::map<std::string, int64_t>& dims);

/// For an error from a run on generated inputs: the sizes that were assumed may be its cause.
[[noreturn]] void failWithAssumptions(const std::exception& error, const ModelInputs& inputs);

}  // namespace irscope
