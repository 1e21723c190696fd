#pragma once

#include <vector>

#include "core/compiler/ir/attributes.h"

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

}  // namespace irscope
