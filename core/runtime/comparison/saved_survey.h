#pragma once

#include "core/runtime/comparison/saved_tensors.h"

namespace irscope {

/// What holds for all the saved tensors. Reading each tensor as suits it best would hide the odd
/// one.
struct SavedSurvey {
  bool channelsLast = false;
  /// The one scale of all their integers; empty if each tensor has its own.
  std::optional<Quantisation> quantisation;
  /// The coarsest type that they hold real numbers in.
  DType device = DType::F32;
};

class SavedSurveyor {
 public:
  /// In order of execution, each read as suits it best.
  void add(const SavedReading& reading, bool isOutput);
  SavedSurvey conclude() const;

 private:
  std::optional<Quantisation> sharedScale() const;

  int votesForChannelsLast_ = 0;
  std::vector<Quantisation> fits_;
  bool allFillTheirRange_ = true;
  DType device_ = DType::F32;
};

}  // namespace irscope
