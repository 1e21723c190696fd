#include "app/window/preferences.h"

#include <QFileInfo>
#include <QSettings>
#include <QStandardPaths>

namespace irscope {
namespace {

/// Version 1 has one arrangement, which becomes that for browsing.
constexpr int kVersion = 2;
constexpr qsizetype kMaxRecentFiles = 10;

/// In the order of `ThemeChoice`.
QStringList themeNames() { return {"system", "light", "dark"}; }

QString keyOfArrangement(size_t mode) {
  return "arrangements/" + QString(kModeNames.at(mode)).toLower();
}

}  // namespace

void Preferences::noteOpened(const QString& path) {
  const QString absolute = QFileInfo(path).absoluteFilePath();
  recentFiles.removeAll(absolute);
  recentFiles.prepend(absolute);
  recentFiles = recentFiles.mid(0, kMaxRecentFiles);
}

QString defaultPreferencesPath() {
  return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) +
         "/irscope/window.ini";
}

Preferences readPreferences(const QString& path) {
  const QSettings file(path, QSettings::IniFormat);
  const int version = file.value("version").toInt();
  if (version < 1 || version > kVersion) return {};
  Arrangements arrangements{file.value("arrangement").toByteArray()};
  for (size_t mode = 0; version > 1 && mode < arrangements.size(); ++mode)
    arrangements.at(mode) = file.value(keyOfArrangement(mode)).toByteArray();
  const qsizetype theme = themeNames().indexOf(file.value("theme").toString());
  return {.geometry = file.value("geometry").toByteArray(),
          .arrangements = arrangements,
          .theme = theme < 0 ? ThemeChoice::System : static_cast<ThemeChoice>(theme),
          .recentFiles = file.value("recentFiles").toStringList().mid(0, kMaxRecentFiles)};
}

void writePreferences(const QString& path, const Preferences& preferences) {
  QSettings file(path, QSettings::IniFormat);
  if (file.value("version").toInt() > kVersion) return;  // They are a later release's.
  file.setValue("version", kVersion);
  file.setValue("geometry", preferences.geometry);
  file.remove("arrangement");
  for (size_t mode = 0; mode < preferences.arrangements.size(); ++mode)
    file.setValue(keyOfArrangement(mode), preferences.arrangements.at(mode));
  file.setValue("theme", themeNames().at(static_cast<qsizetype>(preferences.theme)));
  file.setValue("recentFiles", preferences.recentFiles);
}

}  // namespace irscope
