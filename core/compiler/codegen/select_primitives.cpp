#include <algorithm>

#include "core/compiler/codegen/selectors.h"

namespace irscope {
namespace {

/// oneDNN takes up to three spatial axes.
bool isImageLike(const Shape& shape) { return shape.size() >= 3 && shape.size() <= 5; }

Shape spatial(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

int64_t productOf(const Shape& shape, int64_t from, int64_t to) {
  return elementCount({shape.begin() + from, shape.begin() + to});
}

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

bool selectConvolution(PlanBuilder& builder, const Node& op, Ops tail) {
  const Shape& input = builder.shape(op.operand(0));
  if (!isImageLike(input)) return false;
  const Shape& weights = builder.shape(op.operand(1));
  const kernel::Convolution spec{
      .window = resolveWindow(op.attributes, spatial(input), spatial(weights)),
      .groups = op.attributes.integer("group", 1),
      .hasBias = static_cast<bool>(op.operand(2))};
  if (input[1] != weights[1] * spec.groups) return false;
  if (spec.hasBias && builder.shape(op.operand(2)) != Shape{weights[0]}) return false;

  std::vector inputs{builder.inLayout(op.operand(0), Layout::ChannelsLast),
                     builder.inLayout(op.operand(1), Layout::RowMajor)};
  if (spec.hasBias) inputs.push_back(builder.bufferOf(op.operand(2)));
  return addWithTail(builder, op, spec, inputs, {op.result(), 1, Layout::ChannelsLast}, tail);
}

kernel::MatMul::Matrix matrix(const Shape& shape, bool transposed = false) {
  kernel::MatMul::Matrix result{shape, stridesOf(shape, Layout::RowMajor)};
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
  const std::vector inputs{builder.inLayout(op.operand(0), Layout::RowMajor),
                           builder.inLayout(op.operand(1), Layout::RowMajor)};
  return addWithTail(builder, op, *spec, inputs, accumulator, tail);
}

bool selectPooling(PlanBuilder& builder, const Node& op) {
  using Kind = kernel::Pooling::Kind;
  const Shape& input = builder.shape(op.operand(0));
  const bool givesIndices = op.results.size() > 1 && !op.results[1].name.empty();
  if (!isImageLike(input) || givesIndices) return false;

  const Shape extents = op.attributes.integers("kernel_shape", spatial(input));
  const Window window = resolveWindow(op.attributes, spatial(input), extents);
  kernel::Pooling spec{.window = paddedToFit(window)};
  if (op.kind.ends_with("AveragePool")) {
    const bool countsPadding = op.attributes.integer("count_include_pad") != 0;
    // ONNX counts only the padding that was asked for.
    if (countsPadding && spec.window.padsEnd != window.padsEnd) return false;
    spec.kind = countsPadding ? Kind::AverageWithPadding : Kind::Average;
  }
  if (strays(spec.window) || elementCount(window.dilations) != 1) return false;
  const BufferId source = builder.inLayout(op.operand(0), Layout::ChannelsLast);
  builder.add({&op, spec, {source}, {builder.allocate(op.result(), Layout::ChannelsLast)}});
  return true;
}

bool selectSoftmax(PlanBuilder& builder, const Node& op) {
  const Shape& shape = builder.shape(op.operand(0));
  const int64_t rank = std::ssize(shape);
  int64_t axis = op.attributes.integer("axis", -1);
  if (axis < 0) axis += rank;
  if (axis < 0 || axis >= rank) return false;
  const int64_t end = op.attributes.has("flatten") ? rank : axis + 1;
  const kernel::Softmax spec{productOf(shape, 0, axis), productOf(shape, axis, end),
                             productOf(shape, end, rank)};
  const BufferId source = builder.inLayout(op.operand(0), Layout::RowMajor);
  builder.add({&op, spec, {source}, {builder.allocate(op.result(), Layout::RowMajor)}});
  return true;
}

}  // namespace

bool selectPrimitive(PlanBuilder& builder, const Node& op, Ops tail) {
  const auto isF32 = [&](Value value) { return !value || builder.dtype(value) == DType::F32; };
  if (!std::ranges::all_of(op.operands, isF32)) return false;
  if (op.is("Conv")) return selectConvolution(builder, op, tail);
  if (op.is("Gemm") || op.is("MatMul")) return selectMatMul(builder, op, tail);
  if (!tail.empty()) return false;
  if (op.is("MaxPool") || op.is("AveragePool") || op.is("GlobalMaxPool") ||
      op.is("GlobalAveragePool")) {
    return selectPooling(builder, op);
  }
  return op.is("Softmax") && selectSoftmax(builder, op);
}

}  // namespace irscope
