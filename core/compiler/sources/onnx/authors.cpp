#include "core/compiler/sources/onnx/authors.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/syntax/module_paths.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/stack_traces.h"

namespace irscope {
namespace {

using Evidence = Authorship::Evidence;

std::string_view metadataOf(const Node& node, std::string_view key) {
  if (node.notes)
    for (const auto& [name, value] : node.notes->metadata)
      if (name == key) return value;
  return {};
}

class AuthorFinder {
 public:
  AuthorFinder(const onnx::GraphProto& graph, const std::vector<NodeId>& ops,
               ModuleBuilder& builder)
      : builder_(builder) {
    ops_.reserve(ops.size());
    for (const NodeId id : ops) {
      Node& node = builder.at(id);
      if (!node.isOp()) continue;
      ops_.push_back({&node});
      for (const Value operand : node.operands) ++uses_[operand.node];
    }
    for (const onnx::ValueInfoProto& value : graph.value_info())
      for (const auto& entry : value.metadata_props())
        if (entry.key() == "pkg.onnxscript.optimizer.folded_from")
          foldedFrom_[value.name()] = entry.value();
  }

  void run() {
    for (Op& op : ops_) readMetadata(op);
    const bool hasMetadata = std::ranges::any_of(ops_, &Op::hasModule);
    for (const Op& op : ops_)
      if (const std::string_view owner = ownerOfWeights(*op.node); !owner.empty())
        ownersByScope_[op.node->name.substr(0, op.node->name.rfind('/'))] = owner;
    for (Op& op : ops_)
      if (!op.hasModule()) readName(op);
    // A quantiser's new ops lose their metadata, and old exporters wrote none.
    for (Op& op : ops_)
      if (!op.hasModule()) readWeights(op);

    std::vector<const AuthoredModule*> modules;
    absl::flat_hash_map<const AuthoredModule*, std::pair<int, int>> opsAndHeavy;
    for (const Op& op : ops_) {
      if (!op.hasModule()) continue;
      auto& [all, heavy] = opsAndHeavy[modules.emplace_back(op.authorship.module.get())];
      ++all;
      heavy += isHeavy(*op.node) ? 1 : 0;
    }
    tree_.shortenPaths(modules);
    for (Op& op : ops_) {
      if (op.hasModule() && (hasMetadata || op.authorship.evidence != Evidence::WeightName)) {
        const auto [all, heavy] = opsAndHeavy[op.authorship.module.get()];
        op.authorship.isWholeModule = !tree_.callsOthers(*op.authorship.module) &&
                                      (all == 1 || (heavy == 1 && all <= 3 && isHeavy(*op.node)));
      }
      if (op.hasModule() || op.authorship.calls)
        op.node->authorship = std::make_shared<const Authorship>(std::move(op.authorship));
    }
  }

 private:
  struct Op {
    Node* node = nullptr;
    Authorship authorship;

    bool hasModule() const { return authorship.module != nullptr; }
  };

  void readMetadata(Op& op) {
    if (!op.node->notes) return;
    op.authorship.module = tree_.fromNamespace(metadataOf(*op.node, "namespace"));
    const std::string_view trace = metadataOf(*op.node, "pkg.torch.onnx.stack_trace");
    const auto [entry, isNew] =
        traces_.try_emplace(trace.empty() ? std::string_view(op.node->notes->doc) : trace);
    if (isNew)
      if (std::vector<SourceLine> calls = readStackTrace(entry->first); !calls.empty())
        entry->second = std::make_shared<const std::vector<SourceLine>>(std::move(calls));
    op.authorship.calls = entry->second;
  }

  void readName(Op& op) {
    op.authorship.evidence = Evidence::NodeName;
    op.authorship.module = tree_.fromOpName(withoutCallNumber(*op.node));
  }

  /// TorchScript calls the second call of "fc" "fc_1", but a module may be called so too. The names
  /// of its weights tell; without any, a call begins with the same op on the same weights.
  std::string withoutCallNumber(const Node& node) {
    const std::string& name = node.name;
    const size_t last = name.rfind('/');
    if (!name.starts_with('/') || last == 0) return name;
    const std::string scope = name.substr(0, last);
    const Node* start = starts_.try_emplace(scope, &node).first->second;
    const size_t bar = scope.find_last_not_of("0123456789");
    const auto first = starts_.find(scope.substr(0, bar));
    if (scope[bar] != '_' || bar + 1 == last || first == starts_.end()) return name;

    std::string_view owner = ownerOfWeights(node);
    if (const auto known = ownersByScope_.find(scope);
        owner.empty() && known != ownersByScope_.end())
      owner = known->second;
    const bool isCall = owner.empty() ? first->second->op == start->op &&
                                            parametersOf(*first->second) == parametersOf(*start)
                                      : !owner.ends_with(scope.substr(bar));
    return isCall ? first->first + name.substr(last) : name;
  }

  std::string_view ownerOfWeights(const Node& node) {
    for (const Value operand : node.operands)
      if (const std::string_view owner = ownerOfWeight(operand); !owner.empty()) return owner;
    return {};
  }

  std::vector<Value> parametersOf(const Node& node) {
    std::vector<Value> parameters = node.operands;
    std::erase_if(parameters, [&](Value operand) {
      return !operand || builder_.at(operand.node).role != Role::Parameter;
    });
    return parameters;
  }

  /// "layers.0.fc" for "layers.0.fc.weight", also once that is transposed or quantised.
  std::string_view ownerOfWeight(Value value) {
    if (!value) return {};
    const Node* weight = &builder_.at(value.node);
    if (weight->op == "DequantizeLinear" && weight->operand(0))
      weight = &builder_.at(weight->operand(0).node);
    if (weight->role != Role::Parameter) return {};
    std::string_view name = weight->name;
    for (const std::string_view suffix : {"_quantized", "_Q4", "_Q8"})
      if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    if (const auto folded = foldedFrom_.find(name); folded != foldedFrom_.end()) {
      if (dumps::contains(folded->second, ",")) return {};
      name = dumps::unquote(dumps::enclosed(folded->second, '['));
    }
    return dumps::endsWithAny(name, {".weight", ".bias"}) ? name.substr(0, name.rfind('.')) : "";
  }

  /// Exporters merge equal weights, so only one that nobody else uses tells.
  void readWeights(Op& op) {
    for (const Value operand : op.node->operands) {
      const std::string_view owner = ownerOfWeight(operand);
      if (owner.empty() || uses_[operand.node] > 1) continue;
      op.authorship.evidence = Evidence::WeightName;
      op.authorship.module = tree_.fromPath(owner);
      return;
    }
  }

  ModuleBuilder& builder_;
  std::vector<Op> ops_;
  ModuleTree tree_;
  absl::flat_hash_map<NodeId, int> uses_;
  absl::flat_hash_map<std::string_view, std::string_view> foldedFrom_;
  /// By a scope as the file has it: its first op, and the module that its weights are named after.
  absl::flat_hash_map<std::string, const Node*> starts_;
  absl::flat_hash_map<std::string, std::string_view> ownersByScope_;
  absl::flat_hash_map<std::string_view, std::shared_ptr<const std::vector<SourceLine>>> traces_;
};

}  // namespace

void findAuthors(const onnx::GraphProto& graph, const std::vector<NodeId>& ops,
                 ModuleBuilder& builder) {
  AuthorFinder(graph, ops, builder).run();
}

}  // namespace irscope
