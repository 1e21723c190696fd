#pragma once

#include "core/runtime/compiled/dnnl_calls.h"

// What the convolutions and the products of bytes have in common.

namespace irscope {

/// Without VNNI, oneDNN adds each two products of bytes in 16 bits, and saturates.
inline bool sumsBytesExactly() {
  return mayUse(dnnl::cpu_isa::avx512_core_vnni) || mayUse(dnnl::cpu_isa::avx2_vnni);
}

/// Each of some bytes, as `convert(value, index)` gives it.
template <typename Number, typename Convert>
Tensor converted(const Tensor& bytes, DType dtype, const Convert& convert) {
  Tensor result(dtype, bytes.shape());
  const std::span<Number> values = result.mutableAs<Number>();
  const bool isSigned = bytes.dtype() == DType::I8;
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<Number>(
        convert(isSigned ? int{bytes.as<int8_t>()[i]} : int{bytes.as<uint8_t>()[i]}, i));
  return result;
}

/// Unsigned bytes less 128, and signed ones as they are.
inline Tensor asSigned(const Tensor& bytes) {
  if (bytes.dtype() == DType::I8) return bytes;
  return converted<int8_t>(bytes, DType::I8, [](int value, size_t) { return value - 128; });
}

/// Calls in turn, with the memory that they are bound to.
struct Calls {
  std::vector<Call> calls;
  std::vector<dnnl::memory> memories;
  std::vector<std::shared_ptr<PackedWeights>> weights;

  const dnnl::memory& keep(const dnnl::memory& memory) { return memories.emplace_back(memory); }
  const dnnl::memory& keep(std::shared_ptr<PackedWeights> its) {
    return weights.emplace_back(std::move(its))->memory;
  }
  void operator()(Addresses addresses) const {
    for (const Call& call : calls) call(addresses);
  }
};

}  // namespace irscope
