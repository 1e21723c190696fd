#pragma once

#include <mutex>

#include "core/runtime/accuracy/requantise.h"
#include "core/runtime/accuracy/survey.h"

namespace irscope {

/// From the cheapest on.
enum class Remedy : uint8_t {
  PerChannel,
  Range,  ///< of weights, it is per channel too
  Wider,  ///< 16 bits for 8, and 8 for 4
  Float,
};

/// "per-channel", "range", "wider", "float".
std::string_view nameOf(Remedy remedy);

/// By the index of the part.
using Treatment = std::map<size_t, Remedy>;

/// Rewrites the parts of one model. It keeps the weights that it has quantised anew. Several
/// threads may use it at once.
class Pharmacy {
 public:
  /// `model` is the one in which the parts were found.
  Pharmacy(ModulePtr model, std::span<const QuantisedPart> parts, std::span<const Survey> surveys)
      : model_(std::move(model)), parts_(parts), surveys_(surveys) {}

  bool suits(size_t part, Remedy remedy) const;
  /// The bytes that it adds to the weights, or to the activations of one sample.
  int64_t costOf(size_t part, Remedy remedy) const;
  /// `module` is the model, with its constants folded or without.
  ModulePtr treat(const ModulePtr& module, const Treatment& treatment, const Progress& progress);

 private:
  class Surgery;

  const QuantisedWeights& weightsFor(size_t part, Remedy remedy);

  ModulePtr model_;
  std::span<const QuantisedPart> parts_;
  std::span<const Survey> surveys_;
  std::mutex mutex_;
  std::map<std::pair<size_t, Remedy>, QuantisedWeights> made_;
};

}  // namespace irscope
