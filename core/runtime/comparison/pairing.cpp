#include "core/runtime/comparison/pairing.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "core/compiler/ops/traits.h"
#include "core/runtime/comparison/ends.h"
#include "core/runtime/comparison/layer_matching.h"
#include "core/runtime/comparison/namesakes.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// What a change of layout or precision computes in place of a tensor.
struct Twin {
  std::string tensor;
  Form form;
};

bool strip(std::string& name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name.resize(name.size() - suffix.size());
  return true;
}

/// By the name of the tensor that each stands for. A copy that is made from that one is no twin.
std::map<std::string, Twin> twinsIn(const TensorStream& run) {
  std::map<std::string, Twin> twins;
  const std::map<std::string, TwinTensor>& stated = run.module().info().twins;
  std::unordered_set<std::string_view> earlier;
  for (const std::string& name : run.names()) {
    std::string original = name;
    const bool isNarrow = strip(original, ".f16") || strip(original, ".bf16");
    const bool channelsLast = strip(original, ".nhwc");
    const bool isCast = isNarrow && onlyConverts(run.producerOf(name));
    if ((isNarrow || channelsLast) && !isCast && !earlier.contains(original)) {
      twins.try_emplace(original, name, Form{channelsLast});
    }
    if (const auto twin = stated.find(name); twin != stated.end()) {
      const auto& [meant, isLast, channels, isFirst] = twin->second;
      twins.try_emplace(meant, name, Form{isLast, std::nullopt, channels, isFirst});
    }
    earlier.insert(name);
  }
  return twins;
}

/// ONNX Runtime's optimiser keeps the names of some tensors whose channels it has cut into blocks.
std::unordered_set<std::string> blockedTensors(const TensorStream& run) {
  std::unordered_set<std::string> blocked;
  const Module& module = run.module();
  for (const Step& step : run.schedule().steps) {
    const bool readsBlocked = std::ranges::any_of(
        step.inputs, [&](Value value) { return blocked.contains(module.name(value)); });
    const bool isBlocked =
        hasTrait(*step.node, Trait::Blocked) ? step.node->op != "ReorderOutput" : readsBlocked;
    for (const Value result : step.results) {
      if (isBlocked) blocked.insert(module.name(result));
    }
  }
  // Those that can be turned back are paired under the names that they stand for.
  for (const auto& [name, twin] : module.info().twins) blocked.erase(twin.original);
  return blocked;
}

struct Side {
  const TensorStream& stream;
  ModulePtr typed;
  Layers layers;
  std::map<std::string, Twin> twins;
  /// With those that can have no partner.
  std::unordered_set<std::string> paired;

  explicit Side(const TensorStream& run)
      : stream(run),
        typed(run.typedModule()),
        layers(*typed),
        twins(twinsIn(run)),
        paired(blockedTensors(run)) {}

  bool isOutput(const std::string& name) const {
    return std::ranges::count(stream.schedule().outputs, name, &NamedValue::name) > 0;
  }

  /// An output is compared as the model hands it out, under the node that computes its twin.
  Pair::End endOfTwin(const std::string& name) const {
    auto [tensor, form] = twins.at(name);
    if (form.channelsFirst) form.quantisation = layers.quantisationOf(stream.valueOf(tensor));
    if (isOutput(name))
      return {name, {.quantisation = form.quantisation}, &stream.producerOf(tensor)};
    return {tensor, form, &stream.producerOf(tensor)};
  }

  bool isFree(const std::string& name) const {
    return (stream.has(name) || twins.contains(name)) && !paired.contains(name);
  }

  bool holdsFloats(const std::string& name) const {
    return stream.has(name) && isFloat(typed->type(stream.valueOf(name)).dtype);
  }

  /// Whether it holds quantised integers that nothing here gives a meaning to.
  bool hasUnknownScale(const std::string& name) const {
    if (!stream.has(name) || isOutput(name)) return false;
    const Value value = stream.valueOf(name);
    const DType dtype = typed->type(value).dtype;
    const bool isQuantised =
        dtype == DType::I8 || dtype == DType::U8 ||
        (dtype == DType::Unknown && hasTrait(stream.producerOf(name), Trait::TakesScales));
    return isQuantised && !layers.quantisationOf(value);
  }

  bool isOnlyQuantised(Value value) const {
    const std::vector<const Node*>& readers = layers.readers(value);
    return !readers.empty() && !layers.isOutput(value) &&
           std::ranges::all_of(readers, [](const Node* op) { return op->op == "QuantizeLinear"; });
  }

  /// What comes out of the quantiser and dequantiser that are all that a tensor goes into; else no
  /// value. A quantiser's range may stand in for a Relu, so only that is the layer's result.
  Value requantised(Value value) const {
    if (!isOnlyQuantised(value)) return {};
    for (const Node* reader : layers.readers(layers.readers(value)[0]->result())) {
      if (reader->op == "DequantizeLinear") return reader->result();
    }
    return {};
  }

  /// An engine that computes a quantised layer at once has only its integers.
  std::string shownFormOf(Value value) const {
    const bool isHidden = !stream.engine().shows(typed->name(value)) && isOnlyQuantised(value);
    return typed->name(isHidden ? layers.readers(value)[0]->result() : value);
  }

  Pair::End take(const std::string& name, const Side& other) {
    paired.insert(name);
    if (const auto twin = twins.find(name); twin != twins.end()) {
      paired.insert(twin->second.tensor);
      return endOfTwin(name);
    }
    const Value value = stream.valueOf(name);
    Pair::End end{name, {.quantisation = layers.quantisationOf(value)}, &stream.producerOf(name)};
    // Its namesake is then as it was before its own quantiser, which no dequantiser follows.
    const Value namesake = other.layers.find(name);
    if (namesake && other.isOnlyQuantised(namesake) && !other.requantised(namesake)) return end;
    if (const Value after = requantised(value)) {
      const std::string& later = typed->name(after);
      if (isFree(later) && !other.layers.find(later)) end.tensor = *paired.insert(later).first;
    }
    return end;
  }
};

void sortByExecution(std::vector<Pair>& pairs, const TensorStream& a) {
  std::unordered_map<std::string_view, size_t> positions;
  for (const std::string& name : a.names()) positions.emplace(name, positions.size());
  std::ranges::stable_sort(pairs, {},
                           [&](const Pair& pair) { return positions.at(pair.a.tensor); });
}

class Pairer {
 public:
  Pairer(const TensorStream& a, const TensorStream& b, bool areOneModel,
         const std::set<std::string>& lookalikes)
      : a_(a), b_(b), lookalikes_(lookalikes) {
    // Two runs that both hold a tensor in blocks can compare it as it is.
    std::erase_if(a_.paired, [&](const std::string& name) { return b_.paired.erase(name) > 0; });
    // In another format, a name has passed to another tensor as often as not.
    if (areOneModel || a.module().info().dialect == b.module().info().dialect)
      addByName(areOneModel);
    addRenamedOutputs();
    if (!areOneModel) addByStructure();
    sortByExecution(pairs_, a);
  }

  std::vector<Pair> pairs() && { return std::move(pairs_); }

 private:
  void addByName(bool areOneModel) {
    for (const Side* side : {&a_, &b_}) {
      for (const auto& [name, twin] : side->twins) add(name, name, PairedBy::Lineage);
    }
    const auto namesakes =
        areOneModel ? std::unordered_set<std::string>{} : mereNamesakes(a_.layers, b_.layers);
    for (const std::string& name : a_.stream.names()) {
      if (!namesakes.contains(name) && !lookalikes_.contains(name)) add(name, name, PairedBy::Name);
    }
  }

  void add(const std::string& ours, const std::string& theirs, PairedBy by) {
    if (!a_.isFree(ours) || !b_.isFree(theirs)) return;
    if ((a_.hasUnknownScale(ours) && b_.holdsFloats(theirs)) ||
        (b_.hasUnknownScale(theirs) && a_.holdsFloats(ours))) {
      return;
    }
    Pair& pair = pairs_.emplace_back(
        Pair{ours, a_.take(ours, b_), b_.take(theirs, a_), by, a_.isOutput(ours)});
    if (pair.a.form.quantisation == pair.b.form.quantisation) {
      pair.a.form.quantisation = pair.b.form.quantisation = std::nullopt;
    }
    known_.emplace_back(a_.stream.valueOf(pair.a.tensor), b_.stream.valueOf(pair.b.tensor));
  }

  /// Converters often rename a model's outputs.
  void addRenamedOutputs() {
    const std::vector<NamedValue>& theirs = b_.stream.schedule().outputs;
    for (size_t i = 0; const NamedValue& ours : partnersOfOutputs(*a_.typed, *b_.typed)) {
      const std::string& other = theirs[i++].name;
      add(ours.name, other, ours.name == other ? PairedBy::Name : PairedBy::Position);
    }
  }

  void addByStructure() {
    const std::vector<NamedValue>& theirs = b_.stream.schedule().inputs;
    for (size_t i = 0; const NamedValue& ours : partnersOfInputs(*a_.typed, *b_.typed))
      known_.emplace_back(ours.value, theirs[i++].value);
    const LayerMatches matches = matchLayers(a_.layers, b_.layers, known_);
    for (const auto& [ours, other] : matches.results) {
      // Wrong weights stay wrong, however little comes of them.
      const std::string name = a_.shownFormOf(ours);
      if (!lookalikes_.contains(name) || matches.ofOtherWeights.contains(ours))
        add(name, b_.shownFormOf(other), PairedBy::Structure);
    }
  }

  Side a_;
  Side b_;
  const std::set<std::string>& lookalikes_;
  std::vector<Pair> pairs_;
  std::vector<LayerMatch> known_;
};

}  // namespace

std::string_view nameOf(PairedBy by) {
  constexpr std::array kNames{"name", "lineage", "position", "structure"};
  return kNames.at(static_cast<size_t>(by));
}

std::vector<Pair> pairTensors(const TensorStream& a, const TensorStream& b, bool areOneModel,
                              const std::set<std::string>& lookalikes) {
  return Pairer(a, b, areOneModel, lookalikes).pairs();
}

std::vector<Pair> pairTensors(const TensorStream& a, const SavedTensors& saved) {
  const Side side(a);
  std::vector<Pair> pairs;
  for (const auto& [name, twin] : side.twins) {
    if (!saved.contains(name) || saved.contains(twin.tensor)) continue;
    pairs.push_back({name, side.endOfTwin(name), {name}, PairedBy::Lineage, side.isOutput(name)});
  }
  for (const std::string& name : a.names()) {
    const auto twin = side.twins.find(name);
    if (!saved.contains(name) || (twin != side.twins.end() && !saved.contains(twin->second.tensor)))
      continue;
    Pair& pair = pairs.emplace_back(Pair{name, {name, {}, &a.producerOf(name)}, {name}});
    pair.isOutput = side.isOutput(name);
    // A device that runs a QDQ model saves a layer's integers under the layer's name.
    const Value value = a.valueOf(name);
    if (const Value after = side.requantised(value)) {
      const Value integers = a.module().throughGroups(a.module().producer(after).operand(0));
      pair.b.form.quantisation = side.layers.quantisationOf(integers);
    }
  }
  sortByExecution(pairs, a);
  return pairs;
}

}  // namespace irscope
