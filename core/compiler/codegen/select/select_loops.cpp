#include <algorithm>

#include "core/compiler/codegen/lower_scalar.h"
#include "core/compiler/codegen/select/selectors.h"
#include "core/compiler/ops/infer_context.h"

namespace irscope {
namespace {

/// Loops compute in f32, so they take only the types that it holds.
bool fitsInLoop(DType dtype) {
  return dtype == DType::Bool || (isFloat(dtype) && dtype != DType::F64);
}

bool quantises(const Node& op) { return op.is("QuantizeLinear") || op.is("DequantizeLinear"); }

/// An integer may come in where the op's first act is to make a float of it.
bool mayRead(const Node& op, DType dtype) {
  if (quantises(op) && isByte(dtype)) return true;
  return fitsInLoop(dtype) ||
         (op.is("Cast") && (isByte(dtype) || dtype == DType::I32 || dtype == DType::I64));
}

/// A tensor that the loop reads.
struct Source {
  Value value;
  /// For a vector that lies along some axis: how many axes follow that one.
  size_t trailingAxes = 0;

  auto operator<=>(const Source&) const = default;
};

/// The loops over the axes that are reduced, or over the others, merged as far as can be.
Iteration loopsOver(Iteration iteration, const std::vector<bool>& axes, bool isReduced) {
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis] != isReduced) iteration.extents[axis] = 1;
  }
  return simplified(iteration);
}

bool vectorises(const Iteration& iteration) {
  return std::ranges::all_of(iteration.accesses,
                             [](const Access& access) { return access.strides.back() <= 1; });
}

/// Makes the reduced axes one of the two innermost loops. False if they are not next to each other
/// in memory.
bool arrangeReduction(LoopNest& nest, const std::vector<bool>& axes, const Shape& order) {
  // The result may be reduced, so a whole tensor's strides put the loops in order.
  nest.iteration.accesses.push_back({0, order});
  const Iteration reduced = loopsOver(nest.iteration, axes, true);
  if (elementCount(reduced.extents) != reduced.extents.back()) return false;
  nest.iteration = loopsOver(nest.iteration, axes, false);
  const bool isInnermost = vectorises(reduced);
  if (!isInnermost && !vectorises(nest.iteration)) return false;

  nest.iteration.accesses.pop_back();
  const size_t at = nest.iteration.extents.size() - (isInnermost ? 0 : 1);
  nest.iteration.extents.insert(nest.iteration.extents.begin() + at, reduced.extents.back());
  for (size_t a = 0; a < nest.iteration.accesses.size(); ++a) {
    Shape& strides = nest.iteration.accesses[a].strides;
    strides.insert(strides.begin() + at, reduced.accesses[a].strides.back());
  }
  nest.body.reducedLoop = isInnermost ? ReducedLoop::Columns : ReducedLoop::Rows;
  nest.body.isResultReduced = nest.iteration.accesses.back().strides[at] == 0;
  return true;
}

class LoopLowering {
 public:
  explicit LoopLowering(PlanBuilder& builder) : builder_(builder) {}

  bool lower(const Node& op) {
    const DType dtype = builder_.dtype(op.result());
    if (!hasScalarForm(op) || !(fitsInLoop(dtype) || (quantises(op) && isByte(dtype))))
      return false;
    if (dropsAxes_ || (reduces(op) && !admitReduction(op))) return false;
    Terms operands(shrinks(op) ? 1 : op.operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!op.operands[i]) continue;
      const bool isExponent = i == 1 && op.is("Pow");
      if (!isExponent && !mayRead(op, builder_.dtype(op.operands[i]))) return false;
      operands[i] = read({builder_.resolve(op.operands[i]), trailingAxes(op, i)});
      if (!operands[i]) return false;
    }
    auto result = lowerScalar(body_, op, operands, dtype);
    if (!result) return false;
    // Fusing must not hide an overflow that the op would have had on its own.
    if (dtype == DType::F16) result = append(body_, {ScalarOp::RoundToHalf, {*result}});
    if (dtype == DType::BF16) result = append(body_, {ScalarOp::RoundToBFloat, {*result}});
    terms_[{op.result()}] = body_.result = *result;
    return true;
  }

  bool addKernel(const Node& first, Value result) {
    resultShape_ = dropsAxes_ ? reducedShape() : builder_.shape(result);
    if (axes_.empty()) domain_ = resultShape_;
    if (resultShape_ != domain_ && resultShape_ != reducedShape()) return false;
    if (!std::ranges::all_of(sources_, [&](const Source& s) { return fits(s, domain_); })) {
      return false;
    }
    MemoryLayout layout = preferredLayout();
    std::optional<LoopNest> nest = nestIn(layout);
    if (!nest) nest = nestIn(layout = MemoryLayout::RowMajor);
    if (!nest) return false;

    Kernel kernel{.op = &first};
    for (const Source& source : sources_) kernel.inputs.push_back(bufferFor(source, layout));
    kernel.outputs = {builder_.allocate(result, dropsAxes_ ? MemoryLayout::RowMajor : layout)};
    for (size_t i = 0; i <= sources_.size(); ++i) {
      nest->body.streams.push_back(
          {builder_.dtype(i < sources_.size() ? sources_[i].value : result),
           nest->iteration.accesses[i].strides.back() == 0 ? Walk::Broadcast : Walk::Contiguous});
    }
    kernel.spec = std::move(*nest);
    builder_.add(std::move(kernel));
    return true;
  }

 private:
  /// All the reductions of a nest run over the same axes of the same shape.
  bool admitReduction(const Node& op) {
    const Shape& shape = builder_.shape(op.operand(0));
    const auto axes = reducedAxes(op, shape.size(), builder_.constant(op.operand(1)));
    if (!axes || (!axes_.empty() && (*axes != axes_ || shape != domain_))) return false;
    axes_ = *axes;
    domain_ = shape;
    dropsAxes_ = builder_.shape(op.result()).size() != shape.size();
    return true;
  }

  Shape reducedShape() const {
    Shape shape = domain_;
    for (size_t axis = 0; axis < axes_.size(); ++axis) shape[axis] = axes_[axis] ? 1 : shape[axis];
    return shape;
  }

  size_t trailingAxes(const Node& op, size_t operand) const {
    const size_t rank = builder_.shape(op.result()).size();
    const Shape& shape = builder_.shape(op.operands[operand]);
    if (operand == 0 || rank < 2 || shape.size() != 1 || shape[0] == 1) return 0;
    if (quantises(op)) return rank - 1 - normalizeAxis(op.attributes.integer("axis", 1), rank);
    return op.is("BatchNormalization") || op.is("InstanceNormalization") ? rank - 2 : 0;
  }

  std::optional<Term> read(const Source& source) {
    if (const auto known = terms_.find(source); known != terms_.end()) return known->second;
    // A scale differs from layer to layer; as a literal it would need code for each.
    const auto scalar = scalarConstant(builder_, source.value);
    if (scalar &&
        (*scalar == 0 || *scalar == 0.5 || *scalar == 1 || *scalar == 2 || *scalar == 3)) {
      return terms_[source] = append(body_, {.constant = *scalar});
    }
    if (builder_.bufferOf(source.value) == kNoBuffer || sources_.size() + 1 == kMaxAccesses) {
      return std::nullopt;
    }
    sources_.push_back(source);
    return terms_[source] = append(body_, {ScalarOp::Load, {sources_.size() - 1}});
  }

  Shape shapeOf(const Source& source) const {
    Shape shape = builder_.shape(source.value);
    shape.insert(shape.end(), source.trailingAxes, 1);
    return alignedTo(domain_.size(), shape);
  }

  bool fits(const Source& source, const Shape& full) const {
    return std::ranges::equal(shapeOf(source), full,
                              [](int64_t own, int64_t all) { return own == 1 || own == all; });
  }

  /// Channels stay last, since the next convolution will want them there.
  MemoryLayout preferredLayout() const {
    const bool channelsLast = std::ranges::any_of(sources_, [&](const Source& source) {
      return builder_.shape(source.value) == domain_ && builder_.isChannelsLast(source.value);
    });
    const bool isPossible = !dropsAxes_ || layoutsCoincide(resultShape_);
    return channelsLast && isPossible ? MemoryLayout::ChannelsLast : MemoryLayout::RowMajor;
  }

  std::optional<LoopNest> nestIn(MemoryLayout layout) const {
    LoopNest nest{{.extents = domain_}, body_};
    for (const Source& source : sources_) {
      nest.iteration.accesses.push_back({0, broadcastStrides(shapeOf(source), layout)});
    }
    nest.iteration.accesses.push_back({0, broadcastStrides(resultShape_, layout)});
    if (axes_.empty()) {
      nest.iteration = simplified(nest.iteration);
    } else if (!arrangeReduction(nest, axes_, stridesOf(domain_, layout))) {
      return std::nullopt;
    }
    return nest;
  }

  BufferId bufferFor(const Source& source, MemoryLayout layout) {
    if (source.trailingAxes == 0)
      return builder_.broadcastable(source.value, domain_.size(), layout);
    return builder_.alias(builder_.bufferOf(source.value), shapeOf(source), layout);
  }

  PlanBuilder& builder_;
  LoopBody body_;
  std::vector<Source> sources_;
  std::map<Source, Term> terms_;
  /// What the loops run over, and which of its axes are reduced; none without a reduction.
  Shape domain_;
  std::vector<bool> axes_;
  /// The last op left the reduced axes out, so that nothing can follow it.
  bool dropsAxes_ = false;
  /// With the rank of the domain.
  Shape resultShape_;
};

}  // namespace

bool selectLoop(PlanBuilder& builder, Ops ops) {
  LoopLowering lowering(builder);
  return std::ranges::all_of(ops, [&](const Node* op) { return lowering.lower(*op); }) &&
         lowering.addKernel(*ops.front(), ops.back()->result());
}

}  // namespace irscope
