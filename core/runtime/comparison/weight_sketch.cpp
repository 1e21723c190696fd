#include "core/runtime/comparison/weight_sketch.h"

#include <algorithm>
#include <cmath>

#include "core/runtime/comparison/difference.h"

namespace irscope {
namespace {

/// What folding the normalisation after a Conv multiplies each channel's weights by.
std::vector<double> factorsFromAfter(const Layers& layers, const Node& op) {
  const std::vector<const Node*> users = layers.users(op.result());
  const Node* next = users.size() == 1 ? users[0] : nullptr;
  if (!op.is("Conv") || !next || !next->is("BatchNormalization")) return {1};
  const Tensor scales = constantOperandOf(layers.module(), *next, 1);
  const Tensor variances = constantOperandOf(layers.module(), *next, 4);
  if (scales.size() == 0 || scales.size() != variances.size()) return {1};
  std::vector<double> factors = scales.toDoubles();
  for (int64_t i = 0; double& factor : factors)
    factor /= std::sqrt(variances.at(i++) + next->attributes.real("epsilon", 1e-5));
  return factors;
}

/// The scales of the normalisation before a product; empty if there is none.
Tensor factorsFromBefore(const Layers& layers, const Node& op) {
  const Node& before = layers.module().producer(layers.origin(op.operand(0)));
  const bool scales = before.is("LayerNormalization") || before.is("RMSNormalization");
  return scales && layerKind(op) == "MatMul" ? constantOperandOf(layers.module(), before, 1)
                                             : Tensor();
}

}  // namespace

WeightSketch::WeightSketch(const Layers& layers, const Node& op) {
  constexpr int64_t kTooManyForChance = 16;
  const Tensor weights = mainWeightsOf(layers.module(), op);
  if (weights.size() < kTooManyForChance || !isFloat(weights.dtype())) return;
  // A converter makes a 1-D convolution a 2-D one.
  std::ranges::copy_if(weights.shape(), std::back_inserter(shape_),
                       [](int64_t n) { return n != 1; });
  addForm(weights, factorsFromAfter(layers, op));
  if (const Tensor scales = factorsFromBefore(layers, op); scales.size() == shape_[0])
    addForm(weights, scales.toDoubles());
}

void WeightSketch::addForm(const Tensor& weights, const std::vector<double>& factors) {
  constexpr int64_t kMostSamples = 4093;
  std::vector<double> values;
  for (int64_t i = 0; i < weights.size(); i += weights.size() / kMostSamples + 1)
    values.push_back(weights.at(i) * factors[i * factors.size() / weights.size()]);
  forms_.push_back(Tensor::fromDoubles(DType::F32, {std::ssize(values)}, values));
}

bool WeightSketch::resembles(const WeightSketch& other) const {
  constexpr double kSameAfterRounding = 0.98;
  for (const Tensor& ours : forms_)
    for (const Tensor& theirs : other.forms_)
      if (shape_ == other.shape_ && measureError(ours, theirs).cosine > kSameAfterRounding)
        return true;
  return false;
}

}  // namespace irscope
