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

/// Whether an id that both stages have means the same node in each, as it does through a model's
/// stages down to its loop nests. That saves a `follow`, which may be slow.
inline bool sharesIds(const Place& a, const Place& b) {
  if (!a.module || !b.module) return false;
  return a.module == b.module ||
         (a.timeline == b.timeline && !a.module->isDump() && !b.module->isDump());
}

}  // namespace irscope
