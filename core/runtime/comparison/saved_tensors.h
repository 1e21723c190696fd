#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/compiler/ir/type.h"
#include "core/runtime/comparison/form.h"

namespace irscope {

/// A tensor in a file, read when it is needed: a device's dump can be larger than memory.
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
struct DumpFormat {
  std::optional<bool> channelsLast;
  /// Of raw files.
  DType rawType = DType::Unknown;
  /// By tensor; under the empty name, for all the others.
  std::map<std::string, Quantisation> quantisations;

  std::optional<Quantisation> quantisationOf(const std::string& name) const;
};

/// Parses "[NAME=]SCALE[,ZERO]" into `format`. Throws an `Error` that shows the syntax.
void addQuantisation(DumpFormat& format, const std::string& text);

/// A saved tensor, made comparable with ours.
struct DumpReading {
  /// As it was saved, if there is a `fault`.
  Tensor tensor;
  DType savedType = DType::Unknown;
  /// "NHWC, scale 0.02 and zero point 128 fitted"; empty if it was taken as it is.
  std::string how;
  /// Why it cannot be compared, with what was expected.
  std::string fault;
  /// Of a quantised dump; else 0.
  double step = 0;
  /// The least and the greatest number that a quantised dump can hold.
  std::pair<double, double> range;
  /// Set if the scale was fitted.
  std::optional<Quantisation> fitted;
  /// Set if the tensor shows which layout it is in.
  std::optional<bool> channelsLast;
};

/// Of the layouts and types that fit, takes the one that comes closest to `ours`. Integers that
/// stand for floats are scaled by `known`, or else by the scale that fits best.
DumpReading readLike(const SavedTensor& saved, const Tensor& ours, const DumpFormat& format,
                     const std::optional<Quantisation>& known);

/// A model's input from a dump or a raw file. What does not fit `type` is left for
/// `completeInputs` to refuse.
Tensor readAsInput(const SavedTensor& saved, const std::string& name, const Type& type,
                   const DumpFormat& format);

}  // namespace irscope
