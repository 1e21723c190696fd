#pragma once

#include <QMainWindow>

#include "app/common/commands.h"
#include "app/window/preferences.h"
#include "app/workbench/workbench.h"

class QLabel;
class QMimeData;
class QStackedWidget;
class QTabBar;

namespace irscope {

class Banner;
class WelcomePage;
class WorkbenchCommands;

/// The frame around the tabs: menus and status bar, and the ways to open and save something.
class MainWindow : public QMainWindow {
 public:
  /// Without a file for its preferences, it remembers nothing.
  explicit MainWindow(QString preferencesPath = {});
  ~MainWindow() override;

  /// The tab in front; while nothing is open, the one that will be first.
  Workbench& workbench() const { return *front_->bench; }
  Document& document() const { return workbench().document; }
  Selection& selection() const { return workbench().selection; }
  /// The error on show; empty if none.
  QString error() const;

  /// In a new tab, once it has been read. The one path may be a workspace's.
  void open(OpenRequest request);

  /// Handles events until no job is left.
  void settle();

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  struct Tab {
    Workbench* bench = nullptr;
    WorkbenchCommands* commands = nullptr;
    /// Where it was read from or last saved as a workspace, if anywhere.
    QString workspacePath;
  };

  // In main_window_menus.cpp.
  void addFileMenu();
  void addHelpMenu();
  void listRecentFiles();
  void askToOpen(bool folder);
  void askToSave();
  void showPalette();

  Tab& vacantTab();
  void adopt(Tab& tab);
  void bringToFront(Tab& tab);
  void closeTab(int index);
  void updateState();

  void openFile(const QString& path);
  void openDropped(const QMimeData& data);
  void openOrAddReports(std::vector<std::string> paths);
  void openWorkspace(const QString& path);
  void restore(const QString& path, const Workspace& workspace);
  void askAboutPython(const QString& path, const Workspace& workspace);
  void saveWorkspace(const QString& path);
  void remember(const QString& path);
  void announce(const QString& message);

  Jobs jobs_;
  Job reading_;
  Job saving_;
  QString preferencesPath_;
  Preferences preferences_;
  Commands commands_;
  QMenuBar* menus_;
  QMenu* recentMenu_ = nullptr;
  QAction* helpMenu_ = nullptr;
  QTabBar* tabBar_;
  QTabBar* modes_;
  Banner* banner_;
  QLabel* position_;
  QStackedWidget* pages_;
  WelcomePage* welcome_ = nullptr;

  /// Those with a document, as the tab bar lists them.
  std::vector<std::unique_ptr<Tab>> tabs_;
  /// Where the next document opens. It joins the others only if that succeeds.
  std::unique_ptr<Tab> vacant_;
  Tab* front_ = nullptr;
};

}  // namespace irscope
