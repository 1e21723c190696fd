#pragma once

#include "core/compiler/codegen/kernel_plan.h"

namespace irscope {

/// Without VNNI, the products of two neighbouring input channels are added in 16 bits. That is
/// exact for unsigned bytes while the two weights add up to at most 128, so what is beyond that is
/// taken out of them, and added afterwards.
class ExcessWeights {
 public:
  /// `weights` are signed bytes around 0, of a layer without groups.
  ExcessWeights(const kernel::IntegerConvolution& spec, const Tensor& weights);

  /// Whether adding them one by one costs less than the layer in f32 would.
  bool areFew() const { return std::ssize(terms_) * 256 < rest_.size(); }
  const Tensor& rest() const { return rest_; }

  /// Both have their channels last. `sums` have been multiplied by the layer's factors.
  void addTo(float* sums, const uint8_t* image, int32_t zero) const;

 private:
  struct Term {
    int64_t output = 0;
    int64_t input = 0;
    int64_t tap = 0;
    float factor = 0;
  };

  std::array<Shape, 3> shapes_;
  Tensor rest_;
  std::vector<Term> terms_;
  std::vector<std::vector<int64_t>> taps_;
};

}  // namespace irscope
