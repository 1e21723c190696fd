#pragma once

#include <QObject>

#include "views/common/overlay.h"
#include "views/common/snapshot.h"

namespace irscope {

/// The stage on show and the selected node in it. Views know this, and never each other. Only the
/// user's gestures write to it, so updates cannot echo.
class Selection : public QObject {
  Q_OBJECT

 public:
  /// Null until something is open.
  const SnapshotPtr& snapshot() const { return snapshot_; }
  NodeId node() const { return node_; }

  /// `node` is of the stage on show.
  void select(NodeId node);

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
  OverlayPtr overlay_;
};

}  // namespace irscope
