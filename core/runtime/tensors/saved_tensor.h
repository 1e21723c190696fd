#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/compiler/ir/type.h"
#include "core/runtime/tensors/form.h"

namespace irscope {

/// A tensor in a file, read when it is needed: all that a device saved can be larger than memory.
struct SavedTensor {
  SavedTensor() = default;
  SavedTensor(const Tensor& tensor) : load([tensor] { return tensor; }) {}
  SavedTensor(std::string file, std::function<Tensor()> loader, bool raw = false)
      : path(std::move(file)), load(std::move(loader)), isRaw(raw) {}

  std::string path;
  std::function<Tensor()> load;
  /// The file has no header, so `load` gives its bytes.
  bool isRaw = false;
};

using SavedTensors = std::map<std::string, SavedTensor>;

/// What the user states about saved tensors. What is left open is recognised.
struct SavedFormat {
  std::optional<bool> channelsLast;
  /// Of raw files.
  DType rawType = DType::Unknown;
  /// By tensor; under the empty name, for all the others.
  std::map<std::string, Quantisation> quantisations;

  std::optional<Quantisation> quantisationOf(const std::string& name) const;
};

/// The bytes of a raw file as a tensor.
Tensor reinterpreted(const Tensor& bytes, DType dtype, const Shape& shape);

/// A model's input from a saved tensor, raw or not. What does not fit `type` is left for
/// `completeInputs` to refuse.
Tensor readAsInput(const SavedTensor& saved, const std::string& name, const Type& type,
                   const SavedFormat& format);

}  // namespace irscope
