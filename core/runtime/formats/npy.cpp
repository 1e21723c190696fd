#include "core/runtime/formats/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "core/compiler/ops/indexing.h"
#include "core/support/error.h"

namespace irscope {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

struct Code {
  std::string_view text;
  DType dtype;
};

constexpr auto kCodes = std::to_array<Code>({{"f2", DType::F16},
                                             {"f4", DType::F32},
                                             {"f8", DType::F64},
                                             {"i1", DType::I8},
                                             {"i2", DType::I16},
                                             {"i4", DType::I32},
                                             {"i8", DType::I64},
                                             {"u1", DType::U8},
                                             {"u2", DType::U16},
                                             {"u4", DType::U32},
                                             {"u8", DType::U64},
                                             {"b1", DType::Bool}});

std::string_view take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) fail("it is cut off in its header");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

/// A Python dictionary. Leaves `bytes` at the elements.
std::string_view takeHeader(std::string_view& bytes) {
  if (!bytes.starts_with(kMagic)) fail("it is not a NumPy array");
  const bool isVersionOne = take(bytes, kMagic.size() + 2)[kMagic.size()] == 1;
  uint32_t length = 0;
  take(bytes, isVersionOne ? 2 : 4).copy(reinterpret_cast<char*>(&length), sizeof length);
  return take(bytes, length);
}

/// From the key's value to the end of the header.
std::string_view field(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of(' ', header.find(':', header.find(key)) + 1);
  if (header.find(key) == std::string_view::npos || start == std::string_view::npos) {
    fail("its header has no '", key, '\'');
  }
  return header.substr(start);
}

Shape parseShape(std::string_view text) {
  if (!text.starts_with('(')) fail("its header has no readable shape");
  text = text.substr(0, text.find(')'));
  Shape shape;
  for (size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) fail("its header has no readable shape");
    at = end - text.data();
  }
  return shape;
}

Tensor fromFortranOrder(const Tensor& stored) {
  Shape strides = stridesOf({stored.shape().rbegin(), stored.shape().rend()});
  std::ranges::reverse(strides);
  return stridedCopy(stored, stored.shape(), strides);
}

}  // namespace

Tensor parseNpy(std::string_view bytes) {
  const std::string_view header = takeHeader(bytes);
  std::string_view type = field(header, "descr").substr(1);
  type = type.substr(0, type.find_first_of("'\""));
  const auto code = std::ranges::find(kCodes, type.substr(type.empty() ? 0 : 1), &Code::text);
  if (code == kCodes.end())
    fail("its elements ('", type, "') are not floats, integers or booleans");

  const Shape shape = parseShape(field(header, "shape"));
  const size_t width = bitWidth(code->dtype) / 8;
  if (static_cast<size_t>(elementCount(shape)) > bytes.size() / width) {
    fail("it is cut off: ", bytes.size(), " bytes are too few for ", nameOf(code->dtype),
         toString(shape));
  }
  Tensor tensor(code->dtype, shape);
  bytes.copy(reinterpret_cast<char*>(tensor.mutableBytes()), tensor.byteSize());
  for (size_t at = 0; type.starts_with('>') && at < tensor.byteSize(); at += width) {
    std::ranges::reverse(std::span(tensor.mutableBytes() + at, width));
  }
  const bool isFortran = field(header, "fortran_order").starts_with("True");
  return isFortran && tensor.size() > 0 ? fromFortranOrder(tensor) : tensor;
}

std::string serialiseNpy(const Tensor& tensor) {
  if (tensor.dtype() == DType::BF16) return serialiseNpy(tensor.castTo(DType::F32));
  const auto code = std::ranges::find(kCodes, tensor.dtype(), &Code::dtype);
  if (code == kCodes.end()) fail("NumPy has no type for ", nameOf(tensor.dtype()));

  std::string header = cat("{'descr': '<", code->text, "', 'fortran_order': False, 'shape': (",
                           join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "", "), }");
  constexpr size_t kAlignment = 64;
  const size_t unpadded = kMagic.size() + 4 + header.size() + 1;
  header.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ');
  header += '\n';
  const std::array<char, 4> versionAndLength{1, 0, static_cast<char>(header.size() & 0xff),
                                             static_cast<char>(header.size() >> 8)};
  return cat(kMagic, std::string_view(versionAndLength.data(), versionAndLength.size()), header,
             std::string_view(reinterpret_cast<const char*>(tensor.bytes()), tensor.byteSize()));
}

}  // namespace irscope
