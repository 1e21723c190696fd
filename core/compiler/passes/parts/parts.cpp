#include "core/compiler/passes/parts/parts.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/compiler/ir/dim_forms.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/passes/framework/pass.h"

namespace irscope {
namespace {

struct Output {
  std::string name;
  Value value;
};

class Cutter {
 public:
  Cutter(const OpGraph& graph, const PartNumbers& numbers, const std::vector<Value>& cuts)
      : graph_(graph), module_(graph.module()), numbers_(numbers), isRepeated_(graph.size()) {
    for (size_t op = 0; op < graph.size(); ++op) {
      const Node& node = graph.node(op);
      const bool needsNoData =
          hasTrait(node, Trait::ReadsOnlySizes) ||
          std::ranges::all_of(graph.ops()[op].inputs, [&](const OpGraph::Input& input) {
            return input.isWeight || (input.producer && isRepeated_[*input.producer]);
          });
      isRepeated_[op] = needsNoData && node.def && !hasTrait(node, Trait::Random) &&
                        std::ranges::count(cuts, node.id, &Value::node) == 0;
    }
    const std::vector<std::string> names = outputNamesOf(module_);
    const std::vector<Value> values = module_.resultsOf(module_.entry()->body());
    for (size_t i = 0; i < names.size(); ++i) modelOutputs_.push_back({names[i], values[i]});
  }

  /// From the last part back, as each says what the ones before must hand on.
  std::vector<ModelPart> run() {
    std::set<size_t> numbers;
    for (size_t op = 0; op < graph_.size(); ++op)
      if (!isRepeated_[op]) numbers.insert(numbers_[op]);
    std::vector<ModelPart> parts;
    for (auto number = numbers.rbegin(); number != numbers.rend(); ++number) {
      std::vector<OpGraph::Input> results;
      std::vector<Output> outputs;
      const auto add = [&](const OpGraph::Input& result, const std::string& name) {
        const bool isOwn =
            crosses(result) ? numbers_[*result.producer] == *number : number == numbers.rbegin();
        if (!isOwn || std::ranges::count(outputs, name, &Output::name) > 0) return;
        results.push_back(result);
        outputs.push_back({name, result.value});
      };
      for (size_t i = 0; i < modelOutputs_.size(); ++i)
        add(graph_.outputs()[i], modelOutputs_[i].name);
      for (const OpGraph::Input& wanted : handedOn_) add(wanted, nameOf(wanted.value));
      if (!outputs.empty()) parts.push_back(cut(*number, takenBy(*number, results), outputs));
    }
    std::ranges::reverse(parts);
    return parts;
  }

 private:
  bool crosses(const OpGraph::Input& input) const {
    return input.producer && !isRepeated_[*input.producer];
  }

  std::string nameOf(Value value) const {
    const auto output = std::ranges::find(modelOutputs_, value, &Output::value);
    return output == modelOutputs_.end() ? module_.name(value) : output->name;
  }

  /// What a part needs of earlier ones.
  std::set<Value> takenBy(size_t number, std::vector<OpGraph::Input> open) {
    std::set<Value> taken;
    std::vector<bool> isVisited(graph_.size());
    while (!open.empty()) {
      const OpGraph::Input input = open.back();
      open.pop_back();
      if (crosses(input) && numbers_[*input.producer] < number) {
        if (taken.insert(input.value).second) handedOn_.push_back(input);
      } else if (input.producer && !isVisited[*input.producer]) {
        isVisited[*input.producer] = true;
        std::ranges::copy(graph_.ops()[*input.producer].inputs, std::back_inserter(open));
      }
    }
    return taken;
  }

  Type typeAsInput(Value value, ModelPart& part) {
    const Type& type = module_.type(value);
    if (type.kind != TypeKind::Tensor || !type.dims || type.dtype == DType::Unknown)
      fail("the parts would have to hand on '", nameOf(value), "', which is ", type.toString(),
           ", but an input must be a tensor of known type and rank");
    Dims dims = *type.dims;
    for (Dim& size : dims) {
      if (size.isStatic() || symbolOf(size)) continue;
      const std::string& name =
          symbols_.try_emplace(size, cat("size", symbols_.size() + 1, "_of_cut")).first->second;
      part.newSymbols[name] = std::exchange(size, Dim::symbol(name));
    }
    return Type::tensor(type.dtype, std::move(dims));
  }

  ModelPart cut(size_t number, const std::set<Value>& taken, std::vector<Output> outputs) {
    ModelPart part{.number = number};
    const Block& body = module_.entry()->body();
    const auto edit = [&](Rewriter& rewriter) {
      rewriter.update(body.nodes.back(), [&](Node& exit) {
        std::vector<std::string> names;
        exit.operands.clear();
        for (const Output& output : outputs) {
          exit.operands.push_back(output.value);
          names.push_back(output.name);
        }
        exit.attributes.set("names", names);
      });
      for (const Value value : taken) {
        const Value input = rewriter.addInput(nameOf(value), typeAsInput(value, part));
        rewriter.replace(value, input);
        rewriter.update(input.node, [&](Node& node) {
          node.results[0] = {nameOf(value), node.results[0].type};
        });
      }
      const std::set<NodeId> defaults = std::exchange(rewriter.mutableInfo().defaults, {});
      for (const NodeId id : body.nodes) rewriter.eraseIfUnused(id);
      for (const NodeId id : body.arguments)
        if (rewriter.isUnused(id)) rewriter.eraseInput(id);
      rewriter.mutableInfo().defaults = defaults;
      rewriter.mutableInfo().symbolRanges.clear();
    };
    const Pass pass{.run = [&](Rewriter& rewriter, const Progress&) {
      rewriter.transact("cut-part", {}, [&] { edit(rewriter); });
    }};
    part.module = runPass(pass, std::make_shared<Module>(module_)).module;
    return part;
  }

  const OpGraph& graph_;
  const Module& module_;
  const PartNumbers& numbers_;
  std::vector<bool> isRepeated_;
  std::vector<Output> modelOutputs_;
  std::vector<OpGraph::Input> handedOn_;
  std::unordered_map<Dim, std::string> symbols_;
};

}  // namespace

std::vector<ModelPart> cutIntoParts(const OpGraph& graph, const PartNumbers& numbers,
                                    const std::vector<Value>& cuts) {
  return Cutter(graph, numbers, cuts).run();
}

std::vector<std::string> inputNamesOf(const Module& module) {
  std::vector<std::string> names;
  for (const NodeId input : module.entry()->body().arguments)
    names.push_back(module.name({input, 0}));
  return names;
}

std::vector<std::string> outputNamesOf(const Module& module) {
  return module.node(module.entry()->body().nodes.back()).attributes.texts("names");
}

}  // namespace irscope
