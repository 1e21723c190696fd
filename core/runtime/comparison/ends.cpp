#include "core/runtime/comparison/ends.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/framework/pass.h"
#include "core/compiler/syntax/scanning.h"
#include "core/runtime/comparison/layer_matching.h"
#include "core/runtime/judge/quantisers.h"

namespace irscope {
namespace {

using Ends = std::vector<NamedValue>;

bool haveOneShape(const Type& a, const Type& b) {
  return !a.dims || !b.dims || std::ranges::equal(*a.dims, *b.dims, [](Dim x, Dim y) {
    return !x.isStatic() || !y.isStatic() || x == y;
  });
}

/// The order of axes that gives `from` the shape of `to` by moving its channels. It is empty where
/// the shape fits as it is, and absent where nothing helps.
std::optional<Shape> turnBetween(const Type& from, const Type& to) {
  if (haveOneShape(from, to)) return Shape{};
  if (from.dims->size() < 3) return std::nullopt;
  for (const bool toFront : {true, false}) {
    Shape order(from.dims->size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, toFront ? order.end() - 1 : order.begin() + 2, order.end());
    if (haveOneShape(transposed(from, order), to)) return order;
  }
  return std::nullopt;
}

std::string publicName(const Module& module, const NamedValue& end) {
  const auto alias = module.info().aliases.find(end.name);
  return alias == module.info().aliases.end() ? end.name : alias->second;
}

/// A .tflite file lists its ends in any order, but numbers them: "output_0", "Identity_1".
Ends inAuthorsOrder(const Module& module, Ends ends) {
  const auto split = [&](const NamedValue& end) {
    const std::string name = publicName(module, end);
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    return std::pair(name.substr(0, name.substr(0, digits).find_last_not_of("_:") + 1),
                     dumps::parseInteger(name.substr(digits)).value_or(0));
  };
  const auto hasFirstStem = [&](const NamedValue& end) {
    return split(end).first == split(ends[0]).first;
  };
  if (module.info().dialect == "tfl" && std::ranges::all_of(ends, hasFirstStem))
    std::ranges::stable_sort(ends, {}, split);
  return ends;
}

/// By their names if those all pair, and else in order as far as their shapes allow.
Ends partnersAcrossFormats(const Module& a, const Ends& ours, const Module& b, const Ends& theirs) {
  Ends named;
  for (const NamedValue& end : theirs) {
    const auto namesake = std::ranges::find_if(ours, [&](const NamedValue& own) {
      return own.name == end.name || publicName(a, own) == publicName(b, end);
    });
    if (namesake != ours.end()) named.push_back(*namesake);
  }
  if (named.size() == theirs.size()) return named;
  if (ours.size() != theirs.size()) return {};
  Ends free = inAuthorsOrder(a, ours);
  std::map<std::string, NamedValue> partners;
  for (const bool needsFit : {true, false}) {
    for (const NamedValue& end : inAuthorsOrder(b, theirs)) {
      const auto fitting = std::ranges::find_if(free, [&](const NamedValue& own) {
        return !needsFit || turnBetween(a.type(own.value), b.type(end.value));
      });
      if (fitting != free.end() && partners.try_emplace(end.name, *fitting).second)
        free.erase(fitting);
    }
  }
  Ends found;
  for (const NamedValue& end : theirs) found.push_back(partners.at(end.name));
  return found;
}

/// Adds ops to a model's entry.
struct Adapter {
  Rewriter& ir;
  NodeId anchor;

  Value op(std::string_view kind, const std::vector<Value>& operands,
           Attributes attributes = {}) const {
    return {ir.insert(anchor, makeOp(kind, cat(ir.name(operands[0]), '/', kind), operands,
                                     std::move(attributes))),
            0};
  }
  Value onGrid(std::string_view kind, Value x, const Quantisation& grid, DType dtype) const {
    return op(kind, {x, ir.insertConstant(anchor, Tensor::scalar(DType::F32, grid.scale), "scale"),
                     ir.insertConstant(anchor, Tensor::scalar(dtype, grid.zero), "zero_point")});
  }

  /// Gives an input another type, and its users what `convert` makes of that.
  void retype(Value input, const Type& type, const std::function<Value(Value)>& convert) {
    const std::vector<NodeId> users = ir.users(input);
    ir.update(input.node, [&](Node& node) { node.results[0] = {node.results[0].name, type}; });
    anchor = ir.blockNodes(ir.info().entry, 0).front();
    const Value converted = convert(input);
    for (const NodeId user : users)
      ir.update(user, [&](Node& node) { std::ranges::replace(node.operands, input, converted); });
  }
};

ModulePtr edited(const ModulePtr& module, const std::function<void(Adapter&)>& edit) {
  const auto run = [&](Rewriter& ir, const Progress&) {
    Adapter adapter{ir, module->entry()->body().nodes.back()};
    ir.transact("adapt-ends", {}, [&] { edit(adapter); });
  };
  return runPass({.run = run}, module).module;
}

std::optional<Quantisation> gridOfEnd(const Layers& layers, Value value) {
  return isInteger(layers.module().type(value).dtype) ? layers.quantisationOf(value) : std::nullopt;
}

}  // namespace

Ends partnersOfInputs(const Module& a, const Module& b) {
  const Ends ours = scheduleOf(a, FusedGroups::Keep).inputs;
  const Ends theirs = scheduleOf(b, FusedGroups::Keep).inputs;
  Ends partners = crossFormats(a, b) ? partnersAcrossFormats(a, ours, b, theirs) : Ends{};
  for (size_t i = partners.size(); i < theirs.size(); ++i) {
    const auto namesake = std::ranges::find(ours, theirs[i].name, &NamedValue::name);
    if (namesake == ours.end() && ours.size() != theirs.size())
      fail("in the reference model, there is an input '", theirs[i].name, "' that the other lacks");
    partners.push_back(namesake == ours.end() ? ours[i] : *namesake);
  }
  return partners;
}

Ends partnersOfOutputs(const Module& a, const Module& b) {
  const Ends ours = scheduleOf(a, FusedGroups::Keep).outputs;
  const Ends theirs = scheduleOf(b, FusedGroups::Keep).outputs;
  if (crossFormats(a, b)) return partnersAcrossFormats(a, ours, b, theirs);
  return ours.size() == theirs.size() ? ours : Ends{};
}

ModulePtr withInputsLike(const ModulePtr& b, const Module& a) {
  const Ends partners = partnersOfInputs(a, *b);
  const Layers ours(a);
  const Layers theirs(*b);
  ModulePtr adapted = b;
  for (size_t i = 0; i < partners.size(); ++i) {
    const Value input = theirs.schedule().inputs[i].value;
    const Type& given = a.type(partners[i].value);
    const Type& wanted = b->type(input);
    const auto from = gridOfEnd(ours, partners[i].value);
    const auto to = gridOfEnd(theirs, input);
    const Shape turn = turnBetween(given, wanted).value_or(Shape{});
    const bool requantises =
        (from || isFloat(given.dtype)) && (to || isFloat(wanted.dtype)) && from != to;
    const bool widens = !from && !to && isInteger(given.dtype) && isInteger(wanted.dtype) &&
                        given.dtype != wanted.dtype;
    if (turn.empty() && !requantises && !widens) continue;
    Type type = turn.empty() ? wanted : given;
    type.dtype = requantises || widens ? given.dtype : wanted.dtype;
    adapted = edited(adapted, [&](Adapter& adapter) {
      adapter.retype(input, type, [&](Value x) {
        const auto castTo = [&](DType dtype) {
          x = adapter.op("Cast", {x}, {{"to", static_cast<int64_t>(dtype)}});
        };
        if (requantises && from) x = adapter.onGrid("DequantizeLinear", x, *from, given.dtype);
        if (!turn.empty()) x = adapter.op("Transpose", {x}, {{"perm", turn}});
        if (requantises && !from && given.dtype != DType::F32) castTo(DType::F32);
        if (requantises && to) x = adapter.onGrid("QuantizeLinear", x, *to, wanted.dtype);
        if (widens || (requantises && !to && wanted.dtype != DType::F32)) castTo(wanted.dtype);
        return x;
      });
    });
  }
  return adapted;
}

ModulePtr withEndsLike(const ModulePtr& b, const Module& a) {
  const Ends inputs = partnersOfInputs(a, *b);
  const Ends outputs = partnersOfOutputs(a, *b);
  return edited(withInputsLike(b, a), [&](Adapter& adapter) {
    Rewriter& ir = adapter.ir;
    for (size_t i = 0; const NodeId input : b->entry()->body().arguments)
      ir.update(input, [&](Node& node) { node.name = node.results[0].name = inputs[i++].name; });
    Node last = ir.node(adapter.anchor);
    std::vector<std::string> names = last.attributes.texts("names");
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Shape turn =
          turnBetween(ir.type(last.operands[i]), a.type(outputs[i].value)).value_or(Shape{});
      if (!turn.empty())
        last.operands[i] = adapter.op("Transpose", {last.operands[i]}, {{"perm", turn}});
      names[i] = outputs[i].name;
    }
    last.attributes.set("names", names);
    ir.update(last.id, [&](Node& node) { node = last; });
  });
}

NamedTensors onGridsOfInputs(const Module& model, NamedTensors reals) {
  const Layers layers(model);
  for (const auto& [name, input] : layers.schedule().inputs) {
    const auto grid = gridOfEnd(layers, input);
    Tensor& tensor = reals.at(name);
    if (!grid || !isFloat(tensor.dtype())) continue;
    const DType dtype = model.type(input).dtype;
    const auto [low, high] = rangeOf(dtype);
    std::vector<double> steps = tensor.toDoubles();
    for (double& x : steps)
      x = std::clamp<double>(std::nearbyint(x / grid->scale) + grid->zero, low, high);
    tensor = Tensor::fromDoubles(dtype, tensor.shape(), steps);
  }
  return reals;
}

ModulePtr withRealEnds(const ModulePtr& model) {
  if (model->info().dialect.empty()) return model;
  const Layers layers(*model);
  const auto isQuantised = [&](const NamedValue& end) {
    return gridOfEnd(layers, end.value).has_value();
  };
  const Schedule& ends = layers.schedule();
  if (std::ranges::none_of(ends.inputs, isQuantised) &&
      std::ranges::none_of(ends.outputs, isQuantised))
    return model;
  return edited(model, [&](Adapter& adapter) {
    Rewriter& ir = adapter.ir;
    Node last = ir.node(adapter.anchor);
    for (Value& output : last.operands) {
      const auto grid = gridOfEnd(layers, output);
      if (!grid) continue;
      // The quantiser and its dequantiser are to stand together, so a Transpose goes behind them.
      const Node& maker = model->producer(output);
      const Value integers = maker.is("Transpose") ? maker.operand(0) : output;
      const Value written = output;
      output = adapter.onGrid("DequantizeLinear", integers, *grid, model->type(output).dtype);
      if (maker.is("Transpose")) output = adapter.op("Transpose", {output}, maker.attributes);
      ir.update(written.node, [&](Node& node) { node.results[written.index].name += "/integers"; });
    }
    ir.update(last.id, [&](Node& node) { node = last; });
    for (const NamedValue& output : ends.outputs) ir.eraseIfUnused(output.value.node);
    for (const auto& [name, input] : ends.inputs) {
      const auto grid = gridOfEnd(layers, input);
      const Type& stored = model->type(input);
      if (!grid || !stored.dims) continue;
      adapter.retype(input, Type::tensor(DType::F32, *stored.dims), [&](Value x) {
        return adapter.onGrid("QuantizeLinear", x, *grid, stored.dtype);
      });
    }
  });
}

}  // namespace irscope
