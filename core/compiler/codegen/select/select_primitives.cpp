#include <algorithm>
#include <set>

#include "core/compiler/codegen/select/selectors.h"
#include "core/compiler/ir/schedule.h"

namespace irscope {
namespace {

/// oneDNN takes up to three spatial axes.
bool isImageLike(const Shape& shape) { return shape.size() >= 3 && shape.size() <= 5; }

int64_t reach(const Window& window, size_t axis) {
  return (window.kernel[axis] - 1) * window.dilations[axis] + 1;
}

/// Whether some window sees nothing but padding.
bool strays(const Window& window) {
  for (size_t axis = 0; axis < window.input.size(); ++axis) {
    if (std::max(window.padsBegin[axis], window.padsEnd[axis]) >= reach(window, axis)) return true;
  }
  return false;
}

/// oneDNN has no `ceil_mode`, so pad until the last window fits.
Window paddedToFit(Window window) {
  for (size_t axis = 0; axis < window.input.size(); ++axis) {
    const int64_t needed = (window.output[axis] - 1) * window.strides[axis] + reach(window, axis);
    window.padsEnd[axis] =
        std::max(window.padsEnd[axis], needed - window.input[axis] - window.padsBegin[axis]);
  }
  return window;
}

template <typename Spec>
bool addWithTail(PlanBuilder& builder, const Node& op, Spec spec, std::vector<BufferId> inputs,
                 const Accumulator& accumulator, Ops tail) {
  const auto postOps = matchPostOps(builder, accumulator, tail);
  if (!postOps) return false;
  spec.postOps.insert(spec.postOps.end(), postOps->begin(), postOps->end());
  for (const PostOp& postOp : spec.postOps) {
    if (postOp.operand != kNoBuffer) inputs.push_back(postOp.operand);
  }
  const Value result = tail.empty() ? op.result() : tail.back()->result();
  builder.add(
      {&op, std::move(spec), std::move(inputs), {builder.allocate(result, accumulator.layout)}});
  return true;
}

/// Empty where the padding has to be worked out from the result's size, on which runtimes disagree.
std::optional<Window> transposedWindow(const Attributes& attributes, const Shape& input,
                                       const Shape& kernel, const Shape& output) {
  if (attributes.has("output_shape") || attributes.text("auto_pad", "NOTSET") != "NOTSET")
    return std::nullopt;
  const size_t rank = input.size();
  Window window{input,
                output,
                kernel,
                windowAttribute(attributes, "strides", rank, 1),
                windowAttribute(attributes, "dilations", rank, 1),
                windowAttribute(attributes, "pads", 2 * rank, 0)};
  window.padsBegin.resize(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    // Negative where `output_padding` adds more than `pads` takes away.
    const int64_t full = (input[axis] - 1) * window.strides[axis] + reach(window, axis);
    window.padsEnd.push_back(full - window.padsBegin[axis] - output[axis]);
  }
  return window;
}

bool selectConvolution(PlanBuilder& builder, const Node& op, Ops tail) {
  const Shape& input = builder.shape(op.operand(0));
  const Shape& result = builder.shape(op.result());
  if (!isImageLike(input) || (op.operand(2) && builder.shape(op.operand(2)) != Shape{result[1]}))
    return false;
  const Shape extents = spatial(builder.shape(op.operand(1)));
  const auto window =
      op.is("Conv") ? resolveWindow(op.attributes, spatial(input), extents)
                    : transposedWindow(op.attributes, spatial(input), extents, spatial(result));
  if (!window) return false;
  const kernel::Convolution spec{.window = *window,
                                 .groups = op.attributes.integer("group", 1),
                                 .isTransposed = op.is("ConvTranspose"),
                                 .hasBias = static_cast<bool>(op.operand(2))};
  std::vector inputs{builder.inLayout(op.operand(0), MemoryLayout::ChannelsLast),
                     builder.inLayout(op.operand(1), MemoryLayout::RowMajor)};
  if (spec.hasBias) inputs.push_back(builder.bufferOf(op.operand(2)));
  return addWithTail(builder, op, spec, inputs, {op.result(), 1, MemoryLayout::ChannelsLast}, tail);
}

kernel::MatMul::Matrix matrix(const Shape& shape, bool transposed = false) {
  kernel::MatMul::Matrix result{shape, stridesOf(shape, MemoryLayout::RowMajor)};
  if (transposed) {
    std::ranges::reverse(result.shape);
    std::ranges::reverse(result.strides);
  }
  return result;
}

std::optional<kernel::MatMul> describeGemm(PlanBuilder& builder, const Node& op,
                                           const Accumulator& accumulator) {
  kernel::MatMul spec{matrix(builder.shape(op.operand(0)), op.attributes.integer("transA") != 0),
                      matrix(builder.shape(op.operand(1)), op.attributes.integer("transB") != 0),
                      matrix(builder.shape(op.result()))};
  if (const double alpha = op.attributes.real("alpha", 1); alpha != 1) {
    spec.postOps.push_back({PostOp::Kind::Linear, static_cast<float>(alpha)});
  }
  if (!op.operand(2)) return spec;
  if (op.attributes.real("beta", 1) != 1) return std::nullopt;
  const auto bias = matchBinary(builder, accumulator, PostOp::Kind::Add, op.operand(2));
  if (!bias) return std::nullopt;
  spec.postOps.push_back(*bias);
  return spec;
}

std::optional<kernel::MatMul> describeMatMul(const PlanBuilder& builder, const Node& op) {
  constexpr size_t kMaxRank = 12;  // oneDNN's limit
  const Shape& left = builder.shape(op.operand(0));
  const Shape& right = builder.shape(op.operand(1));
  const Shape& result = builder.shape(op.result());
  if (right.size() == 2) {
    // One large product is faster than a batch of small ones.
    const int64_t rows = elementCount(left) / left.back();
    return kernel::MatMul{matrix({rows, left.back()}), matrix(right), matrix({rows, right[1]})};
  }
  if (left.size() < 2 || right.size() < 2 || result.size() > kMaxRank) return std::nullopt;
  return kernel::MatMul{matrix(alignedTo(result.size(), left)),
                        matrix(alignedTo(result.size(), right)), matrix(result)};
}

bool selectMatMul(PlanBuilder& builder, const Node& op, Ops tail) {
  const Accumulator accumulator{op.result(), builder.shape(op.result()).size() - 1};
  const auto spec =
      op.is("Gemm") ? describeGemm(builder, op, accumulator) : describeMatMul(builder, op);
  if (!spec) return false;
  const std::vector inputs{builder.inLayout(op.operand(0), MemoryLayout::RowMajor),
                           builder.inLayout(op.operand(1), MemoryLayout::RowMajor)};
  return addWithTail(builder, op, *spec, inputs, accumulator, tail);
}

bool selectPooling(PlanBuilder& builder, const Node& op) {
  using Kind = kernel::Pooling::Kind;
  const Shape& input = builder.shape(op.operand(0));
  if (!isImageLike(input)) return false;

  const Shape extents = op.attributes.integers("kernel_shape");
  const Window window = resolveWindow(op.attributes, spatial(input), extents);
  kernel::Pooling spec{.window = paddedToFit(window)};
  if (op.is("AveragePool")) {
    const bool countsPadding = op.attributes.integer("count_include_pad") != 0;
    // ONNX counts only the padding that was asked for.
    if (countsPadding && spec.window.padsEnd != window.padsEnd) return false;
    spec.kind = countsPadding ? Kind::AverageWithPadding : Kind::Average;
  }
  if (strays(spec.window) || elementCount(window.dilations) != 1) return false;
  const BufferId source = builder.inLayout(op.operand(0), MemoryLayout::ChannelsLast);
  builder.add({&op, spec, {source}, {builder.allocate(op.result(), MemoryLayout::ChannelsLast)}});
  return true;
}

}  // namespace

bool isPrimitive(const Node& op) {
  static const std::set<std::string_view> kinds{"AveragePool", "Conv",   "ConvTranspose",
                                                "Gemm",        "MatMul", "MaxPool"};
  return kinds.contains(op.kind) && valuesDefinedBy(op).size() == 1;
}

bool readsAsHalves(const PlanBuilder& builder, const Node& op, Value operand) {
  return (op.is("MatMul") || op.is("Gemm")) && operand == op.operand(1) &&
         std::ranges::count(op.operands, operand) == 1 && builder.dtype(operand) == DType::F16 &&
         builder.shape(operand).size() == 2 && builder.constant(operand);
}

bool selectPrimitive(PlanBuilder& builder, const Node& op, Ops tail) {
  const auto isF32 = [&](Value value) {
    return !value || builder.dtype(value) == DType::F32 || readsAsHalves(builder, op, value);
  };

  if (!isPrimitive(op)) return false;
  const bool poolsBytes = op.is("MaxPool") && isByte(builder.dtype(op.operand(0)));
  if (!poolsBytes && !std::ranges::all_of(op.operands, isF32)) return false;
  if (op.kind.starts_with("Conv")) return selectConvolution(builder, op, tail);
  if (op.is("Gemm") || op.is("MatMul")) return selectMatMul(builder, op, tail);
  return tail.empty() && selectPooling(builder, op);
}

}  // namespace irscope
