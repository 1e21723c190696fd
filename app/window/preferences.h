#pragma once

#include <QByteArray>
#include <QStringList>

#include "app/workbench/mode.h"
#include "views/common/theme.h"

namespace irscope {

/// What the window remembers from one start to the next.
struct Preferences {
  QByteArray geometry;
  Arrangements arrangements;
  ThemeChoice theme = ThemeChoice::System;
  /// Latest first.
  QStringList recentFiles;

  void noteOpened(const QString& path);
};

/// In the user's configuration folder.
QString defaultPreferencesPath();
/// The defaults, if the file is absent, damaged or of a later version.
Preferences readPreferences(const QString& path);
void writePreferences(const QString& path, const Preferences& preferences);

}  // namespace irscope
