#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/dim.h"
#include "core/compiler/ir/tensor.h"

namespace irscope {

enum class TypeKind : uint8_t {
  Untyped,  ///< not inferred yet, or not printed in the dump
  Tensor,
  Sequence,  ///< of tensors: `members` lists them, or else the dtype and dims describe them all
  Optional,  ///< a tensor, which the dtype and dims describe, or nothing
  Tuple,
  Other,  ///< a foreign type that has no shape: see `Type::text`
};

/// The elements of a small tensor, as far as inference knows them.
struct Contents {
  Tensor exact;   ///< set when every element is known
  Dims symbolic;  ///< otherwise: whole numbers in row-major order, a bare `?` where unknown

  bool operator==(const Contents&) const = default;
};

struct Type {
  TypeKind kind = TypeKind::Untyped;
  DType dtype = DType::Unknown;
  /// In a dump: a plain number, such as MLIR's `index`, and no tensor of rank 0.
  bool isPlainNumber = false;
  /// Empty when the rank is unknown.
  std::optional<Dims> dims;
  /// Why the rank is unknown.
  std::shared_ptr<const Origin> rankOrigin;
  std::shared_ptr<const Contents> contents;
  /// Of a tuple or a sequence.
  std::vector<Type> members;
  /// A foreign type as the dump wrote it; of a tensor, its layout or encoding.
  std::string text;

  static Type tensor(DType dtype, Dims dims);
  static Type unranked(DType dtype, const Origin& origin = {});
  /// The type of a tensor whose values are not to be relied on.
  static Type shapedLike(const Tensor& tensor);
  /// The type of a constant: with its contents, if it is small.
  static Type of(const Tensor& tensor);

  bool isTyped() const { return kind != TypeKind::Untyped; }
  /// A tuple, or a sequence of known length.
  bool listsMembers() const {
    return kind == TypeKind::Tuple || (kind == TypeKind::Sequence && !dims && !rankOrigin);
  }
  /// Of unknown rank, or with a dim that is not an integer. False when untyped.
  bool isDynamic() const;
  /// Of unknown rank, or with a `?`. False when untyped.
  bool hasUnknown() const;
  /// Of its `?`s, or of its unknown rank.
  std::vector<const Origin*> origins() const;
  /// In its dims and those of its members; some may repeat.
  std::vector<std::string> symbols() const;
  std::optional<Shape> staticShape() const;
  std::optional<int64_t> byteSize() const;

  /// "f32[1,batch,?3]"; "f32[*]" when the rank is unknown.
  std::string toString() const;
  /// "1×batch×?", for the label of an edge. Empty when there is no shape to show.
  std::string shapeLabel() const;

  bool operator==(const Type& other) const;
};

/// The most elements that `Contents` tracks.
inline constexpr int64_t kMaxContents = 256;

}  // namespace irscope
