#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/runtime/engine.h"
#include "core/support/error.h"

namespace irscope {

struct Sequence {
  DType dtype = DType::Unknown;
  std::vector<Tensor> tensors;
};

/// What a value holds during a run: a tensor, a sequence, or neither. Strings and maps stay inside
/// ONNX Runtime.
struct Datum {
  Tensor tensor;
  std::optional<Sequence> sequence;
  /// It follows from weights and sizes alone.
  bool isConstant = false;

  explicit operator bool() const { return tensor || sequence; }
};

/// Lists a copy of a model's output as `Engine::outputs` describes.
inline void appendOutput(std::vector<NamedTensor>& outputs, const std::string& name,
                         const Datum& datum) {
  if (!datum) fail("the output '", name, "' is not a tensor of numbers or a sequence of them");
  if (datum.tensor) {
    outputs.push_back({name, datum.tensor.clone()});
    return;
  }
  for (size_t i = 0; i < datum.sequence->tensors.size(); ++i) {
    outputs.push_back({cat(name, '[', i, ']'), datum.sequence->tensors[i].clone()});
  }
}

}  // namespace irscope
