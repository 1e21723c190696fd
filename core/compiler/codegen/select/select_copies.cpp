#include <algorithm>
#include <cmath>

#include "core/compiler/codegen/select/selectors.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/slicing.h"

namespace irscope {
namespace {

/// Collects the pieces of one kernel. The op's operands have passed its type rule.
class CopyKernel {
 public:
  CopyKernel(PlanBuilder& builder, const Node& op) : builder_(builder), op_(op) {}

  bool select() {
    if (op_.is("Concat")) return concat();
    if (op_.is("Split")) return split();
    if (op_.is("Transpose")) return transpose();
    if (op_.is("Slice")) return slice();
    if (op_.is("Pad")) return pad();
    if (op_.is("Expand")) return expand();
    if (op_.is("Tile")) return repeat(false);
    if (op_.is("Resize")) return resizeRepeatsElements() && repeat(true);
    return false;
  }

  Kernel finish() { return {&op_, std::move(copy_), std::move(inputs_), std::move(outputs_)}; }

 private:
  Value input() const { return op_.operand(0); }
  const Shape& resultShape() const { return builder_.shape(op_.result()); }

  Access whole(Value value) const {
    return {0, stridesOf(builder_.shape(value), builder_.layoutOf(value))};
  }

  void allocate(Value result, MemoryLayout layout) {
    outputs_.push_back(builder_.allocate(result, layout));
  }

  /// Copies to the latest output.
  void addPiece(BufferId source, const Shape& extents, const Access& read, const Access& write) {
    inputs_.push_back(source);
    copy_.pieces.push_back({source, outputs_.back(), simplified({extents, {read, write}})});
  }

  void addPiece(Value source, const Shape& extents, const Access& read, const Access& write) {
    addPiece(builder_.bufferOf(source), extents, read, write);
  }

  bool gather(const Access& read, MemoryLayout layout) {
    allocate(op_.result(), layout);
    addPiece(input(), resultShape(), read, whole(op_.result()));
    return true;
  }

  bool concat() {
    const size_t axis = normalizeAxis(op_.attributes.integer("axis"), resultShape().size());
    const bool channelsLast = std::ranges::any_of(
        op_.operands, [&](Value operand) { return builder_.isChannelsLast(operand); });
    allocate(op_.result(), channelsLast ? MemoryLayout::ChannelsLast : MemoryLayout::RowMajor);
    Access write = whole(op_.result());
    for (const Value operand : op_.operands) {
      addPiece(operand, builder_.shape(operand), whole(operand), write);
      write.offset += builder_.shape(operand)[axis] * write.strides[axis];
    }
    return true;
  }

  bool split() {
    if (!std::ranges::all_of(op_.results, [](const Result& r) { return !r.name.empty(); })) {
      return false;
    }
    const size_t axis = normalizeAxis(op_.attributes.integer("axis"), resultShape().size());
    Access read = whole(input());
    for (uint32_t i = 0; i < op_.results.size(); ++i) {
      const Value part = op_.result(i);
      allocate(part, builder_.layoutOf(input()));
      addPiece(input(), builder_.shape(part), read, whole(part));
      read.offset += builder_.shape(part)[axis] * read.strides[axis];
    }
    return true;
  }

  bool transpose() {
    const Shape strides = whole(input()).strides;
    Access read;
    for (const int64_t axis : permutationOf(op_.attributes, strides.size()))
      read.strides.push_back(strides[axis]);
    return gather(read, MemoryLayout::RowMajor);
  }

  /// An optional operand's elements; empty if they are not known while planning.
  std::optional<Shape> integers(size_t operand, const Shape& fallback) const {
    if (!op_.operand(operand)) return fallback;
    const Tensor data = builder_.constant(op_.operand(operand));
    return data ? std::optional(data.toInts()) : std::nullopt;
  }

  bool slice() {
    const auto starts = integers(1, {});
    if (!starts) return false;
    const auto axes = integers(3, firstAxes(std::ssize(*starts)));
    const auto steps = integers(4, Shape(starts->size(), 1));
    if (!axes || !steps) return false;

    const Shape& shape = builder_.shape(input());
    Access read = whole(input());
    for (size_t i = 0; i < starts->size(); ++i) {
      const size_t axis = normalizeAxis((*axes)[i], shape.size());
      const int64_t start = (*starts)[i] < 0 ? (*starts)[i] + shape[axis] : (*starts)[i];
      read.offset += std::clamp<int64_t>(start, 0, shape[axis] - 1) * read.strides[axis];
      read.strides[axis] *= resultShape()[axis] > 1 ? (*steps)[i] : 0;
    }
    return gather(read, builder_.layoutOf(input()));
  }

  bool pad() {
    const auto pads = integers(1, {});
    if (op_.attributes.text("mode", "constant") != "constant" || op_.operand(3) || !pads ||
        std::ranges::any_of(*pads, [](int64_t width) { return width < 0; })) {
      return false;
    }
    allocate(op_.result(), builder_.layoutOf(input()));
    Access write = whole(op_.result());
    const BufferId fill = op_.operand(2)
                              ? builder_.bufferOf(op_.operand(2))
                              : builder_.addConstant(Tensor(builder_.dtype(input()), {}));
    const Access still{0, Shape(write.strides.size(), 0)};
    // Each axis fills its two borders, inside those of the axes before it.
    Shape extents = resultShape();
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const int64_t kept = builder_.shape(input())[axis];
      extents[axis] = (*pads)[axis];
      if (extents[axis] > 0) addPiece(fill, extents, still, write);
      write.offset += (*pads)[axis] * write.strides[axis];
      const Access after{write.offset + kept * write.strides[axis], write.strides};
      extents[axis] = (*pads)[axis + extents.size()];
      if (extents[axis] > 0) addPiece(fill, extents, still, after);
      extents[axis] = kept;
    }
    addPiece(input(), extents, whole(input()), write);
    return true;
  }

  bool expand() {
    const Shape& shape = builder_.shape(input());
    Shape strides = broadcastStrides(shape, builder_.layoutOf(input()));
    strides.insert(strides.begin(), resultShape().size() - shape.size(), 0);
    return gather({0, strides}, MemoryLayout::RowMajor);
  }

  /// Whether it is a nearest-neighbour enlargement by whole factors, in a mode that aligns them.
  bool resizeRepeatsElements() const {
    const Attributes& attributes = op_.attributes;
    const std::string coordinates = attributes.text("coordinate_transformation_mode", "half_pixel");
    const std::string rounding = attributes.text("nearest_mode", "round_prefer_floor");
    const bool aligned = coordinates == "asymmetric"
                             ? rounding == "floor"
                             : coordinates.ends_with("half_pixel") && rounding.starts_with("round");
    if (!aligned || attributes.text("mode", "nearest") != "nearest" ||
        attributes.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
      return false;
    }
    if (const Value operand = op_.operand(2)) {
      const Tensor scales = builder_.constant(operand);
      const auto isWhole = [](double scale) { return scale == std::floor(scale); };
      if (!scales || !std::ranges::all_of(scales.toDoubles(), isWhole)) return false;
    }
    return std::ranges::equal(resultShape(), builder_.shape(input()),
                              [](int64_t result, int64_t source) { return result % source == 0; });
  }

  /// Repeats each element, or else each whole axis, until the result is full.
  bool repeat(bool eachElement) {
    allocate(op_.result(), builder_.layoutOf(input()));
    const Shape& shape = builder_.shape(input());
    Shape extents = shape;
    Access read = whole(input());
    Access write = whole(op_.result());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t times = resultShape()[axis] / shape[axis];
      extents.push_back(times);
      read.strides.push_back(0);
      write.strides.push_back(write.strides[axis] * (eachElement ? 1 : shape[axis]));
      if (eachElement) write.strides[axis] *= times;
    }
    addPiece(input(), extents, read, write);
    return true;
  }

  PlanBuilder& builder_;
  const Node& op_;
  kernel::Copy copy_;
  std::vector<BufferId> inputs_;
  std::vector<BufferId> outputs_;
};

bool addView(PlanBuilder& builder, const Node& op, BufferId source, MemoryLayout layout) {
  const BufferId id = builder.alias(source, builder.shape(op.result()), layout);
  builder.bind(op.result(), id);
  builder.add({&op, kernel::Nothing{}, {source}, {id}});
  return true;
}

bool selectView(PlanBuilder& builder, const Node& op) {
  const Value input = op.operand(0);
  const Shape& from = builder.shape(input);
  const Shape& to = builder.shape(op.result());
  const bool keepsChannels =
      from.size() > 2 && to.size() > 2 && from[0] == to[0] && from[1] == to[1];
  const MemoryLayout layout = keepsChannels ? builder.layoutOf(input) : MemoryLayout::RowMajor;
  return addView(builder, op, builder.inLayout(input, layout), layout);
}

/// A Transpose moves nothing if its result, in one of the layouts, lies as its operand does.
bool selectTransposedView(PlanBuilder& builder, const Node& op) {
  const Value input = op.operand(0);
  const Shape strides = broadcastStrides(builder.shape(input), builder.layoutOf(input));
  Shape moved;
  for (const int64_t axis : permutationOf(op.attributes, strides.size())) {
    moved.push_back(strides[axis]);
  }
  for (const MemoryLayout layout : {MemoryLayout::RowMajor, MemoryLayout::ChannelsLast}) {
    if (moved == broadcastStrides(builder.shape(op.result()), layout)) {
      return addView(builder, op, builder.bufferOf(input), layout);
    }
  }
  return false;
}

bool selectGather(PlanBuilder& builder, const Node& op) {
  const DType indices = builder.dtype(op.operand(1));
  if (indices != DType::I64 && indices != DType::I32) return false;
  const Shape& shape = builder.shape(op.operand(0));
  const size_t axis = normalizeAxis(op.attributes.integer("axis"), shape.size());
  const kernel::Gather spec{extentOf(shape, 0, axis), shape[axis], extentOf(shape, axis + 1)};
  const std::vector inputs{builder.inLayout(op.operand(0), MemoryLayout::RowMajor),
                           builder.inLayout(op.operand(1), MemoryLayout::RowMajor)};
  builder.add({&op, spec, inputs, {builder.allocate(op.result(), MemoryLayout::RowMajor)}});
  return true;
}

}  // namespace

bool selectCopy(PlanBuilder& builder, const Node& op) {
  if (!op.operand(0) || !isNumeric(builder.dtype(op.operand(0)))) return false;
  if (op.def->fusion == Fusion::View && op.results.size() == 1) return selectView(builder, op);
  if (op.is("Gather")) return selectGather(builder, op);
  if (op.is("Transpose") && selectTransposedView(builder, op)) return true;
  CopyKernel copy(builder, op);
  if (!copy.select()) return false;
  builder.add(copy.finish());
  return true;
}

}  // namespace irscope
