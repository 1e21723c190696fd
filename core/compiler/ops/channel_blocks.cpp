#include "core/compiler/ops/channel_blocks.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/compiler/ops/indexing.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// With zeros added to axis 1, or its end cut off.
Tensor withChannels(const Tensor& tensor, int64_t channels) {
  Shape shape = tensor.shape();
  if (std::exchange(shape[1], channels) == channels) return tensor;
  Tensor result(tensor.dtype(), shape);
  if (tensor.size() == 0 || result.size() == 0) return result;
  const size_t given = tensor.byteSize() / shape[0];
  const size_t made = result.byteSize() / shape[0];
  for (int64_t image = 0; image < shape[0]; ++image)
    std::memcpy(result.mutableBytes() + image * made, tensor.bytes() + image * given,
                std::min(given, made));
  return result;
}

void requireChannels(const Tensor& tensor) {
  if (tensor.rank() < 2) fail(typeText(tensor), " has no channels to put in blocks");
}

}  // namespace

int64_t channelBlockSize() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f") ? 16 : 8;
#else
  return 16;
#endif
}

Tensor toChannelBlocks(const Tensor& plain) {
  requireChannels(plain);
  const int64_t block = channelBlockSize();
  const int64_t blocks = (plain.shape()[1] + block - 1) / block;
  const Tensor padded = withChannels(plain, blocks * block);
  const Shape& shape = padded.shape();
  return transpose(padded.reshaped({shape[0] * blocks, block, extentOf(shape, 2)}), {0, 2, 1})
      .reshaped(shape);
}

Tensor fromChannelBlocks(const Tensor& blocked, int64_t channels) {
  requireChannels(blocked);
  const int64_t block = channelBlockSize();
  const Shape& shape = blocked.shape();
  if (shape[1] % block != 0 || channels > shape[1])
    fail(typeText(blocked), " does not hold ", channels, " channels in blocks of ", block);
  const Tensor split = blocked.reshaped({shape[0] * shape[1] / block, extentOf(shape, 2), block});
  return withChannels(transpose(split, {0, 2, 1}).reshaped(shape), channels);
}

}  // namespace irscope
