#pragma once

#include "core/runtime/comparison/layers.h"

namespace irscope {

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

}  // namespace irscope
