#include "core/compiler/sources/onnx/proto_reader.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "core/compiler/sources/onnx/limits.h"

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

std::optional<size_t> externalNumber(const onnx::TensorProto& proto, std::string_view key) {
  const std::string text = externalEntry(proto, key);
  if (text.empty()) return std::nullopt;
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    fail("the tensor '", proto.name(), "' has the ", key, " '", text, '\'');
  return number;
}

bool liesIn(const std::filesystem::path& file, const std::filesystem::path& folder) {
  const std::filesystem::path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

/// Files from before ONNX 1.0, and some that scripts write, leave the type out.
onnx::AttributeProto::AttributeType typeOf(const onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  if (proto.type() != Proto::UNDEFINED) return proto.type();
  if (proto.has_i()) return Proto::INT;
  if (proto.has_f()) return Proto::FLOAT;
  if (proto.has_s()) return Proto::STRING;
  if (proto.has_t()) return Proto::TENSOR;
  if (proto.floats_size() > 0) return Proto::FLOATS;
  return proto.strings_size() > 0 ? Proto::STRINGS : Proto::INTS;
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

Tensor TensorReader::densify(onnx::SparseTensorProto proto) {
  const Tensor values = take(*proto.mutable_values());
  const Tensor indices = take(*proto.mutable_indices());
  const auto shape = listOf<int64_t>(proto.dims());
  const int64_t width = bitWidth(values.dtype()) / 8;
  densifiedBytes_ += elementCount(shape) * width;
  if (densifiedBytes_ > kMaxDensifiedBytes)
    fail("its sparse tensors would take over ", byteSize(kMaxDensifiedBytes));
  // An index is a flat position, or one coordinate an axis.
  const Shape extents = indices.rank() == 2 ? shape : Shape{elementCount(shape)};
  const auto misfit = [&] {
    fail("the indices of the sparse tensor '", proto.values().name(), "' do not fit it");
  };
  if (indices.size() != values.size() * std::ssize(extents) || width == 0) misfit();
  const std::vector<int64_t> coordinates = indices.toInts();
  Tensor dense(values.dtype(), shape);
  for (int64_t i = 0, next = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t extent : extents) {
      if (coordinates[next] < 0 || coordinates[next] >= extent) misfit();
      position = position * extent + coordinates[next++];
    }
    std::copy_n(values.bytes() + i * width, width, dense.mutableBytes() + position * width);
  }
  return dense;
}

std::shared_ptr<const MappedFile> TensorReader::openExternal(const std::string& location) const
    try {
  namespace fs = std::filesystem;
  if (location.empty()) fail("a tensor does not say which file holds it");
  const fs::path model = fs::absolute(modelPath_);
  const fs::path file = fs::weakly_canonical(model.parent_path() / location);
  // Caches such as Hugging Face's make the model and its weights links into one other folder.
  const bool isInside = liesIn(file, fs::weakly_canonical(model.parent_path())) ||
                        liesIn(file, fs::weakly_canonical(model).parent_path());
  if (!isInside && outside_ == OutsideData::Refused)
    fail('\'', location,
         "' lies outside the model's folder, and is read only with --allow-outside-data");
  return MappedFile::open(file);
} catch (const std::runtime_error& error) {
  throw ExternalDataError(error.what());
}

std::vector<std::string> TensorReader::paths() const {
  std::vector<std::string> paths;
  paths.reserve(files_.size());
  for (const auto& [location, file] : files_)
    paths.push_back(std::filesystem::path(modelPath_).parent_path() / location);
  return paths;
}

Tensor TensorReader::mapExternal(const onnx::TensorProto& proto, DType dtype, const Shape& shape) {
  const std::string location = externalEntry(proto, "location");
  auto& file = files_[location];
  if (!file) file = openExternal(location);
  const size_t offset = externalNumber(proto, "offset").value_or(0);
  const std::string_view bytes = file->bytes().substr(std::min(offset, file->bytes().size()));
  const Tensor view(dtype, shape, bytes.data(), file);
  if (const size_t length = externalNumber(proto, "length").value_or(0); length > 0)
    requireSize(proto, view, length);
  if (bytes.size() < view.byteSize()) throw ExternalDataError(cat('\'', location, "' is cut off"));
  return offset % std::max(bitWidth(dtype) / 8, 1) == 0 ? view : view.clone();
}

Attribute TensorReader::read(const onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  switch (typeOf(proto)) {
    case Proto::SPARSE_TENSOR:
      return densify(proto.sparse_tensor());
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
  if (typeOf(proto) != Proto::TENSOR || proto.t().data_type() == onnx::TensorProto::STRING)
    return OpaqueAttribute{proto.SerializeAsString()};
  onnx::TensorProto copy = proto.t();  // A function's body is read once for each sort of call.
  return take(copy);
}

Tensor parseOnnxTensor(std::string_view bytes, std::string* name) {
  onnx::TensorProto proto;
  if (bytes.size() > INT32_MAX ||
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    fail("not an ONNX tensor");
  if (proto.data_location() == onnx::TensorProto::EXTERNAL)
    fail("the tensor's data lies elsewhere");
  if (name) *name = proto.name();
  return TensorReader({}, OutsideData::Refused).take(proto);
}

}  // namespace irscope
