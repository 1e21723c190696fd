#pragma once

#include <QWidget>

#include <functional>
#include <vector>

namespace irscope {

class Jobs;
class Selection;

/// What a panel is given.
struct PanelContext {
  Selection& selection;
  Jobs& jobs;
  /// Opens the dialog that pins sizes.
  std::function<void()> askToPin;
};

/// A panel that needs no wiring but that.
struct PanelKind {
  const char* name = nullptr;
  /// The panel whose tab it follows, such as "Tensors".
  const char* after = nullptr;
  QWidget* (*make)(const PanelContext&) = nullptr;
  /// Its shortcut, unless it is among the first ten panels, which get a digit.
  const char* key = "";
};

inline std::vector<PanelKind>& panelKinds() {
  static std::vector<PanelKind> kinds;
  return kinds;
}

/// A panel's file ends with `const PanelRegistration kItsPanel{{"Name", "Tensors", make}};`.
struct PanelRegistration {
  explicit PanelRegistration(const PanelKind& kind) noexcept { panelKinds().push_back(kind); }
};

}  // namespace irscope
