#pragma once

#include <functional>
#include <string>

#include "core/compiler/ir/attributes.h"
#include "core/compiler/ir/type.h"

namespace onnx {
class AttributeProto;
class TensorProto;
class TypeProto;
class ValueInfoProto;
}  // namespace onnx

namespace irscope {

/// The bytes of a file of external weights, as views of the tensors.
struct ExternalData {
  std::vector<std::string_view> pieces;
  size_t size = 0;
};

void writeTensor(onnx::TensorProto& proto, const Tensor& tensor);
/// Appends the tensor to `data`, which is to be saved as `file`.
void writeExternalTensor(onnx::TensorProto& proto, const Tensor& tensor, const std::string& file,
                         ExternalData& data);
void writeAttribute(onnx::AttributeProto& proto, const std::string& name, const Attribute& value);
/// Says as much as is known: just the name of an untyped value, and no size for a `?`.
void describeValue(onnx::ValueInfoProto& proto, const std::string& name, const Type& type);

/// Gives the dim for an axis that has no size, from its name, which may be empty.
using DimNamer = std::function<Dim(const std::string& name, size_t axis)>;

Type readType(const onnx::TypeProto& proto, const DimNamer& nameDim);

}  // namespace irscope
