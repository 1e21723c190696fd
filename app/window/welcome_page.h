#pragma once

#include <QWidget>

class QVBoxLayout;

namespace irscope {

/// What the window shows while nothing is open: the ways to open something.
class WelcomePage : public QWidget {
  Q_OBJECT

 public:
  WelcomePage(QAction* open, QAction* paste);

  void setRecentFiles(const QStringList& paths);

 signals:
  void fileChosen(const QString& path);

 private:
  QVBoxLayout* addList(QLayout& row, const QString& heading);
  void addEntry(QVBoxLayout& list, const QString& path, const QString& description);

  QVBoxLayout* recent_;
};

struct Sample {
  QString path;
  QString description;
  /// The target that it is meant to show, if any.
  std::string target;
};

/// Those that came with the program.
std::vector<Sample> bundledSamples();

}  // namespace irscope
