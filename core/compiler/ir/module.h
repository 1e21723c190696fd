#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/compiler/ir/node.h"
#include "core/compiler/ir/size_condition.h"

namespace irscope {

enum class Format : uint8_t { Onnx, Relay, Relax, Mlir, Llvm, Hlo, Fx, TorchScript };

/// "onnx", "relay".
std::string_view nameOf(Format format);

/// Something wrong with a file or a node that did not stop us.
struct Diagnostic {
  NodeId node = NodeId::None;
  uint32_t line = 0;
  std::string message;  ///< a sentence

  bool operator==(const Diagnostic&) const = default;
};

/// A tensor that another's compiler computes in place of one of the model's, in another layout or
/// precision.
struct TwinTensor {
  /// The name of the tensor that it stands for.
  std::string original;
  bool channelsLast = false;
  /// If not 0, it is in blocks (see ops/channel_blocks.h), and has so many real channels.
  int64_t blockedChannels = 0;
  /// It is NCHW, and stands for an NHWC tensor.
  bool channelsFirst = false;
};

/// What a file says that the sizes of an input must be.
struct StatedSize {
  NodeId input = NodeId::None;
  SizeCondition condition;
};

struct ModuleInfo {
  /// The language that its text is in.
  Format format = Format::Onnx;
  /// It was parsed from another compiler's text, so it has no weights and its ops no definitions.
  bool isDump = false;
  /// The function that runs, or that is shown first. In a model it has one block, whose terminator
  /// lists the outputs' names in its attribute "names".
  NodeId entry = NodeId::None;
  /// ONNX opset versions by domain, as the file declared them. Ops of the default domain have their
  /// current meaning whatever this says.
  std::map<std::string, int64_t> opsets;
  /// The domain of the ops of a file that is not ONNX: "tfl", "aten". See sources/conversion.
  std::string dialect;
  /// Its ops are still all the file's own.
  bool awaitsConversion = false;
  /// What a signature calls the inputs and outputs, by their tensors' names.
  std::map<std::string, std::string> aliases;
  std::vector<StatedSize> statedSizes;
  /// "pytorch 2.8.0"; empty if the file does not say.
  std::string producer;
  /// Whether inference has run. Later passes then keep the types current.
  bool inferred = false;
  /// Its file leaves some ops without a name, so that they go by their first result's.
  bool hasUnnamedOps = false;
  /// Met while reading the file.
  std::vector<Diagnostic> diagnostics;
  /// Met by the latest inference: nodes that break their op's rules, and stored types that
  /// contradict it.
  std::vector<Diagnostic> invalidNodes;
  std::vector<Diagnostic> staleTypes;
  /// The number of each `?` by the node that made it and a count within that node, so that `?3`
  /// stays `?3` from stage to stage.
  std::map<std::pair<NodeId, uint32_t>, uint32_t> unknownNumbers;
  /// What inference has found the model to need of its symbols. Types and passes rely on it.
  SizeRanges symbolRanges;
  /// The parameters that are inputs too, so that a caller may feed other values.
  std::set<NodeId> defaults;
  /// All that the file says besides its nodes and weights, in the format's own encoding. Only an
  /// export to that format reads it.
  std::shared_ptr<const std::string> envelope;
  /// The files beside the model's own that its weights are in, or should be.
  std::vector<std::string> dataFiles;
  /// By their own names.
  std::map<std::string, TwinTensor> twins;
};

/// Nodes by id: what a snapshot and the rewriter have in common.
class NodeTable {
 public:
  /// Null if there is no such node in this stage.
  const Node* find(NodeId id) const {
    return indexOf(id) < nodes_.size() ? nodes_[indexOf(id)].get() : nullptr;
  }
  const Node& node(NodeId id) const;
  const Node& producer(Value value) const { return node(value.node); }
  const Type& type(Value value) const { return producer(value).results[value.index].type; }
  const std::string& name(Value value) const { return producer(value).results[value.index].name; }
  /// Null for an operand that was left out, or whose rank is unknown.
  const Dims* dims(Value value) const {
    return value && type(value).dims ? &*type(value).dims : nullptr;
  }
  /// The data of a value that a constant defines; else null.
  const Tensor* constant(Value value) const;

  /// The node whose region holds `id`; `None` for the root.
  NodeId parent(NodeId id) const { return parents_[indexOf(id)]; }
  /// Above every id, for tables indexed by `indexOf`.
  size_t idLimit() const { return nodes_.size(); }
  const ModuleInfo& info() const { return info_; }
  bool isDump() const { return info_.isDump; }

 protected:
  std::vector<NodePtr> nodes_{nullptr};
  std::vector<NodeId> parents_{NodeId::None};
  NodeId root_ = NodeId::None;
  ModuleInfo info_;
};

/// One stage's IR. Immutable, so any thread may read it; stages share their unchanged nodes.
class Module : public NodeTable {
 public:
  const Node& root() const { return node(root_); }
  /// Null in a dump that holds no function.
  const Node* entry() const { return find(info_.entry); }
  /// At any depth, in order.
  std::vector<const Node*> functions() const;
  const Node* function(std::string_view name) const;

  /// Everything inside `parent`, at any depth, in order; a node comes before its regions.
  std::vector<const Node*> descendants(const Node& parent) const;
  std::vector<const Node*> allNodes() const;

  /// The values from outside that the regions of `parent` use, each once.
  std::vector<Value> captures(const Node& parent) const;
  /// Follows a group's result to the node inside that computes it.
  Value throughGroups(Value value) const;
  /// The nodes of a block with every group replaced by its members.
  std::vector<const Node*> ungrouped(const Block& block) const;
  /// The operands of a block's terminator.
  std::vector<Value> resultsOf(const Block& block) const;

 private:
  friend class ModuleBuilder;
  friend class Rewriter;
};

using ModulePtr = std::shared_ptr<const Module>;

/// False for the stages of a model before inference, which have no shapes to show.
bool hasTypes(const Module& module);

/// Whether it is an op of the file's own dialect, which no engine of ours runs.
inline bool isFileOp(const NodeTable& module, const Node& node) {
  return node.isOp() && !node.domain.empty() && node.domain == module.info().dialect;
}

/// Makes the first snapshot, for an importer or a reader. Passes use the `Rewriter` instead.
class ModuleBuilder {
 public:
  /// A new node with its id set; the reference stays valid. List it in a block to make it part of
  /// the module.
  Node& add(Role role, std::string op, std::string name = {});
  Node& at(NodeId id) { return *nodes_[indexOf(id) - 1]; }

  /// `root` has the role `Module`. Nodes that it does not hold are dropped.
  ModulePtr finish(NodeId root, ModuleInfo info);

 private:
  std::vector<std::shared_ptr<Node>> nodes_;
};

/// Who uses what in one snapshot.
class UseIndex {
 public:
  explicit UseIndex(const Module& module);

  /// The nodes with a result of `id` among their operands, each once, in order.
  const std::vector<NodeId>& users(NodeId id) const { return users_[indexOf(id)]; }

 private:
  std::vector<std::vector<NodeId>> users_;
};

}  // namespace irscope
