#pragma once

#include <QString>

#include <functional>
#include <vector>

class QWidget;

namespace irscope {

struct PaletteEntry {
  QString text;
  /// Where else it is found: "View › Theme", "Stage".
  QString place;
  QString keys;
  std::function<void()> run;
};

/// Opens a list that narrows as the user types, and runs the entry that they choose.
void showCommandPalette(QWidget* window, std::vector<PaletteEntry> entries);

}  // namespace irscope
