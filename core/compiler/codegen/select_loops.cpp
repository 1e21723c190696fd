#include <algorithm>

#include "core/compiler/codegen/lower_elementwise.h"
#include "core/compiler/codegen/selectors.h"

namespace irscope {
namespace {

bool fitsInLoop(DType dtype) {
  return dtype == DType::F32 || dtype == DType::F16 || dtype == DType::Bool;
}

/// A tensor that the loop reads.
struct Source {
  Value value;
  /// For a vector along axis 1 of a tensor of this rank; 0 where it broadcasts as usual.
  size_t channelsOfRank = 0;

  auto operator<=>(const Source&) const = default;
};

class LoopLowering {
 public:
  explicit LoopLowering(PlanBuilder& builder) : builder_(builder) {}

  bool lower(const Node& op) {
    if (op.results.size() != 1 || !fitsInLoop(builder_.dtype(op.result()))) return false;
    Terms operands(op.operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!op.operands[i]) continue;
      const bool perChannel = i > 0 && op.is("BatchNormalization");
      operands[i] = read(
          {builder_.resolve(op.operands[i]), perChannel ? builder_.shape(op.result()).size() : 0});
      if (!operands[i]) return false;
    }
    auto result = lowerElementwise(nest_.body, op, operands);
    if (!result) return false;
    // Fusing must not hide an overflow that the op would have had on its own.
    if (builder_.dtype(op.result()) == DType::F16)
      result = append(nest_.body, {ScalarOp::RoundToHalf, {*result}});
    terms_[{op.result()}] = nest_.body.result = *result;
    return true;
  }

  bool addKernel(const Node& first, Value result) {
    const Shape shape = builder_.shape(result);
    if (!std::ranges::all_of(sources_, [&](const Source& source) { return fits(source, shape); })) {
      return false;
    }
    const Layout layout = chooseLayout(shape);
    Kernel kernel{.op = &first};
    for (const Source& source : sources_) {
      kernel.inputs.push_back(bufferFor(source, shape.size(), layout));
    }
    kernel.outputs = {builder_.allocate(result, layout)};

    std::vector<BufferId> walked = kernel.inputs;
    walked.push_back(kernel.outputs[0]);
    Iteration iteration{.extents = shape};
    for (const BufferId id : walked) {
      iteration.accesses.push_back(
          {0, broadcastStrides(builder_.plan().buffers[id].shape, layout)});
    }
    nest_.iteration = simplified(iteration);
    for (size_t i = 0; i < walked.size(); ++i) {
      nest_.body.streams.push_back({builder_.plan().buffers[walked[i]].dtype,
                                    nest_.iteration.accesses[i].strides.back() == 0});
    }
    kernel.spec = std::move(nest_);
    builder_.add(std::move(kernel));
    return true;
  }

 private:
  std::optional<Term> read(const Source& source) {
    if (const auto known = terms_.find(source); known != terms_.end()) return known->second;
    if (const auto scalar = scalarConstant(builder_, source.value)) {
      return terms_[source] = append(nest_.body, {.constant = *scalar});
    }
    if (!fitsInLoop(builder_.dtype(source.value)) || builder_.bufferOf(source.value) == kNoBuffer ||
        sources_.size() + 1 == kMaxAccesses) {
      return std::nullopt;
    }
    sources_.push_back(source);
    return terms_[source] = append(nest_.body, {ScalarOp::Load, {sources_.size() - 1}});
  }

  Shape shapeOf(const Source& source) const {
    Shape shape = builder_.shape(source.value);
    if (source.channelsOfRank > 2) shape.resize(source.channelsOfRank - 1, 1);
    return shape;
  }

  bool fits(const Source& source, const Shape& result) const {
    return std::ranges::equal(alignedTo(result.size(), shapeOf(source)), result,
                              [](int64_t own, int64_t full) { return own == 1 || own == full; });
  }

  /// Channels stay last, since the next convolution will want them there.
  Layout chooseLayout(const Shape& shape) const {
    const bool channelsLast = std::ranges::any_of(sources_, [&](const Source& source) {
      return builder_.shape(source.value) == shape && builder_.isChannelsLast(source.value);
    });
    return channelsLast ? Layout::ChannelsLast : Layout::RowMajor;
  }

  BufferId bufferFor(const Source& source, size_t rank, Layout layout) {
    if (source.channelsOfRank == 0) return builder_.broadcastable(source.value, rank, layout);
    return builder_.alias(builder_.bufferOf(source.value), alignedTo(rank, shapeOf(source)),
                          layout);
  }

  PlanBuilder& builder_;
  LoopNest nest_;
  std::vector<Source> sources_;
  std::map<Source, Term> terms_;
};

}  // namespace

bool selectLoop(PlanBuilder& builder, Ops ops) {
  LoopLowering lowering(builder);
  return std::ranges::all_of(ops, [&](const Node* op) { return lowering.lower(*op); }) &&
         lowering.addKernel(*ops.front(), ops.back()->result());
}

}  // namespace irscope
