#include "core/compiler/codegen/select/plan_builder.h"

namespace irscope {

void PlanBuilder::declare(Value value, DType dtype, Shape shape) {
  values_[resolve(value)] = {.dtype = dtype, .shape = std::move(shape)};
}

Tensor PlanBuilder::constant(Value value) const {
  const BufferId id = bufferOf(value);
  return id == kNoBuffer ? Tensor() : plan_.buffers[id].constant;
}

bool PlanBuilder::isChannelsLast(Value value) const {
  return layoutOf(value) == MemoryLayout::ChannelsLast && !layoutsCoincide(shape(value));
}

void PlanBuilder::bind(Value value, BufferId id) {
  if (!plan_.buffers[id].value) plan_.buffers[id].value = resolve(value);
  values_[resolve(value)] = {plan_.buffers[id].dtype, plan_.buffers[id].shape, id};
}

BufferId PlanBuilder::addBuffer(PlannedBuffer buffer) {
  plan_.buffers.push_back(std::move(buffer));
  return plan_.buffers.size() - 1;
}

BufferId PlanBuilder::allocate(Value value, MemoryLayout layout) {
  const BufferId id = addBuffer(
      {.dtype = dtype(value), .shape = shape(value), .layout = layout, .value = resolve(value)});
  values_.at(resolve(value)).buffer = id;
  return id;
}

BufferId PlanBuilder::addInput(const Tensor& example) {
  return addBuffer({.dtype = example.dtype(), .shape = example.shape(), .storage = Storage::Input});
}

BufferId PlanBuilder::addConstant(const Tensor& data) {
  return addBuffer({.dtype = data.dtype(),
                    .shape = data.shape(),
                    .storage = Storage::Constant,
                    .constant = data});
}

BufferId PlanBuilder::alias(BufferId id, Shape shape, MemoryLayout layout) {
  if (plan_.buffers[id].shape == shape && plan_.buffers[id].layout == layout) return id;
  return addBuffer({.dtype = plan_.buffers[id].dtype,
                    .shape = std::move(shape),
                    .layout = layout,
                    .storage = Storage::Alias,
                    .base = plan_.baseOf(id)});
}

BufferId PlanBuilder::inLayout(BufferId id, MemoryLayout layout) {
  if (id == kNoBuffer || plan_.buffers[id].layout == layout) return id;
  const PlannedBuffer source = plan_.buffers[id];
  if (layoutsCoincide(source.shape)) return alias(id, source.shape, layout);
  if (reordered_.contains(id)) return reordered_[id];

  const BufferId target =
      addBuffer({.dtype = source.dtype,
                 .shape = source.shape,
                 .layout = layout,
                 .value = source.value ? source.value : plan_.buffers[plan_.baseOf(id)].value});
  const kernel::Copy copy{{{id, target, reordering(source.shape, source.layout, layout)}}};
  add({.spec = copy, .inputs = {id}, .outputs = {target}});
  return reordered_[id] = target;
}

BufferId PlanBuilder::broadcastable(Value value, size_t rank, MemoryLayout layout) {
  if (shape(value).size() == rank) return inLayout(value, layout);
  const BufferId rowMajor = inLayout(value, MemoryLayout::RowMajor);
  return inLayout(alias(rowMajor, alignedTo(rank, shape(value)), MemoryLayout::RowMajor), layout);
}

}  // namespace irscope
