#include "core/compiler/codegen/stages/model_plan.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/codegen/select/select_kernels.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Whatever the sizes, a segment ends before such a step.
bool isNeverPlanned(const Step& step) {
  return std::ranges::any_of(
      step.ops, [](const Node* op) { return op->def == nullptr || !op->regions.empty(); });
}

/// Has a type, but no elements to read.
Tensor placeholder(DType dtype, Shape shape) { return {dtype, std::move(shape), nullptr, nullptr}; }

}  // namespace

ModelPlan planAhead(const ModulePtr& graph, const Progress& progress) {
  ModelPlan model{.graph = withTypes(graph)};
  model.schedule = scheduleOf(*model.graph, FusedGroups::Keep);
  const std::vector<Step>& steps = model.schedule.steps;

  std::unordered_map<Value, SegmentInput> planned;
  bool lacksSizes = false;
  const auto inputOf = [&](Value value) -> SegmentInput {
    if (const auto known = planned.find(value); known != planned.end()) return known->second;
    const Type& type = model.graph->type(value);
    if (type.kind == TypeKind::Sequence || type.dtype == DType::String) return {};
    const auto shape = type.kind == TypeKind::Tensor ? type.staticShape() : std::nullopt;
    if (shape && type.dtype != DType::Unknown) return {placeholder(type.dtype, *shape)};
    lacksSizes = true;
    return {};
  };

  for (size_t next = 0; next < steps.size(); next = model.segments.back().endOfUnplanned) {
    progress.throwIfCancelled();
    lacksSizes = false;
    KernelPlan plan = selectKernels(*model.graph, model.schedule, next, inputOf);
    size_t last = plan.endStep;
    if (lacksSizes) {
      // The real segment goes on from here, so even its first kernels and its arena may differ.
      last = std::find_if(steps.begin() + last, steps.end(), isNeverPlanned) - steps.begin();
      plan = {.firstStep = next, .endStep = next};
    }
    for (const auto& [value, id] : plan.outputs) {
      const PlannedBuffer& buffer = plan.buffers[id];
      planned[value] = buffer.constant ? SegmentInput{buffer.constant, true}
                                       : SegmentInput{placeholder(buffer.dtype, buffer.shape)};
    }
    model.segments.push_back({std::move(plan), {}, std::min(last + 1, steps.size())});
  }
  return model;
}

std::string missingPins(const Module& graph) {
  std::vector<std::string> open;
  for (const NodeId id : graph.entry()->body().arguments) {
    const Result& input = graph.node(id).results[0];
    const Type& type = input.type.isTyped() || !input.declared ? input.type : *input.declared;
    if (type.kind != TypeKind::Tensor || !type.isDynamic()) continue;
    open.push_back(cat('\'', input.name, "' is ", type.toString()));
  }
  if (open.empty()) return {};
  constexpr size_t kListed = 3;
  const size_t more = open.size() - std::min(open.size(), kListed);
  open.resize(open.size() - more);
  if (more > 0) open.push_back(cat("and ", more, " more"));
  return cat("Kernels are made for fixed sizes, but the input ", join(open, ", "), ".");
}

}  // namespace irscope
