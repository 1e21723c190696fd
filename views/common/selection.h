#pragma once

#include <QObject>

#include "views/common/overlay.h"
#include "views/common/snapshot.h"

namespace irscope {

/// Ops that the user has selected as one: a module, a repeat or a section.
struct OpGathering {
  std::string title;
  std::vector<NodeId> ops;
};

/// The stage on show and the selected node in it. Views know this, and never each other. Only the
/// user's gestures write to it, so updates cannot echo.
class Selection : public QObject {
  Q_OBJECT

 public:
  /// Null until something is open.
  const SnapshotPtr& snapshot() const { return snapshot_; }
  NodeId node() const { return node_; }

  /// What the node stands for, if more than itself; mostly null.
  const std::shared_ptr<const OpGathering>& gathering() const { return gathering_; }

  /// `node` is of the stage on show.
  void select(NodeId node, std::shared_ptr<const OpGathering> gathering = nullptr);

  /// Asks for a node of any stage, which the document may first have to compute.
  void goTo(const Place& place) { emit placeRequested(place); }

  /// For the document: another stage is ready, and `node` is what the selection became in it.
  void show(SnapshotPtr snapshot, NodeId node);

  /// What the graph is coloured by; null for the families of its ops.
  const OverlayPtr& overlay() const { return overlay_; }
  void setOverlay(OverlayPtr overlay);

 signals:
  /// Views hold still around the selection.
  void stageShown();
  /// Views bring the selection into sight.
  void selected();
  /// After either of the above.
  void changed();
  void placeRequested(const irscope::Place& place);
  void overlayChanged();

 private:
  SnapshotPtr snapshot_;
  NodeId node_ = NodeId::None;
  std::shared_ptr<const OpGathering> gathering_;
  OverlayPtr overlay_;
};

}  // namespace irscope
