#include "core/runtime/comparison/unchecked.h"

#include <algorithm>

#include "core/runtime/comparison/layers.h"

namespace irscope {
namespace {

constexpr size_t kNamed = 3;

std::vector<std::string> fusedAwayIn(const TensorStream& side) {
  std::vector<std::string> names;
  for (const Step& step : side.schedule().steps) {
    for (const Node* op : step.ops) {
      for (const Value value : valuesDefinedBy(*op)) {
        if (!side.has(side.module().name(value))) names.push_back(side.module().name(value));
      }
    }
  }
  return names;
}

void listUnpaired(const PairedRuns& runs, Comparison& comparison) {
  std::set<std::string> accounted(comparison.fusedAway.begin(), comparison.fusedAway.end());
  for (const TensorComparison& tensor : comparison.tensors) accounted.insert(tensor.name);
  for (const Pair& pair : runs.pairs()) {
    if (!accounted.contains(pair.name)) continue;
    accounted.insert({pair.a.tensor, pair.b.tensor});
    if (pair.b.node == nullptr || pair.b.node->results.size() != 1) continue;
    accounted.insert(pair.b.node->results[0].name);
  }
  const auto add = [&](const std::string& name) {
    if (!runs.inputs().tensors.contains(name) && accounted.insert(name).second) {
      comparison.unpaired.push_back(name);
    }
  };
  // A conversion makes several ops of one, and some of weights. Those tensors are nobody's loss.
  const auto addAll = [&](const TensorStream& own, const TensorStream* other) {
    const Module& module = own.module();
    const auto layers =
        module.info().dialect.empty() ? std::nullopt : std::optional<Layers>(module);
    for (const std::string& name : own.names())
      if (!layers || (!layers->isConstant(own.valueOf(name)) &&
                      (other == nullptr || runs.crossesFormats() || other->engine().shows(name))))
        add(name);
  };
  addAll(runs.a(), runs.b());
  comparison.unpairedOfA = comparison.unpaired.size();
  if (runs.b() != nullptr) {
    addAll(*runs.b(), &runs.a());
    return;
  }
  for (const auto& [name, saved] : *runs.request().expected) add(name);
}

void noteDelegation(const PairedRuns& runs, Comparison& comparison) {
  std::set<NodeId> nodes;
  for (const Node* node : runs.a().engine().delegated()) nodes.insert(node->id);
  const bool isAgainstOrt = runs.b() != nullptr && runs.request().b.engine->isOrt;
  for (TensorComparison& tensor : comparison.tensors) {
    if (!tensor.note.empty() || !nodes.contains(tensor.node)) continue;
    tensor.note = isAgainstOrt ? "delegated to ONNX Runtime, so not independently checked"
                               : "delegated to ONNX Runtime";
  }
  std::set<std::string> types;
  for (const TensorStream* side : {&runs.a(), runs.b()}) {
    if (side == nullptr) continue;
    for (const std::string& type : delegatedOpTypes(side->engine())) types.insert(type);
  }
  comparison.delegated.assign(types.begin(), types.end());
}

void listUnpairedOutputs(const PairedRuns& runs, Comparison& comparison) {
  std::set<std::string> ours;
  std::set<Value> theirs;
  for (const TensorComparison& tensor : comparison.tensors) ours.insert(tensor.name);
  for (const Pair& pair : runs.pairs()) {
    if (runs.b() != nullptr) theirs.insert(runs.b()->valueOf(pair.b.tensor));
  }
  for (const auto& [name, value] : runs.a().schedule().outputs) {
    if (ours.contains(name)) continue;
    comparison.unpairedOutputs.push_back({name, NodeName::of(runs.a().module().producer(value))});
  }
  if (runs.b() == nullptr) return;
  for (const auto& [name, value] : runs.b()->schedule().outputs) {
    if (theirs.contains(value)) continue;
    comparison.unpairedOutputs.push_back(
        {name, NodeName::of(runs.b()->module().producer(value)), true});
  }
}

}  // namespace

void listLeftOut(const PairedRuns& runs, Comparison& comparison) {
  comparison.fusedAway = fusedAwayIn(runs.a());
  listUnpaired(runs, comparison);
  listUnpairedOutputs(runs, comparison);
  noteDelegation(runs, comparison);
}

std::map<std::string, std::string> uncheckedIn(const Comparison& trial, bool namesTrial) {
  const std::string opening = namesTrial ? cat("In the ", nameOf(trial.trial), " trial, ") : "";
  std::map<std::string, std::vector<std::string>> byReason;
  std::map<std::string, std::string> sentences;
  std::set<NodeId> listedNodes;
  for (const TensorComparison& tensor : trial.tensors) {
    if (!tensor.unjudged.empty() && listedNodes.insert(tensor.node).second)
      byReason[tensor.unjudged].push_back(describe(tensor.producer()));
    if (std::min(tensor.nans, tensor.referenceNans) == 0) continue;
    sentences.try_emplace(
        "NaN", cat(opening, describe(tensor.producer()),
                   " gives NaN on both sides, so what follows from that NaN shows nothing."));
  }
  for (const auto& [reason, nodes] : byReason) {
    sentences[reason] = cat(opening, listed(nodes, kNamed), nodes.size() == 1 ? " was" : " were",
                            " not judged: ", nodes.size() == 1 ? "" : "for each, ", reason, '.');
  }
  return sentences;
}

std::vector<std::string> uncheckedOf(const PairedRuns& runs, const Comparison& comparison) {
  std::vector<std::string> sentences;
  std::vector<std::string> outputs;
  for (const UnpairedOutput& output : comparison.unpairedOutputs) {
    if (!output.isOfReference) outputs.push_back(cat('\'', output.name, '\''));
  }
  if (!outputs.empty()) {
    sentences.push_back(cat("The reference has nothing to compare with the output",
                            outputs.size() == 1 ? " " : "s ", listed(outputs, kNamed), '.'));
  }
  std::vector<std::string> missed;
  if (!comparison.fusedAway.empty()) {
    missed.push_back(
        cat(counted(std::ssize(comparison.fusedAway), "tensor"), " inside fused kernels"));
  }
  if (!comparison.unpaired.empty()) {
    missed.push_back(
        cat(counted(std::ssize(comparison.unpaired), "tensor"), " that only one side has"));
  }
  if (!missed.empty()) {
    sentences.push_back(cat("There is no figure for ", join(missed, ", nor for "), '.'));
  }
  if (std::ranges::any_of(comparison.tensors, [](const TensorComparison& tensor) {
        return tensor.reading.ends_with("fitted");
      })) {
    sentences.emplace_back(
        "The scales of the saved tensors were fitted one by one, so an error of gain or offset "
        "alone cannot show. State them to check that too.");
  }
  if (!comparison.delegated.empty()) {
    sentences.push_back(
        cat("irscope has no kernel for ", join(comparison.delegated, ", "),
            ", and ONNX Runtime ran ", comparison.delegated.size() == 1 ? "it" : "them",
            runs.b() != nullptr && runs.request().b.engine->isOrt ? " on both sides." : "."));
  }
  return sentences;
}

}  // namespace irscope
