#include "app/window/preferences.h"

#include <QFileInfo>
#include <QSettings>
#include <QStandardPaths>

namespace irscope {
namespace {

constexpr int kVersion = 1;
constexpr qsizetype kMaxRecentFiles = 10;

/// In the order of `ThemeChoice`.
QStringList themeNames() { return {"system", "light", "dark"}; }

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
  if (file.value("version").toInt() != kVersion) return {};
  const qsizetype theme = themeNames().indexOf(file.value("theme").toString());
  return {.geometry = file.value("geometry").toByteArray(),
          .arrangement = file.value("arrangement").toByteArray(),
          .theme = theme < 0 ? ThemeChoice::System : static_cast<ThemeChoice>(theme),
          .recentFiles = file.value("recentFiles").toStringList().mid(0, kMaxRecentFiles)};
}

void writePreferences(const QString& path, const Preferences& preferences) {
  QSettings file(path, QSettings::IniFormat);
  if (file.value("version").toInt() > kVersion) return;  // They are a later release's.
  file.setValue("version", kVersion);
  file.setValue("geometry", preferences.geometry);
  file.setValue("arrangement", preferences.arrangement);
  file.setValue("theme", themeNames().at(static_cast<qsizetype>(preferences.theme)));
  file.setValue("recentFiles", preferences.recentFiles);
}

}  // namespace irscope
