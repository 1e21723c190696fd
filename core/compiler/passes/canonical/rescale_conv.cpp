#include "core/compiler/passes/canonical/rescale_conv.h"

#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

/// Weights lie in runs that belong to one filter each; a ConvTranspose's are by input channel.
Tensor scaledFilters(const Node& conv, const Tensor& weights, const std::vector<double>& factors) {
  const Shape& shape = weights.shape();
  const int64_t run = extentOf(shape, conv.is("Conv") ? 1 : 2);
  const int64_t runsPerGroup = shape[0] / conv.attributes.integer("group", 1) * shape[1];
  const auto scale = [&](auto values) {
    for (int64_t i = 0; i * run < weights.size(); ++i) {
      const double factor =
          factors[conv.is("Conv") ? i : i / runsPerGroup * shape[1] + i % shape[1]];
      for (auto& value : values.subspan(i * run, run)) value *= factor;
    }
  };
  Tensor scaled = weights.dtype() == DType::F32 || weights.dtype() == DType::F64
                      ? weights.clone()
                      : weights.castTo(DType::F64);
  scaled.dtype() == DType::F32 ? scale(scaled.mutableAs<float>())
                               : scale(scaled.mutableAs<double>());
  return scaled.castTo(weights.dtype());
}

}  // namespace

int64_t filterCount(const Node& conv, const Tensor& weights) {
  return conv.is("Conv") ? weights.shape()[0]
                         : weights.shape()[1] * conv.attributes.integer("group", 1);
}

std::string whyNotRescale(const Match& match, const Node& conv) {
  const Rewriter& rewriter = match.rewriter();
  if (rewriter.useCount(conv.result()) != 1) return "the Conv's result has other users";
  if (!rewriter.inSameBlock(conv.id, match.root().id)) return "the Conv stands in another block";
  const Tensor* weights = rewriter.constant(conv.operand(1));
  if (!weights || !isFloat(weights->dtype())) return "the Conv's weights are not constant";
  if (conv.operand(2) && !rewriter.constant(conv.operand(2)))
    return "the Conv's bias is not constant";
  return {};
}

bool foldIntoFilters(const Match& match, const Node& conv, const std::vector<double>& factors,
                     const std::vector<double>& shifts) {
  Rewriter& rewriter = match.rewriter();
  const Tensor& weights = *rewriter.constant(conv.operand(1));
  const int64_t filters = filterCount(conv, weights);
  auto bias = conv.operand(2) ? rewriter.constant(conv.operand(2))->toDoubles()
                              : std::vector<double>(filters);
  for (size_t i = 0; i < factors.size(); ++i) bias[i] *= factors[i];
  for (size_t i = 0; i < shifts.size(); ++i) bias[i] += shifts[i];
  const Tensor scaled = factors.empty() ? Tensor() : scaledFilters(conv, weights, factors);
  const Tensor shifted = Tensor::fromDoubles(weights.dtype(), {filters}, bias);
  if (!isAllFinite(shifted) || (scaled && !isAllFinite(scaled)))
    return match.decline(cat("the folded weights would overflow ", nameOf(weights.dtype())));

  return match.replace({conv.id}, [&] {
    const auto constant = [&](const char* role, const Tensor& data) {
      return rewriter.insertConstant(match.root().id, data, conv.name + role);
    };
    const Value filter = scaled ? constant(".scaled_weight", scaled) : conv.operand(1);
    const std::vector<Value> operands{conv.operand(0), filter, constant(".shifted_bias", shifted)};
    return Value{
        rewriter.insert(match.root().id, makeOp(conv.kind, conv.name, operands, conv.attributes)),
        0};
  });
}

}  // namespace irscope
