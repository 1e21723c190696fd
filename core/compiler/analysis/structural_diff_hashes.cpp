#include "core/compiler/analysis/structural_diff_hashes.h"

namespace irscope::hashes {
namespace {

template <typename Number>
Hash ofBytes(const Number* first, size_t count) {
  return ofText({reinterpret_cast<const char*>(first), count * sizeof(Number)});
}

Hash ofTensor(const Tensor& tensor) {
  return mix(ofBytes(tensor.shape().data(), tensor.shape().size()), ofText(tensor.byteView()));
}

struct AttributeHasher {
  Hash operator()(int64_t value) const { return static_cast<Hash>(value); }
  Hash operator()(double value) const { return ofBytes(&value, 1); }
  Hash operator()(const std::string& text) const { return ofText(text); }
  Hash operator()(const Tensor& tensor) const { return ofTensor(tensor); }
  Hash operator()(const OpaqueAttribute& opaque) const { return ofText(opaque.bytes); }
  template <typename Element>
  Hash operator()(const std::vector<Element>& list) const {
    Hash hash = 0;
    for (const Element& element : list) hash = mix(hash, (*this)(element));
    return hash;
  }
};

/// Every `?` is alike, whatever its number.
Hash ofType(const Type& type) {
  Hash hash = mix(static_cast<Hash>(type.kind) << 16 | static_cast<Hash>(type.dtype) << 1 |
                      static_cast<Hash>(type.dims.has_value()),
                  ofText(type.text));
  if (type.dims)
    for (const Dim dim : *type.dims)
      hash = mix(hash, dim.isStatic() ? dim.value() : ofText(dim.brief()));
  for (const Type& member : type.members) hash = mix(hash, ofType(member));
  return hash;
}

}  // namespace

Hash mix(Hash seed, Hash value) {
  const Hash product = (seed ^ (value + 0x9E3779B97F4A7C15)) * 0xBF58476D1CE4E5B9;
  return (product ^ product >> 29) + (seed << 7);
}

Hash ofText(std::string_view text) { return std::hash<std::string_view>()(text); }

Hash ofOp(const Node& node) {
  std::string_view op = node.op;
  for (const std::string_view dialect : {"builtin.", "func.", "std."})
    if (op.starts_with(dialect)) op.remove_prefix(dialect.size());
  return mix(static_cast<Hash>(node.role), ofText(op));
}

Hash ofTypes(const Node& node) {
  Hash hash = 0;
  for (const Result& result : node.results) hash = mix(hash, ofType(result.type));
  return hash;
}

Hash ofAttributes(const Node& node) {
  // Relay numbers its local functions like any other value.
  const auto ofName = [](const std::string& name) {
    return name.starts_with('%') || name.starts_with("line ") ? 0 : ofText(name);
  };
  Hash hash = mix(ofName(node.callee), ofTensor(node.data));
  if (node.role == Role::Function) hash = mix(hash, ofName(node.name));
  for (const auto& [name, value] : node.attributes)
    hash = mix(mix(hash, ofText(name)), std::visit(AttributeHasher(), value));
  return hash;
}

Hash ofNode(const Node& node) { return mix(mix(ofOp(node), ofTypes(node)), ofAttributes(node)); }

}  // namespace irscope::hashes
