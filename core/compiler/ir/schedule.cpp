#include "core/compiler/ir/schedule.h"

#include <unordered_set>

#include "core/support/error.h"

namespace irscope {
namespace {

Step stepOf(const Module& module, const Node& node) {
  Step step{.node = &node};
  if (node.isOp()) {
    step.ops = {&node};
    step.results = valuesDefinedBy(node);
  } else {
    step.ops = module.ungrouped(node.body());
    std::erase_if(step.ops, [](const Node* member) { return !member->isOp(); });
    for (const Value value : module.resultsOf(node.body())) {
      step.results.push_back(module.throughGroups(value));
    }
  }
  std::unordered_set<Value> seen;
  for (const Node* op : step.ops) {
    for (const Value value : valuesReadBy(module, *op)) {
      if (value && seen.insert(value).second) step.inputs.push_back(value);
    }
    for (const Value value : valuesDefinedBy(*op)) seen.insert(value);
  }
  return step;
}

void addSteps(const Module& module, const Block& block, FusedGroups groups,
              std::vector<Step>& steps) {
  for (const NodeId id : block.nodes) {
    const Node& node = module.node(id);
    const bool isGroup = node.role == Role::Group;
    if (node.isOp() || (isGroup && node.op == kFusedGroup && groups == FusedGroups::Keep)) {
      steps.push_back(stepOf(module, node));
    } else if (isGroup) {
      addSteps(module, node.body(), groups, steps);
    }
  }
}

void findLastUses(Schedule& schedule) {
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    for (const Value value : schedule.steps[index].inputs) schedule.lastUse[value] = index;
    for (const Value value : schedule.steps[index].results) schedule.lastUse[value] = index;
  }
  for (const NamedValue& output : schedule.outputs) {
    schedule.lastUse[output.value] = schedule.steps.size();
  }
  for (const auto& [value, index] : schedule.lastUse) {
    if (index < schedule.steps.size()) schedule.steps[index].dying.push_back(value);
  }
}

}  // namespace

std::vector<Value> valuesReadBy(const Module& module, const Node& node) {
  std::vector<Value> values = node.operands;
  if (!node.regions.empty()) {
    for (const Value captured : module.captures(node)) values.push_back(captured);
  }
  for (Value& value : values) {
    if (value) value = module.throughGroups(value);
  }
  return values;
}

std::vector<Value> valuesDefinedBy(const Node& node) {
  std::vector<Value> values;
  for (uint32_t i = 0; i < node.results.size(); ++i) {
    if (!node.results[i].name.empty()) values.push_back(node.result(i));
  }
  return values;
}

Schedule scheduleOf(const Module& module, FusedGroups groups) {
  if (module.isDump()) {
    fail("a dump cannot be run, as it holds no weights; open the ONNX model instead");
  }
  const Block& block = module.entry()->body();
  Schedule schedule = scheduleOf(module, block, groups);
  for (const NodeId id : block.arguments)
    schedule.inputs.push_back({module.name({id, 0}), {id, 0}});
  return schedule;
}

Schedule scheduleOf(const Module& module, const Block& block, FusedGroups groups) {
  Schedule schedule;
  addSteps(module, block, groups, schedule.steps);
  const std::vector<Value> results = module.resultsOf(block);
  const auto names = module.node(block.nodes.back()).attributes.texts("names");
  for (size_t i = 0; i < results.size(); ++i) {
    schedule.outputs.push_back(
        {i < names.size() ? names[i] : "", module.throughGroups(results[i])});
  }
  findLastUses(schedule);
  return schedule;
}

}  // namespace irscope
