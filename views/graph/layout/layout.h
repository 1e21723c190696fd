#pragma once

#include <QDeadlineTimer>
#include <QPainterPath>
#include <QRectF>

#include "core/support/progress.h"
#include "views/graph/layout/piece.h"

namespace irscope {

class Graphviz;

struct LayoutGraph {
  struct Node {
    QSizeF size;
    /// See `rankNodes`. It only decides which piece the node is in.
    int rank = 0;
    /// Any number that the node keeps from stage to stage. Cuts are chosen by it, so that they stay
    /// where they were and unchanged pieces are found in the cache.
    size_t key = 0;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

struct Layout {
  std::vector<QRectF> nodes;
  std::vector<QPainterPath> edges;
  /// Whether Graphviz failed on some piece, which is in plain rows instead.
  bool degraded = false;
  /// Whether some piece is in plain rows only because time was up: asking again will do better.
  bool provisional = false;
};

/// Cuts the graph into horizontal bands where few edges cross, lays out each, and stacks them:
/// `dot` takes minutes over a graph of which it does the pieces in a moment.
Layout layOut(const LayoutGraph& graph, Graphviz& graphviz, const Progress& progress,
              QDeadlineTimer deadline = QDeadlineTimer::Forever);

}  // namespace irscope
