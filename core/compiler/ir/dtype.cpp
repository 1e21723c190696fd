#include "core/compiler/ir/dtype.h"

#include <array>

namespace irscope {
namespace {

struct Traits {
  std::string_view name;
  std::string_view longName;
  int bits;
};

/// In the order of the enumeration.
constexpr std::array<Traits, 27> kTraits{{
    {"any", "any", 0},
    {"f32", "float32", 32},
    {"u8", "uint8", 8},
    {"i8", "int8", 8},
    {"u16", "uint16", 16},
    {"i16", "int16", 16},
    {"i32", "int32", 32},
    {"i64", "int64", 64},
    {"string", "string", 0},
    {"bool", "bool", 8},
    {"f16", "float16", 16},
    {"f64", "float64", 64},
    {"u32", "uint32", 32},
    {"u64", "uint64", 64},
    {"c64", "complex64", 64},
    {"c128", "complex128", 128},
    {"bf16", "bfloat16", 16},
    {"f8e4m3fn", "float8_e4m3fn", 8},
    {"f8e4m3fnuz", "float8_e4m3fnuz", 8},
    {"f8e5m2", "float8_e5m2", 8},
    {"f8e5m2fnuz", "float8_e5m2fnuz", 8},
    {"u4", "uint4", 4},
    {"i4", "int4", 4},
    {"f4e2m1", "float4_e2m1fn", 4},
    {"f8e8m0", "float8_e8m0fnu", 8},
    {"u2", "uint2", 2},
    {"i2", "int2", 2},
}};

}  // namespace

std::string_view nameOf(DType dtype) { return kTraits[static_cast<size_t>(dtype)].name; }

std::optional<DType> parseDType(std::string_view name) {
  for (size_t i = 1; i < kTraits.size(); ++i)
    if (name == kTraits[i].name || name == kTraits[i].longName) return static_cast<DType>(i);
  return std::nullopt;
}

DType dtypeFromOnnx(int64_t code) {
  return code > 0 && code < std::ssize(kTraits) ? static_cast<DType>(code) : DType::Unknown;
}

int bitWidth(DType dtype) { return kTraits[static_cast<size_t>(dtype)].bits; }

bool isFloat(DType dtype) {
  using enum DType;
  return dtype == F32 || dtype == F16 || dtype == BF16 || dtype == F64;
}

bool isSignedInteger(DType dtype) { return nameOf(dtype).starts_with('i'); }

bool isInteger(DType dtype) {
  using enum DType;
  return (dtype >= U8 && dtype <= I64) || dtype == U32 || dtype == U64;
}

bool isNumeric(DType dtype) { return isFloat(dtype) || isInteger(dtype) || dtype == DType::Bool; }

}  // namespace irscope
