#include <algorithm>

#include "core/compiler/ops/channel_blocks.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/window.h"

// ONNX Runtime's ops on tensors whose channels lie in blocks.

namespace irscope {
namespace {

Slot inBlocks(Expansion& e, Slot plain) { return e.moved(plain, toChannelBlocks); }

Slot outOfBlocks(Expansion& e, Slot blocked, int64_t channels) {
  return e.moved(blocked,
                 [=](const Tensor& tensor) { return fromChannelBlocks(tensor, channels); });
}

/// With the channels that fill the last block.
Slot outOfBlocks(Expansion& e, Slot blocked) {
  return outOfBlocks(e, blocked, e.shape(blocked)[1]);
}

struct ReorderInput {
  static void infer(InferContext& c) {
    Type image = Type::tensor(c.dtype(0), c.dims(0, 4));
    if (takesChannelsLast(c.node())) image = transposed(image, kToNchw);
    Dim& channels = (*image.dims)[1];
    channels = ceilDiv(channels, channelBlockSize()) * channelBlockSize();
    c.setType(std::move(image));
  }
  static void expand(Expansion& e) {
    e.set(inBlocks(e, takesChannelsLast(e.node()) ? channelsFirst(e, e.operand(0)) : e.operand(0)));
  }
};

struct ReorderOutput {
  static void infer(InferContext& c) {
    Dims dims = c.dims(0, 4);
    const int64_t channels = c.attributes().integer("channels");
    if (channels < 1 || lessOrEqual(channels, dims[1]) == Answer::No)
      fail("it cannot take ", channels, " channels from ", c.type(0).toString());
    dims[1] = channels;
    const Type image = Type::tensor(c.dtype(0), dims);
    c.setType(takesChannelsLast(c.node()) ? transposed(image, kToNhwc) : image);
  }
  static void expand(Expansion& e) {
    const Slot image = outOfBlocks(e, e.operand(0), e.attributes().integer("channels"));
    e.set(takesChannelsLast(e.node()) ? channelsLast(e, image) : image);
  }
};

struct BlockedConv {
  static void infer(InferContext& c) {
    c.dims(0, 4);
    inferFusedConv(c);
  }

  /// They lie as [O / block, I / depth, H, W, depth, block]. `depth` is a block, or 1 for filters
  /// that read less than a block.
  static Slot plainWeights(Expansion& e) {
    const Shape shape = e.shape(e.operand(1));
    const int64_t block = channelBlockSize();
    const int64_t depth = shape[1] < block ? 1 : block;
    const Slot split = e.reshaped(
        e.operand(1), {shape[0] / block, shape[1] / depth, extentOf(shape, 2), depth, block});
    return e.reshaped(e.transposed(split, {0, 4, 1, 3, 2}), shape);
  }
  static void expand(Expansion& e) {
    // An image of fewer channels than a block, such as a model's input, is read as it is.
    const bool isPlain = e.shape(e.operand(0))[1] < channelBlockSize();
    const Slot image = isPlain ? e.operand(0) : outOfBlocks(e, e.operand(0));
    const Slot start = e.operand(3) ? outOfBlocks(e, e.operand(3)) : Slot();
    e.set(inBlocks(e, fusedConv(e, image, plainWeights(e), start)));
  }
};

/// It is named like the standard pool.
template <void (*Rule)(InferContext&)>
struct BlockedPool {
  static void infer(InferContext& c) {
    c.dims(0, 4);
    Rule(c);
  }
  static void expand(Expansion& e) {
    e.set(inBlocks(e, e.apply(e.node().op, {outOfBlocks(e, e.operand(0))}, e.attributes())));
  }
};

struct BlockedUpsample {
  static Shape scalesOf(const Attributes& attributes) {
    Shape scales = windowAttribute(attributes, "scales", 4, 1);
    if (scales[0] != 1 || scales[1] != 1) fail("it can scale only the height and the width");
    return scales;
  }
  static void infer(InferContext& c) {
    Dims dims = c.dims(0, 4);
    std::ranges::transform(dims, scalesOf(c.attributes()), dims.begin(), std::multiplies<Dim>());
    c.setDims(std::move(dims));
  }
  static void expand(Expansion& e) {
    Shape sizes = e.shape(e.operand(0));
    std::ranges::transform(sizes, scalesOf(e.attributes()), sizes.begin(), std::multiplies<>());
    const std::string mode = e.attributes().text("mode", "nearest");
    const std::string coordinates =
        mode == "nearest" ? "asymmetric"
                          : e.attributes().text("coordinate_transformation_mode", "asymmetric");
    const Slot resized = e.apply(
        "Resize", {outOfBlocks(e, e.operand(0)), Slot(), Slot(), e.constant(Tensor::ofInts(sizes))},
        {{"mode", mode},
         {"coordinate_transformation_mode", coordinates},
         {"nearest_mode", std::string("floor")}});
    e.set(inBlocks(e, resized));
  }
};

OpList blockedOps() {
  using enum Arithmetic;
  using Pool = BlockedPool<inferPool>;
  using GlobalPool = BlockedPool<inferGlobalPool>;
  return allWith(
      {
          defineFused<ReorderInput>("com.microsoft.nchwc.ReorderInput", 1)
              .with(Exact, Family::Movement),
          defineFused<ReorderOutput>("com.microsoft.nchwc.ReorderOutput", 1)
              .with(Exact, Family::Movement),
          defineFused<BlockedConv>("com.microsoft.nchwc.Conv", 2)
              .with(Family::Convolution, convolutionMacs, LayerForm{"Conv", 1, 2}),
          defineFused<Pool>("com.microsoft.nchwc.MaxPool", 1).with(Exact, Family::Pooling),
          defineFused<Pool>("com.microsoft.nchwc.AveragePool", 1).with(Family::Pooling),
          defineFused<GlobalPool>("com.microsoft.nchwc.GlobalMaxPool", 1)
              .with(Exact, Family::Pooling, Trait::PoolsGlobally),
          defineFused<GlobalPool>("com.microsoft.nchwc.GlobalAveragePool", 1)
              .with(Family::Pooling, Trait::PoolsGlobally),
          defineFused<BlockedUpsample>("com.microsoft.nchwc.Upsample", 1)
              .with(Family::Pooling, LayerForm{"Resize"}),
      },
      Trait::Blocked);
}

const OpRegistration kBlockedOps{blockedOps};

}  // namespace
}  // namespace irscope
