#include "core/compiler/sources/logs/op_kinds/op_view.h"

#include <algorithm>

#include "core/support/text.h"

namespace irscope::dumps {
namespace {

std::optional<Integers> asIntegers(const Attribute* attribute) {
  if (const auto* one = std::get_if<int64_t>(attribute)) return Integers{*one};
  if (const auto* list = std::get_if<Integers>(attribute)) return *list;
  return std::nullopt;
}

std::optional<double> asReal(const Attribute* attribute) {
  if (const auto* real = std::get_if<double>(attribute)) return *real;
  if (const auto* list = std::get_if<std::vector<double>>(attribute); list && list->size() == 1)
    return list->front();
  const auto integers = asIntegers(attribute);
  if (integers && integers->size() == 1) return static_cast<double>(integers->front());
  return std::nullopt;
}

const Attribute* findAny(const Node& node, Words names) {
  for (const std::string_view name : names)
    if (const Attribute* attribute = node.attributes.find(name)) return attribute;
  return nullptr;
}

const Attribute* constantValue(const Node& node) {
  return node.role == Role::Constant ? findAny(node, {"value", "values"}) : nullptr;
}

}  // namespace

std::string_view baseNameOf(std::string_view op, Format format) {
  if (format == Format::TorchScript) return op.substr(op.rfind(':') + 1);
  const bool hasOverload =
      format == Format::Fx && std::ranges::count(op, '.') == 2 && !op.starts_with("torch.");
  return hasOverload ? before(after(op, "."), ".") : lastComponent(op);
}

size_t OpView::argumentCount() const {
  if (format != Format::Fx) return node.operands.size();
  return node.operands.size() + std::ranges::count_if(node.attributes, [](const auto& attribute) {
           return attribute.first.starts_with("arg");
         });
}

bool OpView::isChannelsLast() const {
  const std::string layout = text({"data_layout", "layout", "data_format"});
  if (!layout.empty()) return layout.ends_with('C');
  return startsWithAny(node.op, {"tosa.", "tf.", "tfl."}) || contains(node.op, "_nhwc") ||
         contains(node.op, "_nwc") || contains(node.op, "_ndhwc");
}

std::optional<Integers> OpView::integers(Words names) const {
  return asIntegers(findAny(node, names));
}

std::optional<double> OpView::real(Words names) const { return asReal(findAny(node, names)); }

std::string OpView::text(Words names) const {
  const auto* text = std::get_if<std::string>(findAny(node, names));
  return text ? *text : "";
}

std::optional<Integers> OpView::operandIntegers(size_t index) const {
  if (format == Format::Fx) return integers({cat("arg", index)});
  if (!node.operand(index)) return std::nullopt;
  const Node& source = nodes.at(node.operands[index].node);
  if (!source.op.ends_with("ListConstruct")) return asIntegers(constantValue(source));
  Integers list;
  for (const Value member : source.operands) {
    const auto* value = std::get_if<int64_t>(constantValue(nodes.at(member.node)));
    if (!value) return std::nullopt;
    list.push_back(*value);
  }
  return list;
}

std::optional<double> OpView::operandReal(size_t index) const {
  if (format == Format::Fx) return real({cat("arg", index)});
  if (!node.operand(index)) return std::nullopt;
  return asReal(constantValue(nodes.at(node.operands[index].node)));
}

std::optional<Dims> OpView::operandDims(size_t index) const {
  const Value operand = node.operand(index);
  return operand ? nodes.at(operand.node).results[operand.index].type.dims : std::nullopt;
}

std::optional<Dims> OpView::resultDims() const {
  return node.results.empty() ? std::nullopt : node.results[0].type.dims;
}

void OpView::set(std::string_view key, std::optional<Integers> value) {
  if (value) node.attributes.set(key, std::move(*value));
}

void OpView::setReal(std::string_view key, std::optional<double> value) {
  if (value) node.attributes.set(key, *value);
}

Integers beginsThenEnds(const Integers& pairs) {
  Integers pads;
  for (const size_t side : {0, 1})
    for (size_t i = side; i < pairs.size(); i += 2) pads.push_back(pairs[i]);
  return pads;
}

}  // namespace irscope::dumps
