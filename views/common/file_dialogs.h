#pragma once

#include <QStringList>

#include <functional>

class QWidget;

namespace irscope {

struct FileQuestion {
  QString title;
  /// "Profiles (*.toml);;All files (*)".
  QString filters;
  /// The folder to start in; for saving, with the name to suggest. Its suffix is the default one.
  QString start;
  /// The Python of a virtual environment is a link, and is itself only under that name.
  bool followsLinks = true;
};

// These return at once, and call back only if the user chose something.

void askForFile(QWidget* parent, const FileQuestion& question,
                const std::function<void(const QString&)>& onChosen);
void askForFiles(QWidget* parent, const FileQuestion& question,
                 const std::function<void(const QStringList&)>& onChosen);
void askForFolder(QWidget* parent, const FileQuestion& question,
                  const std::function<void(const QString&)>& onChosen);
/// Asks again before it gives the name of a file that exists.
void askWhereToSave(QWidget* parent, const FileQuestion& question,
                    const std::function<void(const QString&)>& onChosen);
/// Likewise, and gives the filter that was chosen too.
void askWhereAndHowToSave(
    QWidget* parent, const FileQuestion& question,
    const std::function<void(const QString& path, const QString& filter)>& onChosen);

}  // namespace irscope
