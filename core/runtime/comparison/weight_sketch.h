#pragma once

#include "core/runtime/comparison/layers.h"

namespace irscope {

/// The share of a result by which two converters may differ, as each folds constants in its own
/// order.
inline constexpr double kFoldingInF32 = 1e-5;

/// Enough of a layer's weights to know them again, after a converter has rounded them or folded a
/// normalisation into them.
class WeightSketch {
 public:
  WeightSketch(const Layers& layers, const Node& op);

  bool resembles(const WeightSketch& other) const;

 private:
  /// `factors` are for the slices along the first axis.
  void addForm(const Tensor& weights, const std::vector<double>& factors);

  Shape shape_;
  std::vector<Tensor> forms_;
};

/// Whether two layers have weights of one shape that no scaling of their inputs and outputs makes
/// equal, so that no folding explains them.
bool haveOtherWeights(const Layers& a, const Node& ours, const Layers& b, const Node& theirs);

}  // namespace irscope
