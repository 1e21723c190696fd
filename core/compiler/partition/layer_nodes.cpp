#include "core/compiler/partition/layer_nodes.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/compiler/ops/family.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope {
namespace {

class LayerMatcher {
 public:
  LayerMatcher(const Module& module, const ToolReport& report) : module_(module), report_(report) {
    for (const Node* node : module.allNodes()) {
      if (node->isOp()) byName_.emplace(node->name, node->id);
      for (const Result& result : node->results)
        if (!result.name.empty()) byResult_.emplace(result.name, node->id);
    }
    for (const Node* node : module.ungrouped(module.entry()->body()))
      if (node->isOp()) inOrder_.push_back(node);
    for (const ReportedLayer& layer : report.layers) layerNames_.insert(layer.name);
    for (const ReportedLayer& layer : report.layers)
      for (const auto* tensors : {&layer.inputs, &layer.outputs})
        for (const ReportedTensor& tensor : *tensors) borders_.insert(tensor.name);
  }

  LayerNodes match(const ReportedLayer& layer) const {
    LayerNodes found;
    if (layer.isBorder) return found;
    if (layer.name.empty()) {
      if (layer.position && *layer.position < inOrder_.size() &&
          inOrder_[*layer.position]->op == layer.op)
        found.nodes.push_back(found.namesake = inOrder_[*layer.position]->id);
      return found;
    }
    for (const std::string& name : layer.sources.empty() ? std::vector{layer.name} : layer.sources)
      addNamed(name, layer, found);
    if (const NodeId own = exactly(layer.name);
        isOp(own) && std::ranges::count(found.nodes, own) > 0)
      found.namesake = own;
    if (layer.isHelper) return {.beside = found.nodes.empty() ? found.beside : found.nodes.front()};
    if (!found.nodes.empty()) addBetweenBorders(layer, found.nodes);
    std::ranges::sort(found.nodes);
    found.nodes.erase(std::ranges::unique(found.nodes).begin(), found.nodes.end());
    if (!found.nodes.empty()) found.beside = NodeId::None;
    return found;
  }

 private:
  using Index = absl::flat_hash_map<std::string_view, NodeId>;

  static NodeId in(const Index& index, std::string_view name) {
    const auto found = index.find(name);
    return found == index.end() ? NodeId::None : found->second;
  }
  bool isOp(NodeId id) const { return id != NodeId::None && module_.node(id).isOp(); }

  NodeId exactly(std::string_view name) const {
    const NodeId first = in(report_.namesResults ? byResult_ : byName_, name);
    return first != NodeId::None ? first : in(report_.namesResults ? byName_ : byResult_, name);
  }

  void addNamed(const std::string& name, const ReportedLayer& layer, LayerNodes& found) const {
    const auto replaced = report_.replaced.find(name);
    if (replaced == report_.replaced.end()) return addOriginal(name, layer, found);
    for (const std::string& original : replaced->second) addOriginal(original, layer, found);
  }

  /// Toolchains make names by adding to one of the model's: "Conv_3_token_12", "1175_rs".
  void addOriginal(std::string_view name, const ReportedLayer& layer, LayerNodes& found) const {
    constexpr size_t kLongestSuffix = 200;
    if (const NodeId own = exactly(name); own != NodeId::None) {
      if (isOp(own)) found.nodes.push_back(own);
      if (layer.isOffloaded && !report_.dialect.empty()) addBeforeView(own, layer, found);
      return;
    }
    bool isWorded = false;
    for (size_t suffix = 1; suffix < std::min(name.size(), kLongestSuffix); ++suffix) {
      const size_t end = name.size() - suffix;
      // "Conv_1" is another node than "Conv", so a number alone is no suffix.
      isWorded |= dumps::isLower(name[end]) || dumps::isUpper(name[end]) || name[end] == '#';
      const NodeId stem = isWorded && dumps::contains("_-/#.", name.substr(end, 1))
                              ? exactly(name.substr(0, end))
                              : NodeId::None;
      if (stem == NodeId::None) continue;
      const Node& node = module_.node(stem);
      const bool onlyMoves = layer.op == "Reshape" || layer.op == "Transpose";
      const bool isItself = report_.namesResults
                                ? node.op == layer.op || !onlyMoves
                                : node.name == name.substr(0, end) &&
                                      (!onlyMoves || familyOf(node) == Family::Movement);
      if (node.isOp() && isItself)
        found.nodes.push_back(stem);
      else
        found.beside = stem;
      return;
    }
  }

  /// Vela drops a reshape, and gives its result's name to the layer before.
  void addBeforeView(NodeId id, const ReportedLayer& layer, LayerNodes& found) const {
    if (dumps::isAnyOf(layer.op, {"Reshape", "Squeeze", "ExpandDims"})) return;
    while (isOp(id) && dumps::isAnyOf(module_.node(id).op, {"RESHAPE", "SQUEEZE", "EXPAND_DIMS"}))
      if (id = module_.node(id).operand(0).node;
          isOp(id) && !layerNames_.contains(module_.node(id).name))
        found.nodes.push_back(id);
  }

  /// Where a layer lists the model's own tensors, the ops between them are its too.
  void addBetweenBorders(const ReportedLayer& layer, std::vector<NodeId>& nodes) const {
    constexpr size_t kMostFused = 256;
    const auto isOfModel = [&](const ReportedTensor& tensor) {
      return byResult_.contains(tensor.name);
    };
    if (report_.namesResults || layer.inputs.empty() ||
        !std::ranges::all_of(layer.inputs, isOfModel))
      return;
    std::vector<NodeId> between;
    for (const ReportedTensor& output : layer.outputs)
      if (const NodeId last = in(byResult_, output.name); isOp(last)) between.push_back(last);
    for (size_t next = 0; next < between.size(); ++next) {
      if (between.size() > kMostFused) return;
      for (const Value operand : module_.node(between[next]).operands)
        if (isOp(operand.node) && !module_.type(operand).contents &&
            !borders_.contains(module_.name(operand)) &&
            std::ranges::count(between, operand.node) == 0)
          between.push_back(operand.node);
    }
    nodes.insert(nodes.end(), between.begin(), between.end());
  }

  const Module& module_;
  const ToolReport& report_;
  Index byName_;
  Index byResult_;
  std::vector<const Node*> inOrder_;
  absl::flat_hash_set<std::string_view> borders_;
  absl::flat_hash_set<std::string_view> layerNames_;
};

/// Within quotes or brackets, as messages set names off.
bool isQuotedIn(std::string_view message, const std::string& name) {
  for (size_t at = message.find(name); !name.empty() && at != std::string_view::npos;
       at = message.find(name, at + 1)) {
    const std::string_view ahead = message.substr(0, at);
    const char behind = dumps::charAt(message, at + name.size());
    if (dumps::endsWithAny(ahead, {"'", "\"", "`", "(", "[", "Node:", "node ", "name: "}) &&
        !dumps::isSymbolChar(behind) && behind != '/')
      return true;
  }
  return false;
}

}  // namespace

std::vector<LayerNodes> findLayerNodes(const Module& module, const ToolReport& report) {
  const LayerMatcher matcher(module, report);
  std::vector<LayerNodes> found;
  found.reserve(report.layers.size());
  for (const ReportedLayer& layer : report.layers) found.push_back(matcher.match(layer));
  return found;
}

NodeId nodeMentionedIn(const Module& module, std::string_view message) {
  const std::vector<const Node*> nodes = module.allNodes();
  for (const Node* node : nodes)
    if (node->isOp() && isQuotedIn(message, node->name)) return node->id;
  for (const Node* node : nodes)
    for (const Result& result : node->results)
      if ((node->isOp() || node->role == Role::Argument) && isQuotedIn(message, result.name))
        return node->id;
  return NodeId::None;
}

}  // namespace irscope
