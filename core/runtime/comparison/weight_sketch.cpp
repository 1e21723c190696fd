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

bool haveOtherWeights(const Layers& a, const Node& ours, const Layers& b, const Node& theirs) {
  const Tensor x = mainWeightsOf(a.module(), ours);
  const Tensor y = mainWeightsOf(b.module(), theirs);
  if (x.shape() != y.shape() || x.rank() < 2 || x.shape()[0] < 2 || x.shape()[0] >= x.size())
    return false;
  // Such scales cancel out of the ratio of two diagonals of any rectangle of weights.
  constexpr int64_t kRectangles = 2000;
  constexpr double kScaledAfterRounding = 0.9;
  const int64_t columns = x.size() / x.shape()[0];
  std::vector<double> left;
  std::vector<double> right;
  for (int64_t at = 0; at + columns + 1 < x.size(); at += x.size() / kRectangles + 1) {
    if ((at + 1) % columns == 0) continue;
    const auto falling = [&](const Tensor& w) { return w.at(at) * w.at(at + columns + 1); };
    const auto rising = [&](const Tensor& w) { return w.at(at + 1) * w.at(at + columns); };
    const double one = falling(x) * rising(y);
    const double other = falling(y) * rising(x);
    // Each counts alike, so that a few large channels do not decide.
    if (const double size = std::hypot(one, other); size > 0) {
      left.push_back(one / size);
      right.push_back(other / size);
    }
  }
  const auto asTensor = [](const std::vector<double>& values) {
    return Tensor::fromDoubles(DType::F32, {std::ssize(values)}, values);
  };
  return !left.empty() &&
         measureError(asTensor(left), asTensor(right)).cosine < kScaledAfterRounding;
}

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
