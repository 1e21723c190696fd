#include "views/common/overlay_switch.h"

#include "views/common/selection.h"

namespace irscope {

OverlaySwitch::OverlaySwitch(Selection& selection)
    : QCheckBox("Colour the graph"), selection_(selection) {
  setEnabled(false);
  setFocusPolicy(Qt::TabFocus);
  connect(this, &QCheckBox::clicked, this,
          [this](bool on) { selection_.setOverlay(on ? overlay_ : nullptr); });
  connect(&selection_, &Selection::overlayChanged, this,
          [this] { setChecked(overlay_ && selection_.overlay() == overlay_); });
}

void OverlaySwitch::setOverlay(OverlayPtr overlay) {
  overlay_ = std::move(overlay);
  setEnabled(overlay_ != nullptr);
  if (overlay_ || isChecked()) selection_.setOverlay(overlay_);
}

}  // namespace irscope
