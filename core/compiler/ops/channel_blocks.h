#pragma once

#include "core/compiler/ir/tensor.h"

namespace irscope {

// ONNX Runtime's NCHWc layout. Such a tensor has the shape [N, C, H, W], with C padded with zeros
// to whole blocks, but its elements lie in the order [N, C / block, H, W, block].

/// A graph does not state it: it is that of the processor that the graph was optimised for and runs
/// on. This is ours.
int64_t channelBlockSize();

Tensor toChannelBlocks(const Tensor& plain);
/// Keeps the first `channels`.
Tensor fromChannelBlocks(const Tensor& blocked, int64_t channels);

}  // namespace irscope
