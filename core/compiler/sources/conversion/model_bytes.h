#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// What a model's file may ask of its reader. docs/limits.md states these.
inline constexpr size_t kMaxRegionNesting = 100;
inline constexpr size_t kMaxReadNodes = 1'000'000;
inline constexpr size_t kMaxReadRank = 32;
/// Of the tensors that a reader has to write out: sparse, strided or compressed ones, and states.
inline constexpr int64_t kMaxExpandedBytes = int64_t{2} << 30;

/// A file whose weights are used where they lie.
struct ModelBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;

  /// Mapped, or unpacked if it is gzipped.
  static ModelBytes open(const std::string& path);
  static ModelBytes holding(std::string bytes);

  /// A tensor on the start of `data`, which lies within `bytes`. Throws an `Error` if that is too
  /// short.
  Tensor tensorOn(std::string_view data, DType dtype, Shape shape) const;
};

/// Counts towards `kMaxExpandedBytes`, and throws an `Error` beyond it.
class ExpansionBudget {
 public:
  void spend(DType dtype, const Shape& shape);

 private:
  int64_t left_ = kMaxExpandedBytes;
};

}  // namespace irscope
