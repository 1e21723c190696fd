#pragma once

#include <QDeadlineTimer>

#include "views/graph/diagram/matching.h"

namespace irscope {

class Graphviz;

struct ArrangeOptions {
  /// The diagram that was on show, if it is of the same function or region.
  const Diagram* previous = nullptr;
  /// Whether its boxes stay where they were, as long as that looks well.
  bool keepsPlaces = true;
  /// What Graphviz has not done by then gets plain rows.
  QDeadlineTimer deadline{QDeadlineTimer::Forever};
};

/// Turns very long links into stubs, fits the texts, and gives everything its place. Gives what
/// became of the previous diagram's boxes.
BoxMatching arrange(Diagram& diagram, Graphviz& graphviz, const ArrangeOptions& options,
                    const Progress& progress);

}  // namespace irscope
