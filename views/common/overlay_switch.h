#pragma once

#include <QCheckBox>

#include "views/common/overlay.h"

namespace irscope {

class Selection;

/// Puts a panel's overlay on the graph, and shows whether it is still the one there.
class OverlaySwitch : public QCheckBox {
 public:
  explicit OverlaySwitch(Selection& selection);

  /// Switches it on; null takes the panel's last one off.
  void setOverlay(OverlayPtr overlay);

 private:
  Selection& selection_;
  OverlayPtr overlay_;
};

}  // namespace irscope
