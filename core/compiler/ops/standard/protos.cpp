#include "core/compiler/ops/standard/protos.h"

#include <onnx/onnx_pb.h>

#include "core/support/error.h"
#include "core/support/overloaded.h"

namespace irscope {
namespace {

onnx::TypeProto& elementType(onnx::TypeProto& proto, TypeKind kind) {
  if (kind == TypeKind::Sequence) return *proto.mutable_sequence_type()->mutable_elem_type();
  if (kind == TypeKind::Optional) return *proto.mutable_optional_type()->mutable_elem_type();
  return proto;
}

void describeTensor(onnx::TensorProto& proto, const Tensor& tensor) {
  proto.set_data_type(static_cast<int32_t>(tensor.dtype()));
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
}

}  // namespace

void writeTensor(onnx::TensorProto& proto, const Tensor& tensor) {
  describeTensor(proto, tensor);
  proto.mutable_raw_data()->assign(tensor.byteView());
}

void writeExternalTensor(onnx::TensorProto& proto, const Tensor& tensor, const std::string& file,
                         ExternalData& data) {
  // On page boundaries, so that readers can map them.
  static const std::string padding(4096, '\0');
  data.pieces.push_back(std::string_view(padding).substr(0, -data.size % padding.size()));
  data.size += data.pieces.back().size();
  describeTensor(proto, tensor);
  proto.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", file},
                                   {"offset", cat(data.size)},
                                   {"length", cat(tensor.byteSize())}}) {
    onnx::StringStringEntryProto& entry = *proto.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  data.pieces.push_back(tensor.byteView());
  data.size += tensor.byteSize();
}

void writeAttribute(onnx::AttributeProto& proto, const std::string& name, const Attribute& value) {
  using Proto = onnx::AttributeProto;
  const Overloaded write{[&](int64_t integer) {
                           proto.set_i(integer);
                           return Proto::INT;
                         },
                         [&](double real) {
                           proto.set_f(static_cast<float>(real));
                           return Proto::FLOAT;
                         },
                         [&](const std::string& text) {
                           proto.set_s(text);
                           return Proto::STRING;
                         },
                         [&](const std::vector<int64_t>& integers) {
                           proto.mutable_ints()->Add(integers.begin(), integers.end());
                           return Proto::INTS;
                         },
                         [&](const std::vector<double>& reals) {
                           for (const double real : reals)
                             proto.add_floats(static_cast<float>(real));
                           return Proto::FLOATS;
                         },
                         [&](const std::vector<std::string>& texts) {
                           proto.mutable_strings()->Add(texts.begin(), texts.end());
                           return Proto::STRINGS;
                         },
                         [&](const Tensor& tensor) {
                           writeTensor(*proto.mutable_t(), tensor);
                           return Proto::TENSOR;
                         },
                         [&](const OpaqueAttribute& opaque) {
                           if (!proto.ParseFromString(opaque.bytes))
                             fail("the attribute '", name, "' is damaged");
                           return proto.type();
                         }};
  proto.set_type(std::visit(write, value));
  proto.set_name(name);
}

void describeValue(onnx::ValueInfoProto& proto, const std::string& name, const Type& type) {
  proto.set_name(name);
  if (type.dtype == DType::Unknown) return;
  auto& tensor = *elementType(*proto.mutable_type(), type.kind).mutable_tensor_type();
  tensor.set_elem_type(static_cast<int32_t>(type.dtype));
  if (!type.dims) return;
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const Dim& dim : *type.dims) {
    onnx::TensorShapeProto::Dimension& written = *shape.add_dim();
    if (dim.isStatic()) {
      written.set_dim_value(dim.value());
    } else if (!dim.hasUnknown()) {
      written.set_dim_param(dim.toString());
    }
  }
}

Type readType(const onnx::TypeProto& proto, const DimNamer& nameDim) {
  if (proto.has_sequence_type() || proto.has_optional_type()) {
    const bool isSequence = proto.has_sequence_type();
    Type type =
        readType(isSequence ? proto.sequence_type().elem_type() : proto.optional_type().elem_type(),
                 nameDim);
    if (type.kind != TypeKind::Tensor)
      return {.kind = TypeKind::Other, .text = isSequence ? "sequence" : "optional"};
    type.kind = isSequence ? TypeKind::Sequence : TypeKind::Optional;
    return type;
  }
  if (proto.has_map_type()) return {.kind = TypeKind::Other, .text = "map"};
  if (!proto.has_tensor_type()) return {};

  const DType dtype = dtypeFromOnnx(proto.tensor_type().elem_type());
  if (!proto.tensor_type().has_shape()) return Type::unranked(dtype);
  Dims dims;
  for (const auto& dim : proto.tensor_type().shape().dim())
    dims.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                       ? Dim(dim.dim_value())
                       : nameDim(dim.dim_param(), dims.size()));
  return Type::tensor(dtype, std::move(dims));
}

}  // namespace irscope
