#include "core/compiler/ops/macs.h"

namespace irscope {
namespace {

/// Each element of `image` meets the weights of its channel. Dividing by the channel count, as
/// opposed to dropping an axis, holds for every layout of the weights.
std::optional<Dim> macsOverImage(const Node& node, const OperandDims& operands, const Dims& image,
                                 int64_t statedChannels) {
  const Dims* weights = operands(namesakeOf(node).layer.weights);
  if (!weights || image.size() < 3) return std::nullopt;
  const bool isLast = node.attributes.text("layout") == "NHWC" || takesChannelsLast(node);
  const Dim channels = statedChannels > 0 ? Dim(statedChannels) : isLast ? image.back() : image[1];
  return product(image) * floorDiv(product(*weights), channels);
}

/// A `linalg.generic` has its axes in any order, so it states how many products each sum has.
std::optional<Dim> macsByTerms(const Node& node, const Dims& result) {
  const int64_t terms = node.attributes.integer("terms");
  return terms > 0 ? std::optional(product(result) * terms) : std::nullopt;
}

}  // namespace

std::optional<Dim> convolutionMacs(const Node& node, const OperandDims& operands,
                                   const Dims& result) {
  if (node.attributes.has("terms")) return macsByTerms(node, result);
  return macsOverImage(node, operands, result, node.attributes.integer("channels_out"));
}

std::optional<Dim> transposedConvolutionMacs(const Node& node, const OperandDims& operands,
                                             const Dims& /*result*/) {
  return macsOverImage(node, operands, *operands(0), 0);
}

std::optional<Dim> matrixMacs(const Node& node, const OperandDims& operands, const Dims& result) {
  if (node.attributes.has("terms")) return macsByTerms(node, result);
  const Dims& left = *operands(0);
  if (node.attributes.integer("transA") == 0 || left.size() < 2)
    return product(result) * left.back();
  return product(result) * left[node.attributes.integer("transBatchA") != 0 ? 0 : left.size() - 2];
}

std::optional<Dim> denseMacs(const Node& /*node*/, const OperandDims& operands,
                             const Dims& result) {
  if (!operands(1) || operands(1)->empty()) return std::nullopt;
  return product(result) * operands(1)->back();
}

std::optional<Dim> recurrentMacs(const Node& /*node*/, const OperandDims& operands,
                                 const Dims& /*result*/) {
  if (!operands(1) || !operands(2)) return std::nullopt;
  const Dims& input = *operands(0);
  return floorDiv(product(input), input.back()) * (product(*operands(1)) + product(*operands(2)));
}

}  // namespace irscope
