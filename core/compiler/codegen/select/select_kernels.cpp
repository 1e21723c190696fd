#include "core/compiler/codegen/select/select_kernels.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/codegen/select/selectors.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

/// A selector that gave up may have asked for some.
void dropUnusedReorders(KernelPlan& plan) {
  std::vector<bool> isRead(plan.buffers.size());
  for (const Binding& output : plan.outputs) isRead[plan.baseOf(output.buffer)] = true;
  std::vector<Kernel> kept;
  for (Kernel& kernel : std::views::reverse(plan.kernels)) {
    if (kernel.op == nullptr && kernel.completes.empty() && !isRead[kernel.outputs[0]]) continue;
    for (const BufferId id : kernel.inputs) {
      if (id != kNoBuffer) isRead[plan.baseOf(id)] = true;
    }
    for (const Binding& result : kernel.completes) isRead[plan.baseOf(result.buffer)] = true;
    kept.push_back(std::move(kernel));
  }
  std::ranges::reverse(kept);
  plan.kernels = std::move(kept);
}

/// A convolution adds to a residual where that lies, if nothing needs it afterwards: it then writes
/// to lines that it has just read.
void accumulateInPlace(KernelPlan& plan) {
  std::vector<size_t> lastRead(plan.buffers.size());
  for (size_t time = 0; time < plan.kernels.size(); ++time) {
    for (const BufferId id : plan.kernels[time].inputs) {
      if (id != kNoBuffer) lastRead[plan.baseOf(id)] = time;
    }
    for (const Binding& result : plan.kernels[time].completes)
      lastRead[plan.baseOf(result.buffer)] = time + 1;
  }
  for (const Binding& output : plan.outputs) lastRead[plan.baseOf(output.buffer)] = SIZE_MAX;

  for (size_t time = 0; time < plan.kernels.size(); ++time) {
    const Kernel& kernel = plan.kernels[time];
    auto* spec = std::get_if<kernel::Convolution>(&plan.kernels[time].spec);
    if (spec == nullptr || spec->isTransposed || spec->postOps.empty()) continue;
    PostOp& first = spec->postOps.front();
    if (first.kind != PostOp::Kind::Add || first.isPerChannel) continue;
    const BufferId residual = plan.baseOf(first.operand);
    const auto isResidual = [&](BufferId id) { return plan.baseOf(id) == residual; };
    if (plan.buffers[residual].storage != Storage::Arena || lastRead[residual] != time ||
        std::ranges::count_if(kernel.inputs, isResidual) != 1) {
      continue;
    }
    first.isInPlace = true;
    const BufferId result = kernel.outputs[0];
    lastRead[residual] = lastRead[result];
    for (BufferId id = result; id < plan.buffers.size(); ++id) {
      if (id != result && plan.baseOf(id) != result) continue;
      plan.buffers[id].storage = Storage::Alias;
      plan.buffers[id].base = residual;
    }
  }
}

/// Whether, of the first `count` ops, only the last has a result that is needed afterwards.
bool hasOneResult(Ops ops, size_t count, const Step& step) {
  const Ops inside = ops.first(count - 1);
  const auto isInside = [&](Value value) {
    return std::ranges::count(inside, value.node, &Node::id) > 0;
  };
  return std::ranges::none_of(step.results, isInside) &&
         std::ranges::none_of(ops.subspan(count), [&](const Node* op) {
           return std::ranges::any_of(op->operands, isInside);
         });
}

class Selection {
 public:
  Selection(const Module& module, const std::function<SegmentInput(Value)>& inputOf)
      : module_(module), inputOf_(inputOf), builder_(module) {}

  /// False if the segment has to end before this step.
  bool add(const Step& step) {
    if (!std::ranges::all_of(step.inputs, [&](Value value) { return admit(value); })) return false;
    std::vector<const Node*> pending;
    for (const Node* op : step.ops) {
      if (fold(*op)) continue;
      if (!declareResults(*op)) return false;
      if (!isFolded(*op)) pending.push_back(op);
    }
    if (pending.empty()) builder_.add({.op = step.node, .spec = kernel::Nothing{}});
    for (Ops rest = pending; !rest.empty();) rest = rest.subspan(selectLeading(rest, step));
    for (const Value result : step.results) {
      completed_.push_back(result);
      builder_.plan().kernels.back().completes.push_back({result, builder_.bufferOf(result)});
    }
    return true;
  }

  KernelPlan finish(const Schedule& schedule, size_t firstStep, size_t endStep) {
    KernelPlan& plan = builder_.plan();
    plan.firstStep = firstStep;
    plan.endStep = endStep;
    for (const Value value : completed_) {
      if (schedule.lastUse.at(value) < endStep) continue;
      plan.outputs.push_back({value, builder_.inLayout(value, MemoryLayout::RowMajor)});
    }
    dropUnusedReorders(plan);
    accumulateInPlace(plan);
    return std::move(plan);
  }

 private:
  /// Brings a value from before the segment into the plan.
  bool admit(Value value) {
    if (builder_.knows(value)) return true;
    if (const Node& producer = module_.producer(value); holdsData(producer) && producer.data) {
      builder_.bind(value, builder_.addConstant(producer.data));
      return true;
    }
    const auto [tensor, isConstant] = inputOf_(value);
    if (!tensor) return false;
    const BufferId id = isConstant ? builder_.addConstant(tensor) : builder_.addInput(tensor);
    builder_.bind(value, id);
    builder_.plan().inputs.push_back({value, id});
    return true;
  }

  static bool hasRule(const Node& op) { return op.def != nullptr && op.regions.empty(); }

  bool isFolded(const Node& op) const {
    return std::ranges::all_of(valuesDefinedBy(op), [&](Value value) {
      return static_cast<bool>(builder_.constant(value));
    });
  }

  /// Computes an op on constants now. Shape arithmetic has to be, for later sizes to be known.
  bool fold(const Node& op) {
    if (!hasRule(op) || op.def->evaluate == nullptr) return false;
    std::vector<Tensor> operands;
    for (const Value operand : op.operands) {
      operands.push_back(builder_.constant(operand));
      if (operand && !operands.back()) return false;
    }
    try {
      const std::vector<Tensor> results = evaluate(op, operands);
      for (const Value value : valuesDefinedBy(op)) {
        builder_.bind(value, builder_.addConstant(results[value.index]));
      }
      return true;
    } catch (const Unsupported&) {
      return false;
    }
  }

  Type typeOf(Value value) const {
    if (const Tensor data = builder_.constant(value)) return Type::of(data);
    const Shape& shape = builder_.shape(value);
    return Type::tensor(builder_.dtype(value), Dims(shape.begin(), shape.end()));
  }

  std::vector<Type> resultTypes(const Node& op) const {
    std::vector<Type> types(op.operands.size());
    std::vector<const Type*> operands(types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      if (op.operands[i]) operands[i] = &(types[i] = typeOf(op.operands[i]));
    }
    return inferResults(op, operands);
  }

  bool declareResults(const Node& op) {
    if (!hasRule(op)) return false;
    std::vector<Type> types;
    try {
      types = resultTypes(op);
    } catch (const Error&) {
      return false;  // The run says what is wrong when it gets there, after the layers before it.
    }
    for (const Value value : valuesDefinedBy(op)) {
      const Type& type = types[value.index];
      const auto shape = type.staticShape();
      if (type.kind != TypeKind::Tensor || !shape || bitWidth(type.dtype) == 0) return false;
      builder_.declare(value, type.dtype, *shape);
      if (type.contents && type.contents->exact) {
        builder_.bind(value, builder_.addConstant(type.contents->exact));
      }
    }
    return true;
  }

  /// Fast kernels need not mind empty tensors, nor a first result that was left out.
  bool isOrdinary(const Node& op) const {
    const auto isEmpty = [&](Value value) {
      return value && elementCount(builder_.shape(value)) == 0;
    };
    // Resize's unused operands are often empty tensors.
    const auto operands = std::span(op.operands).first(op.op == "Resize" ? 1 : op.operands.size());
    return (op.domain.empty() || isChannelsLastOp(op)) && !op.results.empty() &&
           !op.results[0].name.empty() && std::ranges::none_of(operands, isEmpty) &&
           std::ranges::none_of(valuesDefinedBy(op), isEmpty);
  }

  /// Makes one kernel of as many of the first ops as it can, and tells how many.
  size_t selectLeading(Ops ops, const Step& step) {
    const auto isUsual = [&](const Node* op) { return isOrdinary(*op); };
    size_t count = std::ranges::find_if_not(ops, isUsual) - ops.begin();

    const auto select = isChannelsLastOp(*ops[0]) ? selectChannelsLast : selectStandard;
    while (count > 0 && !(hasOneResult(ops, count, step) && select(builder_, ops.first(count)))) {
      --count;
    }
    if (count == 0) {
      if (!selectQuantised(builder_, *ops[0]))
        addWhole(*ops[0], sequenceKernelFor(builder_, *ops[0]).value_or(kernel::Reference{}));
      count = 1;
    }
    const auto kernels = std::views::reverse(builder_.plan().kernels);
    std::ranges::find(kernels, ops[0], &Kernel::op)->ops.assign(ops.begin(), ops.begin() + count);
    return count;
  }

  void addWhole(const Node& op, KernelSpec spec) {
    Kernel kernel{.op = &op, .spec = std::move(spec)};
    for (const Value operand : op.operands) {
      kernel.inputs.push_back(builder_.inLayout(operand, MemoryLayout::RowMajor));
    }
    kernel.outputs.resize(op.results.size(), kNoBuffer);
    for (const Value value : valuesDefinedBy(op)) {
      kernel.outputs[value.index] = builder_.allocate(value, MemoryLayout::RowMajor);
    }
    builder_.add(std::move(kernel));
  }

  const Module& module_;
  const std::function<SegmentInput(Value)>& inputOf_;
  PlanBuilder builder_;
  std::vector<Value> completed_;
};

}  // namespace

bool selectStandard(PlanBuilder& builder, Ops ops) {
  const Node& first = *ops[0];
  return selectPrimitive(builder, first, ops.subspan(1)) ||
         (ops.size() == 1 && (selectWidened(builder, first) || selectCopy(builder, first))) ||
         selectLoop(builder, ops);
}

KernelPlan selectKernels(const Module& module, const Schedule& schedule, size_t firstStep,
                         const std::function<SegmentInput(Value)>& inputOf) {
  Selection selection(module, inputOf);
  size_t end = firstStep;
  while (end < schedule.steps.size() && selection.add(schedule.steps[end])) ++end;
  return selection.finish(schedule, firstStep, end);
}

}  // namespace irscope
