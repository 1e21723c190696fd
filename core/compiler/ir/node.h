#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/compiler/ir/attributes.h"
#include "core/compiler/ir/authorship.h"
#include "core/compiler/ir/ids.h"
#include "core/compiler/ir/type.h"

namespace irscope {

struct OpDef;

/// Everything in the IR is a node, so every value is a node's result. Only `Op`s count as ops.
enum class Role : uint8_t {
  Op,
  Argument,    ///< of a block: a model's input, a loop's variable
  Parameter,   ///< an initializer that is not bound yet; `data` holds what it would be bound to
  Constant,    ///< `data` holds the value, unless a dump elided it
  Structure,   ///< a tuple, a projection, an alias or a literal
  Group,       ///< a fused kernel or a partition: one region, whose terminator gives the results
  Terminator,  ///< ends a block; its operands are the block's results
  Function,
  Module,
};

/// The `op` of the two sorts of group.
inline constexpr std::string_view kFusedGroup = "Fused";
inline constexpr std::string_view kPartitionGroup = "Partition";

struct Result {
  /// In a model, a name means the same tensor in every stage: a replacement inherits it. Empty for
  /// an optional result that was left out.
  std::string name;
  Type type;
  /// What the model's file says of it. Checked, and relied on only for inputs and opaque ops.
  std::shared_ptr<const Type> declared;
};

struct Block {
  std::string label;
  std::vector<NodeId> arguments;
  /// In order of execution; a terminator comes last.
  std::vector<NodeId> nodes;
  /// Indices of blocks in the same region. They may form cycles.
  std::vector<uint32_t> successors;

  bool operator==(const Block&) const = default;
};

/// Nodes in a region may use any value of the regions around it.
struct Region {
  std::string name;  ///< "then_branch", "body"
  std::vector<Block> blocks;

  bool operator==(const Region&) const = default;
};

/// What a dump says of an op's past, by which it is known again after a lowering.
struct Trail {
  /// A hash for each place of the source that it stands for: several, once ops have been fused.
  std::vector<uint64_t> places;
  /// Those that its places are made of, such as the two ends of an inlined call.
  std::vector<uint64_t> parts;
  /// The names that its sources had in the stage before, where the compiler lists them.
  std::vector<std::string> madeFrom;
};

struct Location {
  /// 1-based, in the user's own file; 0 where the file has no lines.
  uint32_t line = 0;
  /// What a dump says about the layer that the node came from: a `loc` or a span.
  std::string source;
  /// Null where `source` is all that is known.
  std::shared_ptr<const Trail> trail;
};

/// What a model's author wrote on a node.
struct Notes {
  std::string doc;
  std::vector<std::pair<std::string, std::string>> metadata;
};

/// What the partitioning passes decided.
struct Placement {
  std::string target;  ///< empty for the CPU
  int partition = -1;  ///< set by merge-regions

  bool operator==(const Placement&) const = default;
};

struct Node {
  NodeId id = NodeId::None;
  Role role = Role::Op;
  /// As its IR writes it: "Conv", "nn.conv2d".
  std::string op;
  /// An ONNX domain; empty for the default one and in dumps.
  std::string domain;
  /// The ONNX op that it is or corresponds to ("Conv" for "nn.conv2d"); else empty. A node with a
  /// kind also carries that op's attributes under ONNX's names, as far as they are known.
  std::string kind;
  /// Its source name: the ONNX node's name, else its first output; "%12" in a dump.
  std::string name;

  std::vector<Value> operands;
  std::vector<Result> results;
  Attributes attributes;
  std::vector<Region> regions;
  /// Of a constant or a parameter.
  Tensor data;
  /// The name of the function that it calls, if any.
  std::string callee;

  /// Null for an opaque op, and in dumps.
  const OpDef* def = nullptr;
  Placement placement;
  Location location;
  /// Null if there are none. A node that a pass makes gets those of its sources.
  std::shared_ptr<const Notes> notes;
  /// Null if its file does not say.
  AuthorshipPtr authorship;
  /// The imported ops that a pass made it from, sorted. Empty for an imported node.
  std::vector<NodeId> sources;

  // Out of line, so that this much code is compiled once.
  Node();
  Node(const Node&);
  Node(Node&&) noexcept;
  Node& operator=(const Node&);
  Node& operator=(Node&&) noexcept;
  ~Node();

  bool isOp() const { return role == Role::Op; }
  bool is(std::string_view opKind) const { return role == Role::Op && kind == opKind; }
  /// Whether any result's type is dynamic.
  bool isDynamic() const;

  Value result(uint32_t index = 0) const { return {id, index}; }
  /// No value where the operand was left out.
  Value operand(size_t index) const { return index < operands.size() ? operands[index] : Value{}; }
  /// The first block of a region.
  const Block& body(size_t region = 0) const { return regions[region].blocks.front(); }
};

using NodePtr = std::shared_ptr<const Node>;

/// "Conv 'stem/conv'", for messages; with its module, where that is not in its name.
std::string describe(const Node& node);
/// The same without the op, for tables. `findNode` knows it.
std::string labelOf(const Node& node);

}  // namespace irscope
