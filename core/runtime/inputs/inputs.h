#pragma once

#include "core/runtime/engine.h"
#include "core/support/error.h"

namespace irscope {

/// How inputs are generated. One tame input hides bugs: a zero Pad folded into a MaxPool shows only
/// where a whole window is negative. Switches, such as an If's condition, change with each trial.
enum class Trial : uint8_t {
  Mixed,
  Positive,
  Negative,
  Zero,
  Masked,  ///< masks end in zeros
  Far,     ///< positions are large
  Wide,    ///< floats are large enough to reach the bounds of Clips
};

inline std::vector<Trial> allTrials() {
  using enum Trial;
  return {Mixed, Positive, Negative, Zero, Masked, Far, Wide};
}

/// "mixed", "positive".
std::string_view nameOf(Trial trial);
/// From "mixed,zero", or from a count of the first few. Throws an `Error` that lists the trials.
std::vector<Trial> parseTrials(std::string_view text);

/// The size wanted for an open dimension that is no batch and no side of an image. The model's
/// constraints then move it. The later ones are tried only if those could not all be worked out.
enum class SizeGuess : uint8_t {
  Usual,   ///< 16
  Short,   ///< 4, for a batch too: a small table of positions, or a Squeeze without axes
  Single,  ///< 1: a decoder's step
  Long,    ///< 512: a window of audio
};

struct ModelInputs {
  NamedTensors tensors;
  /// The sizes that were chosen for symbols that neither a pin nor a given tensor fixed.
  std::map<std::string, int64_t> assumedDims;
  /// The model may need more of them than its constraints say.
  bool hasUncheckedDims = false;
  /// The pinned and the given sizes already break a constraint.
  bool suitsNoSizes = false;
  /// The names of those that were not given.
  std::vector<std::string> generated;
  /// Some hold integers that the model may well refuse.
  bool hasGuessedIntegers = false;
};

/// What the model's file or inference says of an input.
const Type& typeOfInput(const Node& input);

/// Throws an `Error` that says what was expected, unless each tensor suits the input of its name.
void checkInputs(const Module& module, const NamedTensors& given);

/// Checks the given tensors against a model's inputs, and generates the others from the seed.
/// `reach` is the size of the floats of `Trial::Wide`. Throws an `Error` that says what was
/// expected.
ModelInputs completeInputs(const Module& module, NamedTensors given, uint64_t seed,
                           Trial trial = Trial::Mixed, SizeGuess guess = SizeGuess::Usual,
                           double reach = 1);

/// Seeded inputs of these sizes, which cover every symbol.
NamedTensors inputsOfSizes(const Module& module, const SymbolSizes& sizes);

/// "batch=1, height=256".
std::string describeDims(const std::map<std::string, int64_t>& dims);

/// A run failed, and the sizes that were assumed may be the cause.
class AssumptionError : public Error {
 public:
  using Error::Error;
};

/// For an error from a run. Throws an `AssumptionError` if other sizes might help.
[[noreturn]] void failWithAssumptions(const std::exception& error, const ModelInputs& inputs);

/// Gives `run(guess)` for the first guess, from `first` on, that does not throw an
/// `AssumptionError`. If all do, throws the first.
template <typename Run>
auto withSizesThatRun(SizeGuess first, const Run& run) {
  std::exception_ptr firstError;
  for (const SizeGuess guess :
       {SizeGuess::Usual, SizeGuess::Short, SizeGuess::Single, SizeGuess::Long}) {
    try {
      if (guess >= first) return run(guess);
    } catch (const AssumptionError&) {
      if (!firstError) firstError = std::current_exception();
    }
  }
  std::rethrow_exception(firstError);
}

}  // namespace irscope
