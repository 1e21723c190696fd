#include "core/runtime/judge/slice.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

class Extractor {
 public:
  explicit Extractor(const Module& module) : module_(module) {}

  Value addInput(const std::string& name, const Type& type) {
    Node& input = builder_.add(Role::Argument, "Input", name);
    input.results.push_back({name, type, std::make_shared<const Type>(type)});
    body_.arguments.push_back(input.id);
    return input.result();
  }

  void standIn(Value original, Value input) { copies_[original] = input; }
  bool has(Value value) const {
    return copies_.contains(value) || holdsData(module_.producer(value));
  }
  const std::unordered_map<NodeId, NodeId>& originals() const { return originals_; }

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
    return finish({result}, {name});
  }

  ModulePtr finish(const std::vector<Value>& outputs) {
    std::vector<Value> results;
    std::vector<std::string> names;
    for (const Value output : outputs) {
      results.push_back(copyOf(output));
      names.push_back(module_.name(output));
    }
    return finish(results, names);
  }

  ModulePtr finish(const std::vector<Value>& results, const std::vector<std::string>& names) {
    Node& exit = builder_.add(Role::Terminator, "return");
    exit.operands = results;
    exit.attributes.set("names", names);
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
    originals_[placed.id] = original.id;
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
  std::unordered_map<NodeId, NodeId> originals_;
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
  for (const Value input : slice.inputs) {
    const std::string& name = module_.name(input);
    extractor.standIn(input, extractor.addInput(name, Type::shapedLike(tensors.at(name))));
  }
  for (const size_t step : slice.steps) extractor.addStep(*schedule_.steps[step].node);
  return extractor.finish(slice.output, dtype);
}

Extract extractBody(const Module& module, const Block& block,
                    const std::unordered_map<Value, std::string>& inputNames,
                    const NamedTensors& tensors, const std::optional<std::set<size_t>>& only) {
  Extractor extractor(module);
  std::map<std::string, Value> inputs;
  for (const auto& [name, tensor] : tensors) {
    Dims dims;
    for (int64_t axis = 0; axis < tensor.rank(); ++axis)
      dims.push_back(Dim::symbol(cat("size", inputs.size(), '_', axis)));
    const Value input = extractor.addInput(name, Type::tensor(tensor.dtype(), dims));
    inputs[name] = input;
  }
  for (const auto& [value, name] : inputNames) extractor.standIn(value, inputs.at(name));

  const Schedule schedule = scheduleOf(module, block, FusedGroups::Keep);
  std::vector<Value> computed;
  for (const Step& step : schedule.steps) {
    const bool isReady =
        std::ranges::all_of(step.inputs, [&](Value value) { return extractor.has(value); });
    if (!isReady || step.node->kind.starts_with("Sequence") || step.node->is("SplitToSequence"))
      continue;
    extractor.addStep(*step.node);
    std::ranges::copy(step.results, std::back_inserter(computed));
  }
  std::vector<Value> outputs;
  std::set<size_t> yields;
  for (size_t place = 0; place < schedule.outputs.size(); ++place) {
    const Value value = schedule.outputs[place].value;
    const bool isNew = std::ranges::count(computed, value) > std::ranges::count(outputs, value);
    if (!isNew || (only && !only->contains(place))) continue;
    outputs.push_back(value);
    yields.insert(place);
  }
  if (computed.empty() || (outputs.empty() && inputs.empty())) return {};
  // A model needs an output, and an input is one that both sides have.
  const ModulePtr model = outputs.empty()
                              ? extractor.finish({inputs.begin()->second}, {inputs.begin()->first})
                              : extractor.finish(outputs);
  return {model, extractor.originals(), std::move(yields)};
}

}  // namespace irscope
