#include <algorithm>

#include "core/compiler/codegen/select/selectors.h"
#include "core/compiler/ops/channels_last.h"

namespace irscope {
namespace {

Shape permuted(const Shape& shape, const std::vector<int64_t>& permutation) {
  Shape result;
  for (const int64_t axis : permutation) result.push_back(shape[axis]);
  return result;
}

/// The image, and what the tail reads from outside other than single numbers.
std::vector<Binding> imagesReadBy(const PlanBuilder& builder, Ops ops) {
  std::vector<Binding> images{{ops[0]->operand(0), builder.bufferOf(ops[0]->operand(0))}};
  for (const Node* op : ops.subspan(1)) {
    for (const Value operand : op->operands) {
      const BufferId id = builder.bufferOf(operand);
      if (id == kNoBuffer || std::ranges::count(images, operand, &Binding::value) > 0) continue;
      if (elementCount(builder.shape(operand)) > 1) images.push_back({operand, id});
    }
  }
  return images;
}

}  // namespace

bool selectChannelsLast(PlanBuilder& builder, Ops ops) {
  const auto isImage = [&](const Node* op) { return builder.shape(op->result()).size() == 4; };
  if (!std::ranges::all_of(ops, isImage)) return false;
  const auto permuteResults = [&](const std::vector<int64_t>& permutation) {
    for (const Node* op : ops) {
      const Value result = op->result();
      builder.declare(result, builder.dtype(result), permuted(builder.shape(result), permutation));
    }
  };

  const std::vector<Binding> images = imagesReadBy(builder, ops);
  for (const auto& [value, buffer] : images) {
    const Shape shape = permuted(alignedTo(4, builder.shape(value)), kToNchw);
    builder.bind(value, builder.alias(builder.inLayout(buffer, MemoryLayout::RowMajor), shape,
                                      MemoryLayout::ChannelsLast));
  }
  permuteResults(kToNchw);
  const Node standard = channelsFirstForm(*ops[0]);
  const Node* const alone[] = {&standard};
  const bool selected = ops.size() > 1 ? selectPrimitive(builder, standard, ops.subspan(1))
                                       : selectStandard(builder, alone);
  for (Kernel& kernel : builder.plan().kernels) {
    if (kernel.op == &standard) kernel.op = ops[0];
  }

  const Value result = ops.back()->result();
  const BufferId image =
      selected ? builder.inLayout(result, MemoryLayout::ChannelsLast) : kNoBuffer;
  permuteResults(kToNhwc);
  if (selected)
    builder.bind(result, builder.alias(image, builder.shape(result), MemoryLayout::RowMajor));
  for (const auto& [value, buffer] : images) builder.bind(value, buffer);
  return selected;
}

}  // namespace irscope
