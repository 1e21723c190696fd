#include "core/compiler/sources/tflite/grid.h"

#include "core/support/text.h"

namespace irscope::tflite {
namespace {

std::string keyFor(std::string_view name, size_t result) {
  return result == 0 ? std::string(name) : cat(name, '_', result);
}

}  // namespace

void Grid::writeTo(Node& node, size_t result) const {
  const auto set = [&](std::string_view name, Attribute value) {
    node.attributes.set(keyFor(name, result), std::move(value));
  };
  set("scale", isPerTensor() ? Attribute(scale.at(0)) : scale);
  set("zero_point", isPerTensor() ? Attribute(zero.toInts()[0]) : zero);
  if (!isPerTensor()) set("quantized_dimension", axis);
  if (blockSize > 0) set("quantized_block", blockSize);
}

std::optional<Grid> Grid::of(const Node& node, size_t result) {
  const Attributes& attributes = node.attributes;
  const auto key = [&](std::string_view name) { return keyFor(name, result); };
  const Attribute* scale = attributes.find(key("scale"));
  if (!scale) return std::nullopt;
  if (const auto* single = std::get_if<double>(scale))
    return Grid{
        Tensor::scalar(DType::F32, *single),
        Tensor::scalar(DType::I32, static_cast<double>(attributes.integer(key("zero_point"))))};
  return Grid{attributes.tensor(key("scale")), attributes.tensor(key("zero_point")),
              attributes.integer(key("quantized_dimension")),
              attributes.integer(key("quantized_block"))};
}

}  // namespace irscope::tflite
