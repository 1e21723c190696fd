#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/canonical/rescale_conv.h"

namespace irscope {
namespace {

/// Conv, then an Add or a Mul by one constant a channel, is one Conv.
bool foldScaleIntoConv(const Match& match) {
  const Node& node = match.root();
  const size_t side = match.producer(node.operand(0), "Conv") ? 0 : 1;
  const Node* conv = match.producer(node.operand(side), "Conv");
  const Tensor* scale = match.rewriter().constant(node.operand(1 - side));
  if (!conv || !scale) return false;
  if (const std::string why = whyNotRescale(match, *conv); !why.empty()) return match.decline(why);

  const Tensor& weights = *match.rewriter().constant(conv->operand(1));
  const int64_t channelAxis = scale->rank() - weights.rank() + 1;
  const bool isPerChannel = channelAxis >= 0 && scale->shape()[channelAxis] == weights.shape()[0] &&
                            scale->size() == weights.shape()[0];
  if (scale->rank() > weights.rank() || (!isPerChannel && scale->size() != 1))
    return match.decline("the constant varies along more than the channels");
  const auto values =
      broadcastTo(scale->reshaped({scale->size()}), {weights.shape()[0]}).toDoubles();
  return node.is("Mul") ? foldIntoFilters(match, *conv, values, {})
                        : foldIntoFilters(match, *conv, {}, values);
}

/// The `pads` of a window that does what `pad` does too. Empty, with a reason, where none does.
std::optional<Shape> combinedPads(const Match& match, const Node& pad) {
  const auto refuse = [&](const char* reason) {
    match.decline(reason);
    return std::nullopt;
  };
  const Attributes& window = match.root().attributes;
  const auto amounts = match.ints(pad.operand(1));
  if (!amounts || pad.operand(3)) return refuse("the Pad's amounts are not constant, one an axis");
  if (pad.attributes.text("mode", "constant") != "constant" ||
      (pad.operand(2) && !isFilledWith(match, pad.operand(2), 0)))
    return refuse("the Pad does not pad with zeros");
  if (window.text("auto_pad").starts_with("SAME")) return refuse("its own padding is automatic");

  const size_t rank = amounts->size() / 2;
  if (rank < 3) return std::nullopt;
  Shape pads = window.text("auto_pad") == "VALID" ? Shape() : window.integers("pads");
  pads.resize(2 * (rank - 2));
  for (size_t i = 0; i < amounts->size(); ++i) {
    const int64_t amount = (*amounts)[i];
    if (amount < 0 || amount > INT32_MAX || (amount > 0 && i % rank < 2))
      return refuse("the Pad crops, or pads the batch or the channels");
    if (i % rank >= 2) pads[i / rank * (rank - 2) + i % rank - 2] += amount;
  }
  return pads;
}

bool foldPad(const Match& match) {
  const Node& node = match.root();
  const Node* pad = match.producer(node.operand(0), "Pad");
  if (!pad) return false;
  if (node.is("MaxPool"))
    return match.decline("MaxPool ignores its own padding, but zeros would beat negative values");
  const auto pads = combinedPads(match, *pad);
  if (!pads) return false;

  Attributes attributes = node.attributes;
  if (node.is("AveragePool")) {
    const Shape own = attributes.integers("pads");
    const Shape kernel = attributes.integers("kernel_shape");
    if (attributes.integer("ceil_mode") != 0 || (attributes.integer("count_include_pad") == 0 &&
                                                 std::ranges::count(own, 0) != std::ssize(own)))
      return match.decline("it leaves its own padding out of the average");
    for (size_t i = 0; i < pads->size(); ++i)
      if ((*pads)[i] >= kernel[i % kernel.size()])
        return match.decline("a pool's padding must be smaller than its kernel");
    attributes.set("count_include_pad", int64_t{1});
  }
  attributes.set("pads", *pads);
  attributes.erase("auto_pad");
  return match.rewrite({pad->id}, [&] {
    match.rewriter().update(node.id, [&](Node& changed) {
      changed.operands[0] = pad->operand(0);
      changed.attributes = attributes;
    });
  });
}

bool matMulAddToGemm(const Match& match) {
  const Node& add = match.root();
  const size_t side = match.producer(add.operand(0), "MatMul") ? 0 : 1;
  const Node* product = match.producer(add.operand(side), "MatMul");
  if (!product || !match.rewriter().constant(add.operand(1 - side))) return false;
  const auto isMatrix = [&](Value value) {
    return match.dims(value) && match.dims(value)->size() == 2;
  };
  if (!std::ranges::all_of(product->operands, isMatrix) || !isFloat(add.results[0].type.dtype) ||
      !keepsShape(match, product->result()))
    return false;
  if (match.rewriter().useCount(product->result()) != 1)
    return match.decline("the MatMul's result has other users");
  return match.replace({product->id}, [&] {
    return match.op("Gemm", "", {product->operand(0), product->operand(1), add.operand(1 - side)});
  });
}

}  // namespace

std::vector<Pattern> convolutionPatterns() {
  return {
      {"bias-into-conv", "Add", foldScaleIntoConv}, {"scale-into-conv", "Mul", foldScaleIntoConv},
      {"pad-into-conv", "Conv", foldPad},           {"pad-into-pool", "AveragePool", foldPad},
      {"pad-into-pool", "MaxPool", foldPad},        {"matmul-add-to-gemm", "Add", matMulAddToGemm}};
}

}  // namespace irscope
