#pragma once

#include <QString>

#include <functional>

#include "views/common/snapshot.h"
#include "views/common/theme.h"

namespace irscope {

/// A number for each node, such as its error or its time, by which the graph is coloured.
struct Overlay {
  QString title;
  /// The stage that the nodes are of. A model's other graph stages show the nodes that they share.
  Place place;
  /// Larger is worse, and what is not finite is worst. A group's value serves its members too.
  std::unordered_map<NodeId, double> values;
  bool logarithmic = false;
  /// With its unit. Three significant digits if empty.
  std::function<QString(double)> format;
  /// The scale reaches at least this far, so that harmless values do not look worst.
  double leastTop = 0;

  struct Category {
    /// Empty for one that the legend leaves out.
    QString name;
    /// Without one, each has a colour of its own.
    std::optional<Tone> tone;
  };
  /// If there are any, a value is an index into them, and no place on a scale.
  std::vector<Category> categories;
  /// With categories: what the legend calls the ops that have no value.
  QString others;
  /// The category of a closed box that holds ops of the first category and of another.
  std::optional<size_t> mixed;
};

using OverlayPtr = std::shared_ptr<const Overlay>;

}  // namespace irscope
