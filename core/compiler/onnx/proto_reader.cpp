#include "core/compiler/onnx/proto_reader.h"

#include <charconv>
#include <cstring>
#include <filesystem>

#include "core/compiler/onnx/import.h"

namespace irscope {
namespace {

void requireSize(const onnx::TensorProto& proto, const Tensor& layout, size_t bytes) {
  if (bytes != layout.byteSize())
    fail("the tensor '", proto.name(), "' has ", bytes, " bytes, but ", nameOf(layout.dtype()),
         toString(layout.shape()), " needs ", layout.byteSize());
}

/// Each entry of a typed field holds `width` bytes of the tensor, in its low bytes.
template <typename Field>
Tensor fromField(const onnx::TensorProto& proto, const Tensor& layout, const Field& field,
                 size_t width) {
  requireSize(proto, layout, field.size() * width);
  Tensor tensor(layout.dtype(), layout.shape());
  for (int i = 0; i < field.size(); ++i)
    std::memcpy(tensor.mutableBytes() + i * width, &field[i], width);
  return tensor;
}

Tensor fromTypedField(const onnx::TensorProto& proto, const Tensor& layout) {
  const size_t width = std::max(bitWidth(layout.dtype()) / 8, 1);
  switch (layout.dtype()) {
    case DType::F32:
    case DType::C64:
      return fromField(proto, layout, proto.float_data(), sizeof(float));
    case DType::F64:
    case DType::C128:
      return fromField(proto, layout, proto.double_data(), sizeof(double));
    case DType::I64:
      return fromField(proto, layout, proto.int64_data(), width);
    case DType::U32:
    case DType::U64:
      return fromField(proto, layout, proto.uint64_data(), width);
    default:
      return fromField(proto, layout, proto.int32_data(), width);
  }
}

std::string externalEntry(const onnx::TensorProto& proto, std::string_view key) {
  for (const auto& entry : proto.external_data())
    if (entry.key() == key) return entry.value();
  return {};
}

template <typename T, typename Field>
std::vector<T> listOf(const Field& field) {
  return {field.begin(), field.end()};
}

}  // namespace

Tensor TensorReader::take(onnx::TensorProto& proto) {
  const DType dtype = dtypeFromOnnx(proto.data_type());
  if (bitWidth(dtype) == 0)
    fail("the tensor '", proto.name(), "' has the element type ", proto.data_type(),
         ", which irscope cannot read");
  const auto shape = listOf<int64_t>(proto.dims());
  const Tensor layout(dtype, shape, nullptr, nullptr);
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) return mapExternal(proto, dtype, shape);
  if (!proto.has_raw_data()) return fromTypedField(proto, layout);

  requireSize(proto, layout, proto.raw_data().size());
  const auto bytes = std::make_shared<std::string>(std::move(*proto.mutable_raw_data()));
  return {dtype, shape, bytes->data(), bytes};
}

Tensor TensorReader::mapExternal(const onnx::TensorProto& proto, DType dtype, const Shape& shape) {
  const std::string location = externalEntry(proto, "location");
  const auto relative = std::filesystem::path(location).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..")
    throw ExternalDataError(cat('\'', location, "' lies outside the model's folder"));
  auto& file = files_[location];
  try {
    if (!file) file = MappedFile::open(folder_ / relative);
  } catch (const Error& error) {
    throw ExternalDataError(error.what());
  }

  const std::string offsetText = externalEntry(proto, "offset");
  size_t offset = 0;
  std::from_chars(offsetText.data(), offsetText.data() + offsetText.size(), offset);
  const std::string_view bytes = file->bytes().substr(std::min(offset, file->bytes().size()));
  const Tensor view(dtype, shape, bytes.data(), file);
  if (bytes.size() < view.byteSize()) throw ExternalDataError(cat('\'', location, "' is cut off"));
  return offset % std::max(bitWidth(dtype) / 8, 1) == 0 ? view : view.clone();
}

Attribute TensorReader::read(const onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  switch (proto.type()) {
    case Proto::INT:
      return proto.i();
    case Proto::FLOAT:
      return double{proto.f()};
    case Proto::STRING:
      return proto.s();
    case Proto::INTS:
      return listOf<int64_t>(proto.ints());
    case Proto::FLOATS:
      return listOf<double>(proto.floats());
    case Proto::STRINGS:
      return listOf<std::string>(proto.strings());
    default:
      break;
  }
  if (proto.type() != Proto::TENSOR || proto.t().data_type() == onnx::TensorProto::STRING)
    return OpaqueAttribute{proto.SerializeAsString()};
  onnx::TensorProto copy = proto.t();  // A function's body is read once for each sort of call.
  return take(copy);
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

Tensor parseOnnxTensor(std::string_view bytes, std::string* name) {
  onnx::TensorProto proto;
  if (bytes.size() > INT32_MAX ||
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    fail("not an ONNX tensor");
  if (proto.data_location() == onnx::TensorProto::EXTERNAL)
    fail("the tensor's data lies elsewhere");
  if (name) *name = proto.name();
  return TensorReader({}).take(proto);
}

}  // namespace irscope
