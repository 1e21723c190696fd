#include "core/compiler/analysis/counts.h"

#include <algorithm>

#include "core/compiler/ir/prefetch.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/family.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// The weights that meet in one element of a convolution's result. Dividing by the channel count,
/// as opposed to dropping an axis, holds for every layout of the weights.
std::optional<Dim> weightsPerChannel(const Node& node, const Dims* weights, const Dims& image) {
  if (!weights || image.size() < 3) return std::nullopt;
  const Dim channels = node.attributes.text("layout") == "NHWC" ? image.back() : image[1];
  return floorDiv(product(*weights),
                  node.attributes.integer("channels_out") > 0 && !node.is("ConvTranspose")
                      ? Dim(node.attributes.integer("channels_out"))
                      : channels);
}

std::optional<Dim> symbolicMacs(const NodeTable& module, const Node& node) {
  const bool isQLinear = node.op.starts_with("QLinear") || node.op == "QGemm";
  const Dims* input = module.dims(node.operand(0));
  const Dims* weights = module.dims(node.operand(isQLinear ? 3 : 1));
  const Dims* output = node.results.empty() ? nullptr : module.dims(node.result());
  if (!input || !output || input->empty()) return std::nullopt;

  if (familyOf(node) == Family::Convolution) {
    const Dims& image = standardKind(node) == "ConvTranspose" ? *input : *output;
    const auto each = weightsPerChannel(node, weights, image);
    return each ? std::optional(product(image) * *each) : std::nullopt;
  }
  if (node.is("RNN") || node.is("GRU") || node.is("LSTM")) {
    const Dims* recurrent = module.dims(node.operand(2));
    if (!weights || !recurrent) return std::nullopt;
    return floorDiv(product(*input), input->back()) * (product(*weights) + product(*recurrent));
  }
  const std::string& op = node.kind.empty() ? node.op : node.kind;
  if (op.find("MatMul") == std::string::npos && op.find("Gemm") == std::string::npos) return 0;
  return product(*output) * (node.attributes.integer("transA") ? input->front() : input->back());
}

}  // namespace

OpCounts countOps(const Module& module) {
  const bool awaitsInference = !hasTypes(module);
  OpCounts counts;
  const std::vector<const Node*> nodes = module.allNodes();
  for (size_t i = 0; const Node* node : nodes) {
    prefetchAhead(i++, nodes);
    if (!node->isOp()) continue;
    ++counts.byOp[node->op];
    ++counts.ops;
    if (awaitsInference || node->isDynamic()) ++counts.dynamic;
    if (std::ranges::any_of(node->results, [](const Result& r) { return r.type.hasUnknown(); }))
      ++counts.unknown;
  }
  return counts;
}

bool isHeavy(const Node& node) {
  const Family family = familyOf(node);
  return node.isOp() && (family == Family::Convolution || family == Family::Matrix);
}

std::optional<Dim> macsExpression(const NodeTable& module, const Node& node) {
  if (!isHeavy(node)) return 0;
  try {
    return symbolicMacs(module, node);
  } catch (const Error&) {
    return std::nullopt;  // Nonsense sizes in a broken file; inference reports those.
  }
}

std::optional<int64_t> macsOf(const NodeTable& module, const Node& node) {
  const auto macs = macsExpression(module, node);
  return macs && macs->isStatic() ? std::optional(macs->value()) : std::nullopt;
}

}  // namespace irscope
