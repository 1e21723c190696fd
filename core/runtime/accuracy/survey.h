#pragma once

#include "core/runtime/accuracy/parts.h"
#include "core/runtime/engine.h"

namespace irscope {

/// The values that reach one part's quantiser, over some samples.
class Survey {
 public:
  /// `grid` is null where the part has no fixed one.
  Survey(const QuantisedPart& part, const std::optional<TensorGrid>& grid);

  void add(const Tensor& reals);

  /// The grid of that type with the least squared error on these values.
  TensorGrid bestGrid(DType dtype) const;
  /// Why its quantiser loses what it loses.
  std::string cause() const;
  bool overflows() const { return overflows_; }
  int64_t elementsPerSample() const { return count_ / std::max<int64_t>(samples_, 1); }

 private:
  double valueOf(size_t bin) const;
  double squaredErrorOf(const TensorGrid& grid) const;
  std::string unevenChannels() const;

  const QuantisedPart* part_;
  std::optional<TensorGrid> grid_;
  /// They reach well beyond the grid either way; the two outermost take all the rest.
  std::vector<int64_t> bins_;
  float reach_ = 0;
  float low_ = 0;
  float high_ = 0;
  std::vector<float> channelPeaks_;
  int64_t count_ = 0;
  int64_t clipped_ = 0;
  int64_t samples_ = 0;
  bool overflows_ = false;
};

/// One for each part; those of weights stay empty.
std::vector<Survey> surveyActivations(const ModulePtr& model, std::span<const QuantisedPart> parts,
                                      std::span<const NamedTensors> samples, int threads,
                                      const Progress& progress);

/// Why the stored weights differ from the reference's.
std::string causeOfWeights(const Module& model, const QuantisedPart& part);

}  // namespace irscope
