#pragma once

#include "core/compiler/sources/conversion/model_bytes.h"
#include "core/compiler/sources/tflite/flat_table.h"
#include "core/compiler/sources/tflite/grid.h"

namespace irscope::tflite {

/// Reads the tensors of a model's subgraphs.
class TensorReader {
 public:
  TensorReader(const ModelBytes& file, const FlatTable& model);

  static std::string nameOf(const FlatTable& tensor);
  /// With a bare `?` for a dynamic size. Its rank is unknown where the file does not say.
  static Type typeOf(const FlatTable& tensor);
  /// `siblings` are the tensors of its subgraph.
  std::optional<Grid> gridOf(const FlatTable& tensor, std::span<const FlatTable> siblings);

  /// Its weights, or the first value of a state. Empty if the file holds none that can be read.
  Tensor dataOf(const FlatTable& tensor);
  static bool isState(const FlatTable& tensor);
  static bool isInOtherFile(const FlatTable& tensor);

 private:
  std::string_view bytesOf(const FlatTable& tensor) const;
  std::optional<Grid> blockwiseGrid(const FlatTable& details, const Shape& shape,
                                    std::span<const FlatTable> siblings);

  const ModelBytes& file_;
  std::vector<FlatTable> buffers_;
  ExpansionBudget budget_;
};

/// Throws an `Error` that says what has no such index.
template <typename T>
const T& entryAt(std::span<const T> list, int64_t index, std::string_view noun) {
  if (index < 0 || index >= std::ssize(list))
    fail("it refers to ", noun, ' ', index, ", and there are ", list.size());
  return list[index];
}

}  // namespace irscope::tflite
