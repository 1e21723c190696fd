#include "core/compiler/codegen/stages/kernel_module.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/compiler/codegen/stages/kernel_labels.h"
#include "core/compiler/codegen/stages/statements.h"
#include "core/compiler/ir/planned_memory.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/channels_last.h"
#include "core/support/text.h"

namespace irscope {
namespace {

Type typeOf(const PlannedBuffer& buffer) {
  return Type::tensor(buffer.dtype, Dims(buffer.shape.begin(), buffer.shape.end()));
}

/// Steps that were computed while planning leave no kernel to show.
bool isShown(const Kernel& kernel) { return !kernel.outputs.empty(); }

/// Each buffer has two ids set aside, so that they do not depend on the detail, and the arena one.
size_t idsFor(const PlannedSegment& segment) { return 2 * segment.plan.buffers.size() + 1; }

class KernelModuleBuilder {
 public:
  KernelModuleBuilder(const ModelPlan& model, KernelDetail detail)
      : model_(model), graph_(*model.graph), detail_(detail), firstId_(graph_.idLimit()) {
    size_t ids = firstId_;
    for (const PlannedSegment& segment : model.segments) ids += idsFor(segment);
    for (size_t i = 1; i < ids; ++i) nodes_.add(Role::Op, {});
  }

  KernelModule build() {
    const Block& entry = graph_.entry()->body();
    for (const NodeId id : entry.arguments) {
      nodes_.at(id) = graph_.node(id);
      values_[{id, 0}] = {id, 0};
      names_.insert(graph_.name({id, 0}));
    }
    block_.arguments = entry.arguments;
    for (const PlannedSegment& segment : model_.segments) addSegment(segment);

    std::vector<Value> outputs;
    outputs.reserve(model_.schedule.outputs.size());
    for (const NamedValue& output : model_.schedule.outputs)
      outputs.push_back(valueFor(output.value));
    keep(graph_.node(entry.nodes.back())).operands = std::move(outputs);

    Node& function = nodes_.at(graph_.entry()->id) = *graph_.entry();
    function.regions[0].blocks = {std::move(block_)};
    Node& root = nodes_.at(graph_.root().id) = graph_.root();
    root.regions[0].blocks[0].nodes = {function.id};
    result_.module = nodes_.finish(
        root.id, {.entry = function.id, .opsets = graph_.info().opsets, .inferred = true});
    return std::move(result_);
  }

 private:
  Node& place(NodeId id, Role role, std::string_view op, std::string name) {
    Node& node = nodes_.at(id);
    node.role = role;
    node.op = op;
    node.name = std::move(name);
    block_.nodes.push_back(id);
    return node;
  }

  Node& keep(const Node& original) {
    block_.nodes.push_back(original.id);
    return nodes_.at(original.id) = original;
  }

  std::string uniqueName(const std::string& wanted) {
    std::string name = wanted;
    for (int count = 2; !names_.insert(name).second; ++count) name = cat(wanted, '.', count);
    return name;
  }

  NodeId idFor(BufferId buffer, bool isAllocation = false) const {
    return static_cast<NodeId>(firstId_ + 1 + 2 * buffer + (isAllocation ? 1 : 0));
  }

  std::string tensorName(BufferId id) const {
    const Value value = plan_->buffers[id].value;
    return value ? graph_.name(value) : "fill";
  }

  /// What stands here for a value of the graph that no kernel of this segment gives.
  Value valueFor(Value value) {
    if (!value || values_.contains(value)) return value ? values_[value] : value;
    keep(graph_.producer(value));
    names_.insert(graph_.name(value));
    return values_[value] = value;
  }

  Value valueOf(BufferId id) {
    if (id == kNoBuffer) return {};
    if (buffers_[id]) return buffers_[id];
    const PlannedBuffer& buffer = plan_->buffers[id];
    if (buffer.storage == Storage::Alias) return valueOf(buffer.base);
    const bool isWeight = buffer.value && holdsData(graph_.producer(buffer.value)) &&
                          graph_.producer(buffer.value).data.bytes() == buffer.constant.bytes();
    if (isWeight) return valueFor(buffer.value);

    Node& node = place(idFor(id), Role::Constant, "Constant", uniqueName(tensorName(id)));
    node.data = buffer.constant;
    node.results = {{node.name, typeOf(buffer)}};
    if (buffer.value) {
      result_.standIns[node.id] = buffer.value.node;
    }
    return buffers_[id] = node.result();
  }

  void addSegment(const PlannedSegment& segment) {
    plan_ = &segment.plan;
    buffers_.assign(plan_->buffers.size(), {});
    for (const auto& [value, buffer] : plan_->inputs) buffers_[buffer] = valueFor(value);
    if (detail_ != KernelDetail::Kernels) addArena(segment);
    for (const Kernel& kernel : plan_->kernels) {
      if (isShown(kernel)) addKernel(kernel);
    }
    for (const auto& [value, buffer] : plan_->outputs) values_[value] = valueOf(buffer);
    for (size_t index = plan_->firstStep; index < segment.endOfUnplanned; ++index) {
      const Step& step = model_.schedule.steps[index];
      if (!step.node->isOp() && !step.ops.empty())
        result_.standIns[step.node->id] = step.ops[0]->id;
      if (index >= plan_->endStep) addUnplanned(step);
    }
    firstId_ += idsFor(segment);
  }

  void addArena(const PlannedSegment& segment) {
    allocations_.clear();
    if (segment.memory.allocations.empty()) return;
    // The number of each kernel among those that are shown. The outputs last until the last.
    std::vector<int64_t> numbers;
    numbers.reserve(plan_->kernels.size() + 1);
    int64_t shown = kernelCount_;
    for (const Kernel& kernel : plan_->kernels)
      numbers.push_back(isShown(kernel) ? shown++ : shown - 1);
    numbers.push_back(shown - 1);
    for (Allocation allocation : segment.memory.allocations) {
      allocation.first = numbers[allocation.first];
      allocation.last = numbers[allocation.last];
      allocations_[allocation.buffer] = allocation;
    }
    Node& arena =
        place(static_cast<NodeId>(firstId_), Role::Op, planned_memory::kArena, uniqueName("arena"));
    arena.attributes.set("bytes", segment.memory.arenaBytes);
    arena.results = {{arena.name, Type::tensor(DType::U8, {segment.memory.arenaBytes})}};
  }

  Value addAllocation(const Allocation& allocation, NodeId kernel, const std::string& tensor) {
    const PlannedBuffer& buffer = plan_->buffers[allocation.buffer];
    Node& node = place(idFor(allocation.buffer, true), Role::Op, planned_memory::kBuffer,
                       tensor + ".buffer");
    node.operands = {{static_cast<NodeId>(firstId_), 0}};
    node.attributes = {{"offset", allocation.offset},
                       {"bytes", buffer.byteSize()},
                       {"live", Shape{static_cast<int64_t>(allocation.first),
                                      static_cast<int64_t>(allocation.last)}}};
    node.results = {{node.name, typeOf(buffer)}};
    result_.standIns[node.id] = kernel;
    return node.result();
  }

  std::string resultName(const Kernel& kernel, BufferId id) {
    const PlannedBuffer& buffer = plan_->buffers[id];
    if (kernel.op == nullptr) {
      const bool converts = std::holds_alternative<LoopNest>(kernel.spec);
      const std::string_view order = buffer.layout == MemoryLayout::RowMajor ? "row_major" : "nhwc";
      return uniqueName(cat(tensorName(id), '.', converts ? nameOf(buffer.dtype) : order));
    }
    // A view may share the very buffer of its operand, and so its name.
    const bool isView = std::holds_alternative<kernel::Nothing>(kernel.spec);
    return uniqueName(isView ? kernel.op->results[0].name : tensorName(id));
  }

  void addKernel(const Kernel& kernel) {
    const NodeId id = kernel.op != nullptr ? kernel.op->id : idFor(kernel.outputs[0]);
    std::vector<Value> operands;
    for (const BufferId input : kernel.inputs) {
      // The pieces of a copy may read one buffer many times.
      const bool isRepeat = std::holds_alternative<kernel::Copy>(kernel.spec) &&
                            std::ranges::count(operands, valueOf(input)) > 0;
      if (!isRepeat) operands.push_back(valueOf(input));
    }
    std::vector<Result> results;
    for (const BufferId output : kernel.outputs) {
      results.push_back(output == kNoBuffer
                            ? Result{}
                            : Result{resultName(kernel, output), typeOf(plan_->buffers[output])});
      if (const auto own = allocations_.extract(output)) {
        operands.push_back(addAllocation(own.mapped(), id, results.back().name));
      }
    }

    const KernelLabel label = labelOf(kernel);
    Node& node =
        place(id, Role::Op, label.op, kernel.op != nullptr ? kernel.op->name : results[0].name);
    node.operands = std::move(operands);
    node.results = std::move(results);
    for (uint32_t i = 0; i < kernel.outputs.size(); ++i) {
      if (kernel.outputs[i] == kNoBuffer) continue;
      buffers_[kernel.outputs[i]] = node.result(i);
      // It may have been written over an operand.
      if (postOpsOf(kernel) != nullptr) buffers_[plan_->baseOf(kernel.outputs[i])] = node.result(i);
    }
    describeKernel(node, kernel, label);
    if (detail_ == KernelDetail::Loops) addLoops(node, kernel);
    ++kernelCount_;
  }

  void describeKernel(Node& node, const Kernel& kernel, const KernelLabel& label) {
    if (kernel.op == nullptr) {
      node.kind = label.op == "convert" ? "Cast" : "Transpose";
      const Value moved = plan_->buffers[kernel.outputs[0]].value;
      if (moved) result_.standIns[node.id] = moved.node;
    } else {
      inherit(node, kernel.ops);
    }
    node.attributes.set("implementation", std::string(label.implementation));
    if (kernel.outputs[0] != kNoBuffer) {
      node.attributes.set("data_layout",
                          std::string(layoutNameOf(plan_->buffers[kernel.outputs[0]])));
    }
    if (const auto* postOps = postOpsOf(kernel); postOps != nullptr && !postOps->empty()) {
      node.attributes.set("post_ops",
                          join(*postOps, ", ", [](const PostOp& op) { return toString(op); }));
    }
  }

  void inherit(Node& node, std::span<const Node* const> ops) {
    const Node& first = *ops[0];
    node.kind = standardKind(first);
    node.placement = first.placement;
    node.location = first.location;
    node.attributes = first.attributes;
    node.attributes.erase("layout");  // An NHWC op's kernel has the standard op's shapes.
    node.attributes.set("computes", join(ops, "+", [](const Node* op) { return op->op; }));
    std::set<NodeId> sources;
    for (const Node* op : ops) {
      if (op->id != node.id) result_.standIns[op->id] = node.id;
      if (op->sources.empty()) sources.insert(op->id);
      sources.insert(op->sources.begin(), op->sources.end());
    }
    node.sources.assign(sources.begin(), sources.end());
  }

  void addUnplanned(const Step& step) {
    if (step.ops.empty()) return;
    std::vector<Value> operands;
    operands.reserve(step.inputs.size());
    for (const Value input : step.inputs) operands.push_back(valueFor(input));
    Node& node = place(step.ops[0]->id, Role::Op, planned_memory::kUnplanned, step.ops[0]->name);
    node.operands = std::move(operands);
    for (const Value value : step.results) {
      values_[value] = node.result(node.results.size());
      node.results.push_back({uniqueName(graph_.name(value)), graph_.type(value)});
    }
    inherit(node, step.ops);
    node.attributes.set("implementation", std::string("chosen during the run"));
    for (const Node* inside : graph_.descendants(*step.node)) {
      if (inside->id != node.id) result_.standIns[inside->id] = node.id;
    }
    ++kernelCount_;
  }

  void addLoops(Node& node, const Kernel& kernel) {
    Statements statements(nodes_, node, [&](BufferId id) { return valueOf(id); });
    for (const BoundNest& bound : loopNestsOf(*plan_, kernel)) {
      const auto [known, isNew] =
          codeIndex_.try_emplace(toString(bound.nest.body), result_.code.size());
      if (isNew) result_.code.push_back({bound.nest.body});
      result_.code[known->second].nests.push_back(writeNest(statements, bound));
      result_.code[known->second].kernels.push_back(node.id);
    }
    writeLibraryLoops(statements, *plan_, kernel);
    for (const auto& [statement, parent] : statements.parents())
      result_.standIns[statement] = parent;
  }

  const ModelPlan& model_;
  const Module& graph_;
  KernelDetail detail_;
  KernelModule result_;
  ModuleBuilder nodes_;
  Block block_;
  std::set<std::string> names_;
  /// By the graph's values: inputs, weights and what segments leave behind.
  std::unordered_map<Value, Value> values_;
  std::map<std::string, size_t> codeIndex_;
  int64_t kernelCount_ = 0;

  // Of the current segment.
  const KernelPlan* plan_ = nullptr;
  size_t firstId_;
  std::vector<Value> buffers_;
  /// Those that no kernel has taken yet.
  std::map<BufferId, Allocation> allocations_;
};

}  // namespace

KernelModule makeKernelModule(const ModelPlan& model, KernelDetail detail) {
  return KernelModuleBuilder(model, detail).build();
}

}  // namespace irscope
