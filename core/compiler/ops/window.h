#pragma once

#include <vector>

#include "core/compiler/ir/attributes.h"
#include "core/compiler/ir/dim.h"

namespace irscope {

/// How a convolution or a pool slides over an input of known size. One entry a spatial axis.
struct Window {
  Shape input;
  Shape output;
  Shape kernel;
  Shape strides;
  Shape dilations;
  /// With `auto_pad` worked out. Under `ceil_mode` the last window may reach beyond `padsEnd`.
  Shape padsBegin;
  Shape padsEnd;
};

/// `input` and `kernel` hold the spatial extents only.
Window resolveWindow(const Attributes& attributes, const Shape& input, const Shape& kernel);

/// Of a ConvTranspose from `input` to `output`: the window of the Conv that goes the other way.
Window resolveTransposedWindow(const Attributes& attributes, const Shape& input,
                               const Shape& kernel, const Shape& output);

/// The spatial extents of the result, for sizes that may be symbolic.
Dims windowOutput(const Attributes& attributes, const Dims& input, const Dims& kernel);

/// The same as ONNX Runtime's pools have them. They round toward zero, so a kernel that overhangs
/// its input by less than a stride still gives one element.
Dims lenientPoolOutput(const Attributes& attributes, const Dims& input, const Dims& kernel);

/// A list attribute with `count` entries, none below `least`, which is also their default.
Shape windowAttribute(const Attributes& attributes, std::string_view name, size_t count,
                      int64_t least);

/// For each place in the kernel, and each output position: the input position that it reads, or -1
/// in the padding. All are flat and row-major.
std::vector<std::vector<int64_t>> windowTaps(const Window& window);

/// The extents after batch and channel.
template <typename T>
std::vector<T> spatial(const std::vector<T>& extents) {
  return {extents.begin() + 2, extents.end()};
}

}  // namespace irscope
