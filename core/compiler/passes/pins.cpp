#include "core/compiler/passes/pins.h"

#include <algorithm>

#include "core/compiler/ir/lookup.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/support/error.h"

namespace irscope {
namespace {

ModulePtr withSignature(const ModulePtr& module, const std::string& name) {
  if (name.empty()) return module;
  if (module->info().dialect.empty()) fail("only a .tflite file has signatures");
  const Node* function = module->function(name);
  if (!function)
    fail("there is no signature '", name, "'; the signatures are: ",
         join(module->functions(), ", ", [](const Node* each) { return each->name; }));
  Rewriter rewriter(module);
  rewriter.transact("choose-signature", {}, [&] { rewriter.mutableInfo().entry = function->id; });
  return rewriter.finish().module;
}

const Node& inputNamed(const Module& module, const std::string& given) {
  const std::string name = inputCalled(module, given);
  const std::vector<NodeId>& inputs = module.entry()->body().arguments;
  for (const NodeId input : inputs)
    if (module.node(input).name == name) return module.node(input);
  fail("there is no input '", name, "'; the inputs are: ", join(inputs, ", ", [&](NodeId input) {
         return module.node(input).name;
       }));
}

std::map<std::string, int64_t> pinnedSymbols(const Module& module, const Pins& pins) {
  const std::vector<std::string> symbols = inputSymbols(module);
  for (const auto& [name, size] : pins.dims)
    if (std::ranges::count(symbols, name) == 0)
      fail("there is no symbolic dimension '", name, "'; ",
           symbols.empty() ? "the inputs have none" : "the inputs have: " + join(symbols, ", "));

  std::map<std::string, int64_t> sizes = pins.dims;
  for (const auto& [name, shape] : pins.shapes) {
    const Type& type = inputNamed(module, name).results[0].type;
    bool fits = !type.dims || type.dims->size() == shape.size();
    for (size_t axis = 0; fits && type.dims && axis < shape.size(); ++axis) {
      const Dim dim = (*type.dims)[axis];
      if (dim.isStatic())
        fits = dim.value() == shape[axis];
      else if (const auto [entry, isNew] = sizes.emplace(dim.toString(), shape[axis]);
               entry->second != shape[axis])
        fail("the dimension '", entry->first, "' is pinned to both ", entry->second, " and ",
             shape[axis]);
    }
    if (!fits)
      fail("the input '", name, "' is ", type.toString(), ", so it cannot be ", toString(shape));
  }
  return sizes;
}

}  // namespace

ModulePtr applyPins(const ModulePtr& file, const Pins& pins) {
  if (pins.empty()) return file;
  const ModulePtr module = withSignature(file, pins.signature);
  const auto sizes = pinnedSymbols(*module, pins);
  checkStatedSizes(*module, sizes);
  const auto pin = [&](Node& input) {
    Type& type = input.results[0].type;
    for (const auto& [name, shape] : pins.shapes)
      if (inputCalled(*module, name) == input.name)
        type = Type::tensor(type.dtype, {shape.begin(), shape.end()});
    for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis)
      (*type.dims)[axis] = (*type.dims)[axis].substitute(sizes);
  };
  const auto pinAll = [&](Rewriter& rewriter, const Progress&) {
    rewriter.transact("pin-inputs", {}, [&] {
      for (const NodeId input : module->entry()->body().arguments) rewriter.update(input, pin);
      for (StatedSize& stated : rewriter.mutableInfo().statedSizes)
        stated.condition = stated.condition.changed([&](Dim dim) { return dim.substitute(sizes); });
    });
  };
  return runPass({.run = pinAll}, module).module;
}

}  // namespace irscope
