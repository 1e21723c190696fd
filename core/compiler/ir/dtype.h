#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace irscope {

/// Element types, numbered as in ONNX's `TensorProto.DataType`.
enum class DType : uint8_t {
  Unknown,
  F32,
  U8,
  I8,
  U16,
  I16,
  I32,
  I64,
  String,
  Bool,
  F16,
  F64,
  U32,
  U64,
  C64,
  C128,
  BF16,
  F8E4M3FN,
  F8E4M3FNUZ,
  F8E5M2,
  F8E5M2FNUZ,
  U4,
  I4,
  F4E2M1,
  F8E8M0,
  U2,
  I2,
};

/// "f32", "i64", "bool".
std::string_view nameOf(DType dtype);
/// Takes our names and NumPy's ("float32").
std::optional<DType> parseDType(std::string_view name);
DType dtypeFromOnnx(int64_t code);

/// 0 for strings and for the unknown type.
int bitWidth(DType dtype);
/// f16, bf16, f32 or f64.
bool isFloat(DType dtype);
/// Signed or unsigned, of 8 to 64 bits.
bool isInteger(DType dtype);
/// Of any width, also under 8 bits.
bool isSignedInteger(DType dtype);
/// A float, an integer or bool: the types whose elements we can read.
bool isNumeric(DType dtype);

}  // namespace irscope
