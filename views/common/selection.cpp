#include "views/common/selection.h"

namespace irscope {

void Selection::select(NodeId node, std::shared_ptr<const OpGathering> gathering) {
  gathering_ = std::move(gathering);
  node_ = node;
  emit selected();
  emit changed();
}

void Selection::show(SnapshotPtr snapshot, NodeId node) {
  gathering_ = nullptr;
  snapshot_ = std::move(snapshot);
  node_ = node;
  emit stageShown();
  emit changed();
}

void Selection::setOverlay(OverlayPtr overlay) {
  overlay_ = std::move(overlay);
  emit overlayChanged();
}

}  // namespace irscope
