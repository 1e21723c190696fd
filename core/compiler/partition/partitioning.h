#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/module.h"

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
  /// In an observed placement: the toolchain gave no reason, so this one is a profile's.
  bool isPredicted = false;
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

/// One kernel of a toolchain, by the nodes that it computes.
struct PlacedLayer {
  std::string name;
  std::string op;
  /// "NPU"; empty if the toolchain does not say.
  std::string device;
  bool isOffloaded = false;
  std::string precision;
  std::optional<double> milliseconds;
  std::optional<double> cycles;
  /// Empty for one that the toolchain added, or that matches no node.
  std::vector<NodeId> nodes;
  /// For one that it added: the node that it serves.
  NodeId beside = NodeId::None;
  /// It is one of the model's ops, and no addition of the toolchain's.
  bool isOwnOp = false;

  /// The first of its nodes, or else the one that it serves; `None` if it matches no node.
  NodeId anchor() const { return nodes.empty() ? beside : nodes.front(); }
};

/// Who observed a placement, and what else it said.
struct Observation {
  /// "qnn", "QNN", "2.7.0". The version is empty if a report does not state it.
  std::string name;
  std::string title;
  std::string version;
  /// The files that it was read from; empty if the toolchain was asked.
  std::vector<std::string> reports;
  std::vector<PlacedLayer> layers;
  /// The names of those that match no node.
  std::vector<std::string> unmatched;
  /// How many of those have the form of a name that ONNX Runtime gives.
  size_t madeByOrt = 0;
  /// Its own count, where it gives one.
  std::optional<size_t> partitionCount;
  /// The report does not tell where every op is.
  bool isPartial = false;
  /// Most of its names match no node, so nothing is inferred from it.
  bool seemsOfAnotherModel = false;
  /// Why it took none of the model, in its own words, and the node that those name.
  std::string refusal;
  NodeId refusedNode = NodeId::None;

  bool leavesRestUnknown() const { return isPartial || seemsOfAnotherModel; }
  std::string titleAndVersion() const { return version.empty() ? title : title + ' ' + version; }
};

/// Which ops of a graph an accelerator takes: predicted from a profile, or observed.
struct Partitioning {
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
  /// What the accelerator is called, if it is known to take no floats.
  std::string integerDevice;
  /// Empty for a prediction.
  std::optional<Observation> observed;

  bool isRefused() const { return observed && !observed->refusal.empty(); }
  /// The toolchain's own count, which `partitions` can miss where names match no node.
  size_t partitionCount() const {
    return observed ? observed->partitionCount.value_or(partitions.size()) : partitions.size();
  }
  /// How many kernels run on the CPU: as the toolchain lists them, else the ops that are left
  /// there.
  int64_t cpuLayers() const;
  /// The kernels on the CPU that stand for no rejected op, such as a Reshape that the toolchain
  /// added.
  std::vector<const PlacedLayer*> addedOnCpu() const;
};

}  // namespace irscope
