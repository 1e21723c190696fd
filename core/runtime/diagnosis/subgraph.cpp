#include "core/runtime/diagnosis/subgraph.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

class Extractor {
 public:
  explicit Extractor(const Module& module) : module_(module) {}

  void addInput(Value value, const Tensor& tensor) {
    Node& input = builder_.add(Role::Argument, "Input", module_.name(value));
    input.results.push_back({input.name, Type::shapedLike(tensor)});
    body_.arguments.push_back(input.id);
    copies_[value] = input.result();
  }

  void addStep(const Node& node) {
    const NodeId id = copy(node);
    body_.nodes.push_back(id);
  }

  ModulePtr finish(Value output, DType dtype) {
    Value result = copyOf(output);
    std::string name = module_.name(output);
    if (dtype != DType::Unknown) {
      name += cat('.', nameOf(dtype));
      result =
          place(makeOp("Cast", name, {result}, {{"to", static_cast<int64_t>(dtype)}})).result();
      body_.nodes.push_back(result.node);
    }
    Node& exit = builder_.add(Role::Terminator, "return");
    exit.operands = {result};
    exit.attributes.set("names", std::vector{name});
    body_.nodes.push_back(exit.id);

    Node& main = builder_.add(Role::Function, "func", module_.entry()->name);
    main.regions.push_back({"body", {body_}});
    Block functions{.nodes = {main.id}};
    for (const Node* function : calls_ ? module_.functions() : std::vector<const Node*>{}) {
      if (function != module_.entry()) functions.nodes.push_back(copy(*function));
    }
    Node& root = builder_.add(Role::Module, "module");
    root.regions.push_back({"body", {functions}});
    return withTypes(builder_.finish(root.id, {.entry = main.id, .opsets = module_.info().opsets}));
  }

 private:
  Node& place(Node node) {
    Node& placed = builder_.add(node.role, {});
    node.id = placed.id;
    return placed = std::move(node);
  }

  /// Constants are copied when they are first used.
  Value copyOf(Value value) {
    value = module_.throughGroups(value);
    if (value && !copies_.contains(value)) addStep(module_.producer(value));
    return value ? copies_.at(value) : value;
  }

  NodeId copy(const Node& original) {
    Node node = original;
    node.sources.clear();
    node.placement = {};
    calls_ |= !node.callee.empty();
    for (Value& operand : node.operands) operand = copyOf(operand);
    for (Region& region : node.regions) {
      for (Block& block : region.blocks) {
        for (NodeId& id : block.arguments) id = copy(module_.node(id));
        for (NodeId& id : block.nodes) id = copy(module_.node(id));
      }
    }
    if (!holdsData(node) && node.role != Role::Argument) {
      for (Result& result : node.results) result.type = {};
    }
    const Node& placed = place(std::move(node));
    // From here on, a group's member is reached through the group.
    for (uint32_t i = 0; i < placed.results.size(); ++i) {
      copies_[module_.throughGroups(original.result(i))] = placed.result(i);
    }
    return placed.id;
  }

  const Module& module_;
  ModuleBuilder builder_;
  Block body_;
  std::unordered_map<Value, Value> copies_;
  bool calls_ = false;
};

}  // namespace

Slicer::Slicer(const Module& module, const Schedule& schedule)
    : module_(module), schedule_(schedule) {
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    for (const Value result : schedule.steps[index].results) stepOf_[result] = index;
  }
}

Slice Slicer::upstreamOf(Value output, const std::function<bool(Value)>& isGiven) const {
  Slice slice{.output = output};
  std::set<size_t> steps;
  std::unordered_set<Value> seen{output};
  for (std::vector<Value> open{output}; !open.empty();) {
    const Value value = open.back();
    open.pop_back();
    if (holdsData(module_.producer(value))) continue;
    const auto step = stepOf_.find(value);
    if (step == stepOf_.end() || (value != output && isGiven(value))) {
      slice.inputs.push_back(value);
    } else if (steps.insert(step->second).second) {
      for (const Value input : schedule_.steps[step->second].inputs) {
        if (seen.insert(input).second) open.push_back(input);
      }
    }
  }
  // One result of a step may be given while the step has to run for another.
  std::erase_if(slice.inputs, [&](Value value) {
    return stepOf_.contains(value) && steps.contains(stepOf_.at(value));
  });
  std::ranges::sort(slice.inputs);
  slice.steps.assign(steps.begin(), steps.end());
  return slice;
}

ModulePtr Slicer::extract(const Slice& slice, const NamedTensors& tensors, DType dtype) const {
  Extractor extractor(module_);
  for (const Value input : slice.inputs) extractor.addInput(input, tensors.at(module_.name(input)));
  for (const size_t step : slice.steps) extractor.addStep(*schedule_.steps[step].node);
  return extractor.finish(slice.output, dtype);
}

}  // namespace irscope
