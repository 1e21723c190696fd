#include "core/compiler/ops/standard/defaults.h"

#include <onnx/defs/schema.h>

#include "core/compiler/ops/standard/protos.h"

namespace irscope {

Attributes attributesWithoutDefaults(const Node& node) {
  const onnx::OpSchema* schema =
      node.attributes.empty() ? nullptr : onnx::OpSchemaRegistry::Schema(node.op, node.domain);
  if (schema == nullptr) return node.attributes;
  Attributes stated;
  for (const auto& [name, value] : node.attributes) {
    onnx::AttributeProto proto;
    writeAttribute(proto, name, value);
    const auto known = schema->attributes().find(name);
    if (known == schema->attributes().end() ||
        known->second.default_value.SerializeAsString() != proto.SerializeAsString())
      stated.set(name, value);
  }
  return stated;
}

}  // namespace irscope
