#pragma once

#include <QPointF>

#include "views/common/snapshot.h"

namespace irscope {

/// What a view is looking at, told by nodes, so that a view of another stage can look there too.
struct Viewpoint {
  struct Anchor {
    NodeId node = NodeId::None;
    /// Where it is on screen, in the view's own terms.
    QPointF at;
  };

  /// Its node is the function or the op whose regions are on show.
  Place place;
  /// The first that the other stage also has decides.
  std::vector<Anchor> anchors;
  double zoom = 1;
};

}  // namespace irscope
