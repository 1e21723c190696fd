#pragma once

#include <unordered_set>

#include "core/session/report.h"
#include "views/common/overlay.h"
#include "views/graph/diagram/diagram.h"

namespace irscope {

enum class Trace : uint8_t { None, Upstream, Downstream };

using NodeList = std::shared_ptr<const std::vector<NodeId>>;

/// What the user has asked to see on top of a diagram.
struct Interest {
  NodeId selected = NodeId::None;
  Trace trace = Trace::None;
  /// Its partitions are tinted if it is of the diagram's stage.
  ReportPtr report;
  OverlayPtr overlay;
  /// By a search.
  NodeList found;

  bool operator==(const Interest&) const = default;
};

struct BoxLook {
  int partition = -1;
  /// Its place in the overlay's range, from 0 to 1; negative if it has no value.
  float heat = -1;
  double value = 0;
  /// Of a closed group: how many of its ops the target takes, of how many that it has judged.
  uint32_t offloaded = 0;
  uint32_t judged = 0;
  bool isFaded = false;
  /// On the way from the origin of the selected `?`, or on the trace.
  bool isOnPath = false;
  /// The rewrite on show matched it or made it.
  bool isLit = false;
  bool isFound = false;
};

/// What is drawn over a diagram, and can change without a new layout.
struct Emphasis {
  Interest interest;
  /// For a dynamic selection: the way from its origin, and all that the origin affects.
  std::unordered_set<NodeId> path;
  std::unordered_set<NodeId> affected;
  /// For each box.
  std::vector<BoxLook> looks;
  /// The range of the overlay's values; empty if it does not apply.
  std::optional<std::pair<double, double>> range;
  /// How many ops the trace reaches.
  size_t tracedOps = 0;

  QString format(double value) const;
};

Emphasis emphasize(const Diagram& diagram, const Interest& interest, const Progress& progress);

/// By node; empty unless the report is of that stage.
std::unordered_map<NodeId, int> predictedPartitions(const ReportPtr& report,
                                                    const Snapshot& snapshot);

}  // namespace irscope
