#include "core/toolchains/ort/twins.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/compiler/ops/standard/defaults.h"
#include "core/compiler/ops/traits.h"

namespace irscope::ort {
namespace {

/// Begins the name of the f32 that an op computes in place of an f16.
constexpr std::string_view kWidened = "InsertedPrecisionFreeCast_";

bool dropEnding(std::string& name, std::string_view ending) {
  if (!name.ends_with(ending)) return false;
  name.resize(name.size() - ending.size());
  return true;
}

/// ONNX Runtime makes a name unique with "_token_12".
std::string withoutToken(const std::string& name) {
  std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return dropEnding(stem, "_token_") ? stem : name;
}

class TwinFinder {
 public:
  TwinFinder(const Module& before, const Module& written)
      : before_(before), written_(written), uses_(before), twins_(before.info().twins) {
    for (const Node* node : before.allNodes()) {
      if (node->isOp()) opsByName_.emplace(node->name, node);
      if (!node->results.empty()) producers_.emplace(node->results[0].name, node);
    }
  }

  std::map<std::string, TwinTensor> run() && {
    for (const Node* node : written_.allNodes()) {
      // Once the op is back in f16, the name of its twin passes to a copy.
      if (node->is("Cast") && !node->results.empty()) twins_.erase(node->results[0].name);
      if (!node->isOp() || node->results.empty() || producers_.contains(node->results[0].name))
        continue;
      if (hasTrait(*node, Trait::Blocked) ? node->op != "ReorderOutput" : readsBlocked(*node)) {
        visitBlocked(*node);
      } else if (node->op != "Cast" && node->results[0].name.starts_with(kWidened)) {
        visitWidened(*node);
      } else if (takesChannelsLast(*node)) {
        const Node* layer = lookUp(opsByName_, withoutToken(node->name));
        if (layer && node->op.ends_with(layer->op) && !takesChannelsLast(*layer))
          twins_[node->results[0].name] = {originalOf(*layer), true};
      }
    }
    return std::move(twins_);
  }

 private:
  using Index = std::unordered_map<std::string, const Node*>;

  static const Node* lookUp(const Index& index, const std::string& name) {
    const auto found = index.find(name);
    return found == index.end() ? nullptr : found->second;
  }

  const std::string& originalOf(const Node& op) const {
    const auto twin = before_.info().twins.find(op.results[0].name);
    return twin == before_.info().twins.end() ? op.results[0].name : twin->second.original;
  }

  void visitWidened(const Node& node) {
    for (const Result& result : node.results)
      if (result.name.starts_with(kWidened))
        twins_[result.name] = {result.name.substr(kWidened.size())};
  }

  bool readsBlocked(const Node& node) const {
    return std::ranges::any_of(node.operands,
                               [&](Value value) { return meanings_.contains(value); });
  }

  void visitBlocked(const Node& node) {
    const Node*& meaning = meanings_[node.result()];
    if (node.op == "ReorderInput") {
      // A copy is no twin, but what reads it is known by it.
      if (node.operand(0) && node.attributes.integer("channels_last") == 0)
        meaning = lookUp(producers_, written_.name(node.operand(0)));
      return;
    }
    meaning = hasTrait(node, Trait::Blocked) ? lastOpIn(node) : keptOp(node);
    const Dims* dims =
        meaning && !meaning->results.empty() ? before_.dims(meaning->result()) : nullptr;
    if (dims && dims->size() == 4 && (*dims)[1].isStatic() && claimed_.insert(meaning).second)
      twins_[node.results[0].name] = {originalOf(*meaning), false, (*dims)[1].value()};
  }

  const Node* onlyReaderOf(const Node* node) const {
    if (node == nullptr || uses_.users(node->id).size() != 1) return nullptr;
    return &before_.node(uses_.users(node->id).front());
  }

  /// A blocked op is named after the result of the op that it replaces. A Conv may then have taken
  /// in the sum and the activation after that.
  const Node* lastOpIn(const Node& node) const {
    std::string name = withoutToken(node.name);
    if (!dropEnding(name, "_nchwc")) return nullptr;
    const Node* op = lookUp(producers_, name);
    if (!op && (dropEnding(name, "_bn") || dropEnding(name, "_mul"))) op = lookUp(producers_, name);
    if (op == nullptr || node.op != "Conv") return op;
    const bool gainedSum = node.operand(3) && !(op->op == "FusedConv" && op->operand(3));
    const bool gainedActivation =
        node.attributes.has("activation") && !op->attributes.has("activation");
    if (gainedSum) op = onlyReaderOf(op);
    if (op && gainedActivation && uses_.users(op->id).size() == 2) {
      // HardSwish arrives written out, as x * HardSigmoid(x).
      const Node& product = before_.node(uses_.users(op->id).back());
      return product.is("Mul") && node.attributes.text("activation") == "HardSwish" ? &product
                                                                                    : nullptr;
    }
    if (gainedActivation) op = onlyReaderOf(op);
    return op && (!gainedActivation || op->op == node.attributes.text("activation")) ? op : nullptr;
  }

  /// An op that works in any layout stays, and reads the twins of its operands.
  const Node* keptOp(const Node& node) const {
    std::vector<NodeId> sources;
    for (const Value operand : node.operands) {
      const auto meaning = meanings_.find(operand);
      const Node* source = meaning != meanings_.end() ? meaning->second
                           : operand                  ? lookUp(producers_, written_.name(operand))
                                                      : nullptr;
      if (source == nullptr) return nullptr;
      sources.push_back(source->id);
    }
    for (const NodeId id : uses_.users(sources.front())) {
      const Node& reader = before_.node(id);
      if (reader.op == node.op &&
          attributesWithoutDefaults(reader) == attributesWithoutDefaults(node) &&
          !claimed_.contains(&reader) &&
          std::ranges::equal(reader.operands, sources, {}, &Value::node))
        return &reader;
    }
    return nullptr;
  }

  const Module& before_;
  const Module& written_;
  UseIndex uses_;
  Index opsByName_;
  Index producers_;
  /// For each blocked tensor, the op of the stage before whose result it holds; null if unknown.
  std::unordered_map<Value, const Node*> meanings_;
  std::set<const Node*> claimed_;
  std::map<std::string, TwinTensor> twins_;
};

}  // namespace

std::map<std::string, TwinTensor> findTwins(const Module& before, const Module& written) {
  return TwinFinder(before, written).run();
}

}  // namespace irscope::ort
