#pragma once

#include <string>

#include "core/compiler/ir/attributes.h"
#include "core/compiler/ir/type.h"

namespace onnx {
class AttributeProto;
class TensorProto;
class ValueInfoProto;
}  // namespace onnx

namespace irscope {

void writeTensor(onnx::TensorProto& proto, const Tensor& tensor);
void writeAttribute(onnx::AttributeProto& proto, const std::string& name, const Attribute& value);
/// Says as much as is known: just the name of an untyped value, and no size for a `?`.
void describeValue(onnx::ValueInfoProto& proto, const std::string& name, const Type& type);

}  // namespace irscope
