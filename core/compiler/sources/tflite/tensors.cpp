#include "core/compiler/sources/tflite/tensors.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/sources/tflite/sparse.h"

namespace irscope::tflite {
namespace {

// The fields of a tensor.
constexpr int kShape = 0;
constexpr int kType = 1;
constexpr int kBuffer = 2;
constexpr int kTensorName = 3;
constexpr int kQuantization = 4;
constexpr int kIsVariable = 5;
constexpr int kSparsity = 6;
constexpr int kShapeSignature = 7;
constexpr int kHasRank = 8;
constexpr int kExternalBuffer = 10;

DType dtypeOf(const FlatTable& tensor) {
  using enum DType;
  constexpr std::array kTypes{F32, F16, I32,  U8,   I64, String,   Bool,    I16,
                              C64, I8,  F64,  C128, U64, Unknown,  Unknown, U32,
                              U16, I4,  BF16, I2,   U4,  F8E4M3FN, F8E5M2};
  const size_t code = tensor.scalar<uint8_t>(kType);
  return code < kTypes.size() ? kTypes[code] : Unknown;
}

Shape sizesIn(const FlatTable& tensor, int field) {
  const std::vector<int32_t> sizes = tensor.numbers<int32_t>(field);
  if (sizes.size() > kMaxReadRank) fail("it has over ", kMaxReadRank, " axes");
  return {sizes.begin(), sizes.end()};
}

}  // namespace

TensorReader::TensorReader(const ModelBytes& file, const FlatTable& model) : file_(file) {
  constexpr int kBuffers = 4;
  buffers_ = model.tables(kBuffers);
}

std::string TensorReader::nameOf(const FlatTable& tensor) { return tensor.text(kTensorName); }
bool TensorReader::isState(const FlatTable& tensor) {
  return tensor.scalar<uint8_t>(kIsVariable) != 0;
}
bool TensorReader::isInOtherFile(const FlatTable& tensor) {
  return tensor.scalar<uint32_t>(kExternalBuffer) != 0;
}

Type TensorReader::typeOf(const FlatTable& tensor) {
  Shape sizes = sizesIn(tensor, kShapeSignature);
  if (sizes.empty()) sizes = sizesIn(tensor, kShape);
  if (sizes.empty() && tensor.scalar<uint8_t>(kHasRank) == 0)
    return Type::unranked(dtypeOf(tensor));
  Dims dims;
  for (const int64_t size : sizes) dims.push_back(size < 0 ? Dim::unknown() : Dim(size));
  return Type::tensor(dtypeOf(tensor), std::move(dims));
}

std::string_view TensorReader::bytesOf(const FlatTable& tensor) const {
  constexpr int kData = 0;
  constexpr int kOffset = 1;
  constexpr int kSize = 2;
  const auto index = tensor.scalar<uint32_t>(kBuffer);
  if (index == 0) return {};
  const auto& buffer = entryAt<FlatTable>(buffers_, index, "the buffer");
  // A model over 2 GiB has its weights behind the FlatBuffer.
  const auto offset = buffer.scalar<uint64_t>(kOffset);
  const auto size = buffer.scalar<uint64_t>(kSize);
  if (offset <= 1) return buffer.bytes(kData);
  if (offset > file_.bytes.size() || size > file_.bytes.size() - offset)
    fail("the file is cut off at byte ", file_.bytes.size(), ", and these weights are ", size,
         " bytes from byte ", offset);
  return file_.bytes.substr(offset, size);
}

Tensor TensorReader::dataOf(const FlatTable& tensor) {
  const DType dtype = dtypeOf(tensor);
  const Shape shape = sizesIn(tensor, kShape);
  const std::string_view bytes = bytesOf(tensor);
  if (bitWidth(dtype) == 0) return {};
  if (const FlatTable sparsity = tensor.table(kSparsity)) {
    budget_.spend(dtype, shape);
    return densified(sparsity, bytes, dtype, shape);
  }
  if (!bytes.empty() || elementCount(shape) == 0) return file_.tensorOn(bytes, dtype, shape);
  if (!isState(tensor) || !isNumeric(dtype)) return {};
  budget_.spend(dtype, shape);
  const std::optional<Grid> grid = gridOf(tensor, {});
  return broadcastTo(Tensor::scalar(dtype, grid ? grid->zero.at(0) : 0), shape);
}

std::optional<Grid> TensorReader::blockwiseGrid(const FlatTable& details, const Shape& shape,
                                                std::span<const FlatTable> siblings) {
  constexpr int kScales = 0;
  constexpr int kZeroPoints = 1;
  constexpr int kBlockSize = 2;
  const int64_t block = details.scalar<int32_t>(kBlockSize);
  if (block < 1 || shape.empty()) fail("its blocks have the size ", block);
  Shape blocks = shape;
  blocks.back() = (shape.back() + block - 1) / block;
  const auto read = [&](int field, DType dtype) {
    const Tensor data = dataOf(entryAt(siblings, details.scalar<int32_t>(field), "the tensor"));
    if (data.size() != elementCount(blocks)) fail("it lacks a scale for each of its blocks");
    return data.castTo(dtype).reshaped(blocks);
  };
  const Tensor scales = read(kScales, DType::F32);
  const bool hasZeros = details.scalar<int32_t>(kZeroPoints) >= 0;
  return Grid{scales, hasZeros ? read(kZeroPoints, DType::I32) : Tensor(DType::I32, blocks),
              std::ssize(shape) - 1, block};
}

std::optional<Grid> TensorReader::gridOf(const FlatTable& tensor,
                                         std::span<const FlatTable> siblings) {
  constexpr int kScale = 2;
  constexpr int kZeroPoint = 3;
  constexpr int kDetailsTag = 4;
  constexpr int kDetails = 5;
  constexpr int kDimension = 6;
  constexpr int kBlockwise = 2;
  const FlatTable stored = tensor.table(kQuantization);
  const DType dtype = dtypeOf(tensor);
  if (isFloat(dtype) || dtype == DType::Bool || bitWidth(dtype) == 0) return std::nullopt;
  const int tag = stored.scalar<uint8_t>(kDetailsTag);
  if (tag == kBlockwise)
    return blockwiseGrid(stored.table(kDetails), sizesIn(tensor, kShape), siblings);
  if (tag > kBlockwise) fail("it is quantised in a way that is newer than irscope knows");

  const std::vector<float> scales = stored.numbers<float>(kScale);
  if (std::ranges::all_of(scales, [](float scale) { return scale == 0; })) return std::nullopt;
  Shape zeros = stored.numbers<int64_t>(kZeroPoint);
  zeros.resize(scales.size(), zeros.empty() ? 0 : zeros.front());
  const Shape shape = scales.size() == 1 ? Shape{} : Shape{std::ssize(scales)};
  // Old converters gave a bias the axis of its weights.
  const bool isList = sizesIn(tensor, kShape).size() == 1;
  return Grid{
      Tensor::fromDoubles(DType::F32, shape, std::vector<double>(scales.begin(), scales.end())),
      Tensor::fromInts(DType::I32, shape, zeros), isList ? 0 : stored.scalar<int32_t>(kDimension)};
}

}  // namespace irscope::tflite
