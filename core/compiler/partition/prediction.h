#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/module.h"
#include "core/compiler/partition/target.h"

namespace irscope {

enum class Rule : uint8_t {
  DynamicShape,
  UnsupportedOp,
  Attribute,
  Dtype,
  PartitionLimit,
  Unknown
};

/// "dynamic-shape".
std::string_view nameOf(Rule rule);

/// One rule that one node breaks.
struct Rejection {
  NodeId node = NodeId::None;
  Rule rule = Rule::Unknown;
  /// With the actual value and the limit: "kernel 13 > 8".
  std::string reason;
  /// Where the `?` comes from, for `DynamicShape`.
  NodeId origin = NodeId::None;
};

struct Partition {
  std::vector<NodeId> nodes;
  int64_t macs = 0;
  /// Activations that cross its boundary. Empty where their size is not static.
  std::optional<int64_t> bytesIn;
  std::optional<int64_t> bytesOut;
};

/// Rejections with one cause, and what lifting them alone would give.
struct Blocker {
  Rule rule = Rule::Unknown;
  /// "110 Sigmoid ops: no rule for this op".
  std::string summary;
  std::vector<NodeId> nodes;
  size_t partitionsWithout = 0;
  double macsShareWithout = 0;
};

/// What a target's toolchain would do with a graph, going by its profile.
struct Prediction {
  /// Those that are offloaded, in order.
  std::vector<Partition> partitions;
  /// In the graph's order.
  std::vector<Rejection> rejected;
  /// Greatest gain first.
  std::vector<Blocker> blockers;
  int64_t ops = 0;
  int64_t offloadedOps = 0;
  double macsShare = 0;
  /// What the shares are of: "the MACs", "the known MACs", or "the ops" where none are known.
  std::string_view shareBasis = "the MACs";
  /// Sentences on what was assumed, such as a float model judged as if it were quantised.
  std::vector<std::string> notes;
};

/// For a model with its types, or a dump. Groups that it already has are looked through.
Prediction predictPartitions(const Module& module, const Target& target);

}  // namespace irscope
