#pragma once

#include <array>
#include <limits>
#include <optional>
#include <variant>
#include <vector>

#include "core/compiler/codegen/loop_nest.h"
#include "core/compiler/ir/node.h"
#include "core/compiler/ops/grouped_attention.h"
#include "core/compiler/ops/packed_columns.h"
#include "core/compiler/ops/window.h"

namespace irscope {

/// An index into `KernelPlan::buffers`.
using BufferId = size_t;
/// An optional operand or result that was left out.
inline constexpr BufferId kNoBuffer = std::numeric_limits<BufferId>::max();

enum class Storage : uint8_t {
  Arena,
  Input,     ///< a tensor from before the segment
  Constant,  ///< weights, or what follows from weights and sizes alone
  Alias,     ///< the bytes of `base`
};

struct PlannedBuffer {
  DType dtype = DType::Unknown;
  Shape shape;
  MemoryLayout layout = MemoryLayout::RowMajor;
  Storage storage = Storage::Arena;
  /// Never an alias itself.
  BufferId base = kNoBuffer;
  /// The bytes of a constant, in `layout`.
  Tensor constant;
  /// The first tensor of the graph that it held, or whose copy it is.
  Value value;

  int64_t byteSize() const { return (elementCount(shape) * bitWidth(dtype) + 7) / 8; }
};

/// An elementwise op that oneDNN applies to a result before it leaves the registers.
struct PostOp {
  enum class Kind : uint8_t {
    Relu,         ///< `alpha` is the slope below zero
    Clip,         ///< between `alpha` and `beta`
    Linear,       ///< `alpha * x + beta`
    HardSigmoid,  ///< likewise, then clipped to [0, 1]
    HardSwish,
    Sigmoid,
    Swish,
    Tanh,
    Gelu,
    GeluTanh,
    Add,
    Mul,
  };

  Kind kind = Kind::Relu;
  float alpha = 0;
  float beta = 0;
  /// Of Add and Mul. It has the result's shape and layout, or one element a channel.
  BufferId operand = kNoBuffer;
  bool isPerChannel = false;
  /// Of Add: the result takes the place of the operand.
  bool isInPlace = false;
};

/// The kinds of kernel. Unless it says otherwise, each reads its operands in ONNX's order.
namespace kernel {

/// Its outputs are constants or aliases, so nothing is left to do.
struct Nothing {};

/// The op's plain definition, or ONNX Runtime where it has none.
struct Reference {};

struct Convolution {
  Window window;
  int64_t groups = 1;
  bool isTransposed = false;
  bool hasBias = false;
  std::vector<PostOp> postOps;
};

struct MatMul {
  /// One matrix, or a batch of them. All three have the same rank.
  struct Matrix {
    Shape shape;
    Shape strides;
  };
  Matrix left;
  Matrix right;
  Matrix result;
  std::vector<PostOp> postOps;
};

/// A convolution of bytes with constant weights; a product is one whose window is a single place.
/// Each sum and its bias is multiplied by its channel's factor, rounded and moved by `resultZero`.
struct IntegerConvolution {
  Convolution geometry;
  /// Of the input, the weights and the result, as a convolution's.
  std::array<Shape, 3> shapes;
  /// The weights lie as [inputs, outputs].
  bool isProduct = false;
  int32_t inputZero = 0;
  int32_t resultZero = 0;
  /// One for each output channel.
  std::vector<int32_t> weightZeros;
  std::vector<float> factors;
  std::vector<float> bias;
};

/// MatMulInteger with constant weights. Its third input, if any, is the zero point of the first.
struct IntegerProduct {
  int64_t rows = 0;
  std::vector<int32_t> weightZeros;
  /// Of a ConvInteger: each row is what the window sees of an image with its channels last.
  std::optional<Window> window;
  /// Each column of the weights then goes with one channel.
  bool isDepthwise = false;
};

/// MatMulNBits. Its third input, if any, is the bias.
struct PackedProduct {
  int64_t rows = 0;
  std::shared_ptr<const PackedColumns> weights;
};

struct DynamicQuantisation {};

// These four have a buffer for each operand and result of their op, or `kNoBuffer`.

/// An LSTM or a GRU with constant weights and the usual activations.
struct Recurrence {};
/// SkipLayerNormalization, or its simplified form.
struct SkipNormalization {
  bool centres = false;
};
struct Rotary {
  /// As `rotatedHeadsOf` gives it.
  Shape heads;
};
struct Attention {
  GroupedAttention form;
};

struct Pooling {
  enum class Kind : uint8_t { Max, Average, AverageWithPadding };
  Kind kind = Kind::Max;
  Window window;
};

/// Picks slices along the middle axis of its first operand, seen as having three.
struct Gather {
  int64_t outer = 1;
  int64_t extent = 1;
  int64_t inner = 1;
};

/// Moves elements. Each piece reads one of the kernel's inputs and writes one of its outputs.
struct Copy {
  struct Piece {
    BufferId source = kNoBuffer;
    BufferId target = kNoBuffer;
    Iteration iteration;
  };
  std::vector<Piece> pieces;
};

}  // namespace kernel

/// A loop nest's accesses are the kernel's inputs, then its output.
using KernelSpec =
    std::variant<kernel::Nothing, kernel::Reference, kernel::Convolution, kernel::MatMul,
                 kernel::IntegerConvolution, kernel::IntegerProduct, kernel::PackedProduct,
                 kernel::DynamicQuantisation, kernel::Recurrence, kernel::SkipNormalization,
                 kernel::Rotary, kernel::Attention, kernel::Pooling, kernel::Gather, kernel::Copy,
                 LoopNest>;

struct Binding {
  Value value;
  BufferId buffer = kNoBuffer;
};

struct Kernel {
  /// The first op that it computes; null for a change of layout or precision.
  const Node* op = nullptr;
  KernelSpec spec;
  std::vector<BufferId> inputs;
  std::vector<BufferId> outputs;
  /// The tensors of the graph that can be looked at once it has run.
  std::vector<Binding> completes;
  /// All the ops that it computes.
  std::vector<const Node*> ops;
};

/// One segment: the steps from `firstStep` up to `endStep`, for tensors of known sizes.
struct KernelPlan {
  size_t firstStep = 0;
  size_t endStep = 0;
  std::vector<PlannedBuffer> buffers;
  std::vector<Kernel> kernels;
  /// What it takes from earlier steps. The plan holds for these types, and for the very contents of
  /// those that are constants.
  std::vector<Binding> inputs;
  /// What later steps and the model's outputs need, in row-major order.
  std::vector<Binding> outputs;
  /// The model's weights are so large that no kernel should keep a copy of its own.
  bool streamsWeights = false;

  BufferId baseOf(BufferId id) const {
    return buffers[id].storage == Storage::Alias ? buffers[id].base : id;
  }
  /// Multiply-accumulates of a convolution or a matrix product; 0 for other kernels.
  int64_t macsOf(const Kernel& kernel) const;
  /// How many operands, results of steps and outputs are each buffer or an alias of it.
  std::vector<size_t> readCounts() const;
  /// Of its operands and results.
  int64_t bytesOf(const Kernel& kernel) const;
};

}  // namespace irscope
