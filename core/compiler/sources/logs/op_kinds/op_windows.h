#pragma once

#include "core/compiler/sources/logs/op_kinds/op_view.h"

namespace irscope::dumps {

/// Gives a convolution or a pooling ONNX's `kernel_shape`, `strides`, `dilations`, `pads` and
/// `group`, and our `layout`, `channels_in` and `channels_out`, as far as the dump tells them.
void translateWindow(OpView& op);

}  // namespace irscope::dumps
