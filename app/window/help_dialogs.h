#pragma once

#include "app/common/commands.h"

namespace irscope {

/// The keys of those commands that have any, and what the mouse does.
void showShortcuts(QWidget* window, std::vector<ListedCommand> commands);
void showAbout(QWidget* window);

}  // namespace irscope
