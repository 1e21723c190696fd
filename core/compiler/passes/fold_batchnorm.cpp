#include <cmath>

#include "core/compiler/passes/canonical/rescale_conv.h"
#include "core/compiler/passes/framework/pattern.h"

namespace irscope {
namespace {

bool foldIntoConv(const Match& match) {
  const Node& norm = match.root();
  const Node* conv = match.producer(norm.operand(0), "Conv");
  if (!conv) conv = match.producer(norm.operand(0), "ConvTranspose");
  if (!conv) return match.decline("it does not follow a Conv");
  if (norm.attributes.integer("training_mode") != 0) return match.decline("it is in training mode");
  if (const std::string why = whyNotRescale(match, *conv); !why.empty()) return match.decline(why);

  const int64_t filters = filterCount(*conv, *match.rewriter().constant(conv->operand(1)));
  std::vector<std::vector<double>> statistics;
  for (size_t operand = 1; operand < 5; ++operand) {
    const Tensor* data = match.rewriter().constant(norm.operand(operand));
    if (!data || data->size() != filters) return match.decline("its statistics are not constant");
    statistics.push_back(data->toDoubles());
  }
  std::vector<double>& factors = statistics[0];
  std::vector<double>& shifts = statistics[1];
  for (int64_t i = 0; i < filters; ++i) {
    factors[i] /= std::sqrt(statistics[3][i] + norm.attributes.real("epsilon", 1e-5F));
    shifts[i] -= statistics[2][i] * factors[i];
  }
  return foldIntoFilters(match, *conv, factors, shifts);
}

Pass foldBatchNorm(const PipelineOptions& /*options*/) {
  return patternPass("fold-batchnorm", "Folds each BatchNormalization into the Conv before it.",
                     {{"batchnorm-into-conv", "BatchNormalization", foldIntoConv}});
}

const PassRegistration kFoldBatchNorm{foldBatchNorm};

}  // namespace
}  // namespace irscope
