#include "core/compiler/partition/observation.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/compiler/ops/family.h"
#include "core/compiler/ops/standard/onnx_inference.h"
#include "core/compiler/partition/duplicates.h"
#include "core/compiler/partition/layer_nodes.h"
#include "core/compiler/partition/prediction.h"
#include "core/compiler/partition/summary.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using Rest = ToolReport::Rest;

/// What is known of one op.
struct Whereabouts {
  enum class Is : uint8_t { Unplaced, OnCpu, Offloaded };

  Is is = Is::Unplaced;
  /// Null where it is inferred.
  const ReportedLayer* layer = nullptr;
  int weight = -1;
  std::optional<size_t> partition;
  std::string reason;
};

using Is = Whereabouts::Is;

class Observer {
 public:
  Observer(const Module& module, const ToolReport& report)
      : module_(module),
        report_(report),
        matches_(findLayerNodes(module, report)),
        intake_(predictIntake(module, FrontEnd::Folding, false)),
        places_(module.idLimit()) {}

  Partitioning run() && {
    if (report_.refusal.empty()) {
      matchByKind();
      matchInlinedOps();
      placeNamedOps();
      dropDuplicates();
      if (report_.rest != Rest::Unknown && !seemsOfAnotherModel()) placeOtherOps();
    }
    for (const Node* node : module_.allNodes()) {
      Intake::Fate& fate = intake_.of(node->id).fate;
      const bool isGone = fate == Intake::Fate::Folded || fate == Intake::Fate::Dropped;
      if (!node->isOp()) continue;
      if (placeOf(node->id).is != Is::Unplaced || (!report_.refusal.empty() && !isGone))
        fate = Intake::Fate::Kept;
      else if (!isGone)
        fate = Intake::Fate::Dropped;
    }
    const OpGraph graph = OpGraph::ofEntry(module_, &intake_);
    Partitioning partitioning =
        summarise(graph, Workload(graph), partitionsOf(graph), objectionsTo(graph),
                  [&](const std::vector<bool>& accepted, bool) {
                    return findRegions(graph, accepted, RegionKind::Rounds);
                  });
    addOpsOfBodies(partitioning);
    partitioning.integerDevice = report_.integerDevice;
    partitioning.observed = observation();
    partitioning.observed->isPartial |=
        partitioning.partitions.empty() && report_.partitionCount > 0;
    if (const NodeId named = partitioning.observed->refusedNode; named != NodeId::None)
      partitioning.rejected.push_back({named, Rule::Unknown, report_.refusal});
    addNotes(partitioning);
    return partitioning;
  }

 private:
  Whereabouts& placeOf(NodeId id) { return places_[indexOf(id)]; }

  bool isUnmatched(size_t layer) const {
    return !report_.layers[layer].isBorder && !report_.layers[layer].isHelper &&
           matches_[layer].nodes.empty() && matches_[layer].beside == NodeId::None;
  }

  /// By the layout transformer, or by writing out a function.
  static bool isMadeByOrt(const ReportedLayer& layer) {
    return layer.name == layer.op || dumps::contains(layer.name, "_token_") ||
           dumps::startsWithAny(layer.name, {"_inlfunc_", "_if_"});
  }

  bool seemsOfAnotherModel() const {
    if (report_.paths.empty()) return false;
    int64_t matched = 0;
    int64_t unmatched = 0;
    for (size_t i = 0; i < matches_.size(); ++i)
      if (const ReportedLayer& layer = report_.layers[i]; !layer.isBorder && !isMadeByOrt(layer))
        ++(isUnmatched(i) ? unmatched : matched);
    // A toolchain makes up names of its own, but not so many.
    return unmatched > matched;
  }

  static std::string calledIn(const ReportedLayer& layer) {
    return std::string(dumps::before(dumps::after(layer.name, "_inlfunc_"), "_"));
  }

  std::set<NodeId> namedOps() const {
    std::set<NodeId> named;
    for (const LayerNodes& match : matches_) named.insert(match.nodes.begin(), match.nodes.end());
    return named;
  }

  /// The name of an op from one of the model's own functions does not tell which call it is of.
  /// Those on the CPU are known where they are all the unnamed ops of their kind.
  void matchInlinedOps() {
    std::map<std::string, std::vector<size_t>> onCpu;
    for (size_t i = 0; i < matches_.size(); ++i)
      if (const ReportedLayer& layer = report_.layers[i]; isUnmatched(i) && !layer.isOffloaded &&
                                                          layer.name.starts_with("_inlfunc_") &&
                                                          !isStandardOp(calledIn(layer)))
        onCpu[layer.op].push_back(i);
    if (onCpu.empty()) return;
    const std::set<NodeId> named = namedOps();
    for (const auto& [op, layers] : onCpu) {
      std::vector<NodeId> unnamed;
      for (const Node* node : module_.allNodes())
        if (node->op == op && awaitsPlace(*node) && !named.contains(node->id))
          unnamed.push_back(node->id);
      if (unnamed.size() != layers.size())
        doubtful_.insert(unnamed.begin(), unnamed.end());
      else
        for (size_t i = 0; i < layers.size(); ++i) matches_[layers[i]].nodes = {unnamed[i]};
    }
  }

  /// ONNX Runtime names a quantiser that it has rebuilt after its kind, and the parts of an op that
  /// it has written out "_inlfunc_KIND_…". Where only one op of that kind is unnamed, it is that
  /// one.
  void matchByKind() {
    std::map<std::string, std::vector<size_t>> layers;
    for (size_t i = 0; i < matches_.size(); ++i) {
      const ReportedLayer& layer = report_.layers[i];
      if (!isUnmatched(i)) continue;
      if (layer.name.starts_with("_inlfunc_") && isStandardOp(calledIn(layer)))
        layers[calledIn(layer)].push_back(i);
      else if (!layer.isOffloaded && layer.op.ends_with("uantizeLinear") &&
               layer.name.starts_with(layer.op))
        layers[layer.op].push_back(i);
    }
    if (layers.empty()) return;
    const std::set<NodeId> named = namedOps();
    const UseIndex uses(module_);
    for (const auto& [kind, indices] : layers) {
      std::vector<NodeId> unnamed;
      for (const Node* node : module_.allNodes())
        if (node->is(kind) && !named.contains(node->id)) unnamed.push_back(node->id);
      // The quantisers that a provider leaves are those at the model's ends.
      if (kind.ends_with("uantizeLinear"))
        std::erase_if(unnamed, [&](NodeId id) {
          return module_.producer(module_.node(id).operand(0)).role != Role::Argument &&
                 std::ranges::all_of(uses.users(id),
                                     [&](NodeId user) { return module_.node(user).isOp(); });
        });
      for (const size_t i : unnamed.size() == 1 ? indices : std::vector<size_t>{})
        matches_[i].nodes = unnamed;
      if (unnamed.size() > 1 && !report_.layers[indices[0]].isOffloaded)
        doubtful_.insert(unnamed.begin(), unnamed.end());
    }
  }

  /// An op that became several layers is where its own name is, or else where its arithmetic is.
  void placeNamedOps() {
    for (size_t i = 0; i < matches_.size(); ++i) {
      const ReportedLayer& layer = report_.layers[i];
      if (layer.device.empty()) continue;
      const bool computes =
          !dumps::isAnyOf(layer.op, {"Reshape", "Transpose", "Pad", "Slice", "Split", "Concat"});
      for (const NodeId id : matches_[i].nodes) {
        const int weight = (id == matches_[i].namesake ? 8 : 0) +
                           (layer.op == module_.node(id).op ? 4 : 0) + (computes ? 2 : 0) +
                           (layer.isOffloaded ? 0 : 1);
        Whereabouts& place = placeOf(id);
        if (weight > place.weight)
          place = {layer.isOffloaded ? Is::Offloaded : Is::OnCpu, &layer, weight, layer.partition,
                   layer.reason};
        else if (!place.partition && layer.isOffloaded)
          place.partition = layer.partition;
      }
    }
  }

  /// An unnamed twin of a named op was merged with it, and runs nowhere.
  void dropDuplicates() {
    const auto isNamed = [&](NodeId id) { return placeOf(id).is != Is::Unplaced; };
    for (const std::vector<NodeId>& twins : findDuplicates(module_)) {
      if (std::ranges::none_of(twins, isNamed)) continue;
      for (const NodeId id : twins)
        if (!isNamed(id)) intake_.of(id).fate = Intake::Fate::Dropped;
    }
  }

  bool awaitsPlace(const Node& node) {
    const Intake::Fate fate = intake_.of(node.id).fate;
    return node.isOp() && !doubtful_.contains(node.id) && placeOf(node.id).is == Is::Unplaced &&
           fate != Intake::Fate::Folded && fate != Intake::Fate::Dropped;
  }

  /// An op that was fused away goes with the one before it, or else with the one after.
  void placeOtherOps() {
    const std::vector<const Node*> nodes = module_.allNodes();
    // With nothing on the CPU, an op that went under another name can only be offloaded.
    const bool isWhole = report_.partitionCount == 1 &&
                         std::ranges::all_of(report_.layers, [](const ReportedLayer& layer) {
                           return layer.isOffloaded || layer.isBorder;
                         });
    if (report_.rest != Rest::Absorbed || isWhole) {
      for (const Node* node : nodes) {
        if (!awaitsPlace(*node)) continue;
        placeOf(node->id).is = report_.rest == Rest::OnCpu ? Is::OnCpu : Is::Offloaded;
        ++inferred_;
      }
      return;
    }
    std::vector<bool> followsCpu(module_.idLimit());
    const auto join = [&](const Node& node, const std::vector<NodeId>& neighbours) {
      if (!awaitsPlace(node) || followsCpu[indexOf(node.id)]) return;
      for (const NodeId neighbour : neighbours) {
        if (placeOf(neighbour).is == Is::Offloaded) {
          placeOf(node.id) = {
              .is = Is::Offloaded,
              .partition = std::max(placeOf(node.id).partition, placeOf(neighbour).partition)};
        } else if (placeOf(neighbour).is == Is::OnCpu || followsCpu[indexOf(neighbour)]) {
          placeOf(node.id) = {};
          followsCpu[indexOf(node.id)] = true;
          return;
        }
      }
      inferred_ += placeOf(node.id).is == Is::Offloaded ? 1 : 0;
    };
    for (const Node* node : nodes) {
      std::vector<NodeId> producers;
      for (const Value operand : node->operands)
        if (operand) producers.push_back(operand.node);
      join(*node, producers);
    }
    const UseIndex uses(module_);
    for (const Node* node : std::views::reverse(nodes)) join(*node, uses.users(node->id));
  }

  std::vector<OpSet> partitionsOf(const OpGraph& graph) {
    std::map<size_t, OpSet> numbered;
    std::vector<bool> others(graph.size());
    for (size_t op = 0; op < graph.size(); ++op) {
      const Whereabouts& place = placeOf(graph.id(op));
      if (place.is == Is::Offloaded && (place.partition || report_.partitionCount == 1))
        numbered[place.partition.value_or(0)].push_back(op);
      else
        others[op] = place.is == Is::Offloaded;
    }
    std::vector<OpSet> partitions = findRegions(graph, others, RegionKind::Rounds);
    isGroupedByUs_ = partitions.size() > 1;
    for (auto& [number, ops] : numbered) partitions.push_back(std::move(ops));
    std::ranges::sort(partitions);
    return partitions;
  }

  /// The first that the toolchain's profile has against each op.
  const Rejection* predictedFor(NodeId id) {
    if (report_.profile.empty()) return nullptr;
    if (!predicted_) {
      predicted_.emplace();
      for (Rejection& rejection : predictPartitions(module_, *loadTarget(report_.profile)).rejected)
        predicted_->emplace(rejection.node, std::move(rejection));
    }
    const auto found = predicted_->find(id);
    return found == predicted_->end() ? nullptr : &found->second;
  }

  Objection objectionTo(NodeId id) {
    const std::string& said =
        placeOf(id).reason.empty() ? report_.generalReason : placeOf(id).reason;
    const bool isOwn = !placeOf(id).reason.empty() || said.empty();
    const Rejection* predicted = isOwn ? predictedFor(id) : nullptr;
    Rejection rejection = predicted ? *predicted : Rejection{id};
    if (said.starts_with("Cannot get shape")) {
      const std::string reason =
          cat(report_.title, " says \"", said, "\", as it needs every size to be known");
      return {{id, Rule::DynamicShape, reason, rejection.origin}, reason};
    }
    if (!said.empty() && !said.starts_with("Failed to add node")) {
      rejection.reason = said;
      if (dumps::contains(said, "unsupported DataType")) rejection.rule = Rule::Dtype;
      // Without its name, the reason serves every node that has it.
      std::string cause = said;
      const std::string& name = placeOf(id).layer ? placeOf(id).layer->name : module_.node(id).name;
      if (const size_t at = cause.find('`' + name + '`'); at != std::string::npos)
        cause.replace(at + 1, name.size(), "…");
      return {rejection, cause};
    }
    const std::string silence = said.empty() ? cat(report_.title, " gives no reason")
                                             : cat(report_.title, " says only \"", said, '"');
    if (!predicted || predicted->rule == Rule::Unknown)
      return {{id, Rule::Unknown, silence}, silence};
    rejection.isPredicted = true;
    rejection.reason = cat("predicted: ", predicted->reason, "; ", silence);
    if (rejection.rule == Rule::DynamicShape) return {rejection, "predicted: dynamic shapes"};
    // A rule's note ends the reason, in brackets, and serves every op that breaks the rule.
    const size_t note =
        predicted->reason.ends_with(')') ? predicted->reason.find(" (") : std::string::npos;
    return {rejection,
            cat("predicted: ",
                note == std::string::npos
                    ? predicted->reason
                    : dumps::enclosed(std::string_view(predicted->reason).substr(note), '('))};
  }

  Objections objectionsTo(const OpGraph& graph) {
    Objections objections(graph.size());
    for (size_t op = 0; op < graph.size(); ++op)
      if (placeOf(graph.id(op)).is == Is::OnCpu)
        objections[op].push_back(objectionTo(graph.id(op)));
    return objections;
  }

  /// ONNX Runtime partitions the body of an If or a Loop that it keeps on the CPU.
  void addOpsOfBodies(Partitioning& partitioning) {
    std::map<std::pair<NodeId, std::optional<size_t>>, Partition> inner;
    for (const Node* owner : module_.ungrouped(module_.entry()->body())) {
      if (!isControlFlow(owner->kind) || placeOf(owner->id).is != Is::OnCpu) continue;
      for (const Node* node : module_.descendants(*owner)) {
        const Whereabouts& place = placeOf(node->id);
        if (place.layer && place.is == Is::OnCpu && !place.reason.empty())
          partitioning.rejected.push_back(objectionTo(node->id).rejection);
        if (!place.layer || place.is != Is::Offloaded) continue;
        inner[{module_.parent(node->id), place.partition}].nodes.push_back(node->id);
        ++partitioning.offloadedOps;
      }
    }
    for (auto& [key, partition] : inner) partitioning.partitions.push_back(std::move(partition));
    if (!inner.empty())
      partitioning.notes.emplace_back(
          "The MACs and bytes of partitions inside an If or a Loop are not counted.");
  }

  /// What runs in a body is the model's, under whatever name.
  bool isOwnOp(const LayerNodes& match) const {
    return match.namesake != NodeId::None ||
           (!match.nodes.empty() && module_.node(module_.parent(match.nodes[0])).isOp());
  }

  Observation observation() const {
    Observation observed{.name = report_.toolchain,
                         .title = report_.title,
                         .version = report_.version,
                         .reports = report_.paths,
                         .partitionCount = report_.partitionCount,
                         .isPartial = report_.isPartial,
                         .seemsOfAnotherModel = seemsOfAnotherModel(),
                         .refusal = report_.refusal,
                         .refusedNode = nodeMentionedIn(module_, report_.refusal)};
    for (size_t i = 0; i < matches_.size(); ++i) {
      const ReportedLayer& layer = report_.layers[i];
      if (layer.isBorder) continue;
      observed.layers.push_back({layer.name, layer.op, layer.device, layer.isOffloaded,
                                 layer.precision, layer.milliseconds, layer.cycles,
                                 matches_[i].nodes, matches_[i].beside, isOwnOp(matches_[i])});
      if (!isUnmatched(i) || layer.name.empty()) continue;
      observed.unmatched.push_back(layer.name);
      observed.madeByOrt += isMadeByOrt(layer) ? 1 : 0;
    }
    return observed;
  }

  void addNotes(Partitioning& partitioning) const {
    std::vector<std::string> notes = report_.notes;
    // No share is told then, so nothing on how it was counted is needed.
    if (partitioning.observed->leavesRestUnknown() || !report_.refusal.empty()) {
      partitioning.notes = std::move(notes);
      if (const auto count = report_.partitionCount)
        partitioning.notes.push_back(cat(report_.title, " counts ",
                                         counted(static_cast<int64_t>(*count), "partition"), '.'));
      return;
    }
    if (inferred_ > 0 && report_.rest == Rest::Offloaded)
      notes.push_back(cat("What the report does not name is taken to be offloaded: ",
                          counted(inferred_, "op"), '.'));
    if (inferred_ > 0 && report_.rest == Rest::Absorbed)
      notes.push_back(cat("What ", report_.title,
                          " does not name is taken to be fused into an offloaded neighbour: ",
                          counted(inferred_, "op"), '.'));
    const size_t count = partitioning.partitions.size();
    if (report_.partitionCount.value_or(count) != count)
      notes.push_back(cat(report_.title, " counts ",
                          counted(static_cast<int64_t>(*report_.partitionCount), "partition"),
                          "; the nodes that could be matched make ", count, '.'));
    else if (isGroupedByUs_)
      notes.push_back(
          cat(report_.title,
              " does not say which ops share a partition, so irscope has grouped them."));
    partitioning.notes.insert(partitioning.notes.begin(), notes.begin(), notes.end());
  }

  const Module& module_;
  const ToolReport& report_;
  std::vector<LayerNodes> matches_;
  Intake intake_;
  std::vector<Whereabouts> places_;
  std::optional<std::map<NodeId, Rejection>> predicted_;
  /// Unnamed ops, some of which are on the CPU.
  std::set<NodeId> doubtful_;
  int64_t inferred_ = 0;
  bool isGroupedByUs_ = false;
};

/// With the reason for one that stays on the CPU.
std::map<NodeId, std::optional<std::string>> placesIn(const Partitioning& partitioning) {
  std::map<NodeId, std::optional<std::string>> places;
  for (const Partition& partition : partitioning.partitions)
    for (const NodeId id : partition.nodes) places[id] = std::nullopt;
  for (const Rejection& rejection : partitioning.rejected)
    places.emplace(rejection.node, rejection.reason);
  return places;
}

}  // namespace

Partitioning observePartitions(const Module& module, const ToolReport& report) {
  return Observer(module, report).run();
}

std::optional<double> Agreement::share() const {
  if (compared == 0) return std::nullopt;
  return 1 - static_cast<double>(disagreements.size()) / static_cast<double>(compared);
}

Agreement agreementOf(const Partitioning& observed, const Partitioning& predicted) {
  Agreement agreement;
  if (observed.isRefused()) return agreement;
  const auto expected = placesIn(predicted);
  for (const auto& [id, reason] : placesIn(observed)) {
    const auto other = expected.find(id);
    if (other == expected.end()) continue;
    ++agreement.compared;
    agreement.comparedOnCpu += reason ? 1 : 0;
    if (reason.has_value() != other->second.has_value())
      agreement.disagreements.push_back({id, !reason, reason ? *reason : *other->second});
  }
  return agreement;
}

}  // namespace irscope
