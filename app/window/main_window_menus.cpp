#include <QClipboard>
#include <QDir>
#include <QGuiApplication>
#include <QMenuBar>
#include <QMimeData>
#include <QPointer>
#include <QTabBar>

#include "app/window/command_palette.h"
#include "app/window/help_dialogs.h"
#include "app/window/main_window.h"
#include "app/window/welcome_page.h"
#include "core/session/workspace.h"
#include "views/common/file_dialogs.h"
#include "views/common/strings.h"
#include "views/timeline/pass_list.h"

namespace irscope {
namespace {

QString menuTextOf(const QString& path) { return QDir(path).dirName().replace('&', "&&"); }

}  // namespace

void MainWindow::addFileMenu() {
  QMenu* menu = menus_->addMenu("&File");
  const auto isOpen = [this] { return document().timeline() != nullptr; };
  QAction* open =
      commands_.add(menu, "&Open…", {Qt::CTRL | Qt::Key_O}, {}, [this] { askToOpen(false); });
  commands_.add(menu, "Open &Folder…", {Qt::CTRL | Qt::SHIFT | Qt::Key_O}, {},
                [this] { askToOpen(true); });
  recentMenu_ = menu->addMenu("Open Recen&t");
  QMenu* samples = menu->addMenu("Open Sa&mple");
  for (const Sample& sample : bundledSamples())
    samples->addAction(menuTextOf(sample.path), this, [this, sample] { openFile(sample.path); });
  samples->setEnabled(!samples->isEmpty());
  QAction* paste = commands_.add(menu, "&Paste IR", {Qt::CTRL | Qt::Key_V}, {}, [this] {
    if (const QMimeData* data = QGuiApplication::clipboard()->mimeData()) return openDropped(*data);
    openDropped(QMimeData());
  });
  commands_.add(
      menu, "&Reload", {Qt::CTRL | Qt::Key_R},
      [this, isOpen] { return isOpen() && !document().timeline()->paths().empty(); },
      [this] { document().reload(); });
  welcome_ = new WelcomePage(open, paste);
  menu->addSeparator();

  commands_.add(menu, "&Save Workspace", {Qt::CTRL | Qt::Key_S}, isOpen, [this] {
    if (front_->workspacePath.isEmpty()) return askToSave();
    saveWorkspace(front_->workspacePath);
  });
  commands_.add(menu, "Save Workspace &As…", {Qt::CTRL | Qt::SHIFT | Qt::Key_S}, isOpen,
                [this] { askToSave(); });
  commands_.add(menu, "&Export the Stage…", {Qt::CTRL | Qt::Key_E}, isOpen,
                [this] { workbench().askToExport(document().stage()); });
  menu->addSeparator();

  const auto addTurn = [&](const QString& text, const QList<QKeySequence>& keys, int way) {
    commands_.add(
        menu, text, keys, [this] { return tabBar_->count() > 1; },
        [this, way] {
          const int count = tabBar_->count();
          tabBar_->setCurrentIndex((tabBar_->currentIndex() + way + count) % count);
        });
  };
  addTurn("&Next Tab", {Qt::CTRL | Qt::Key_Tab, Qt::CTRL | Qt::Key_PageDown}, 1);
  addTurn("Pre&vious Tab", {Qt::CTRL | Qt::SHIFT | Qt::Key_Tab, Qt::CTRL | Qt::Key_PageUp}, -1);
  commands_.add(menu, "&Close Tab", {Qt::CTRL | Qt::Key_W}, isOpen,
                [this] { closeTab(tabBar_->currentIndex()); });
  menu->addSeparator();
  commands_.add(menu, "&Quit", {Qt::CTRL | Qt::Key_Q}, {}, [this] { close(); });
}

void MainWindow::addHelpMenu() {
  QMenu* menu = menus_->addMenu("&Help");
  helpMenu_ = menu->menuAction();
  commands_.add(menu, "&Command Palette…", {Qt::CTRL | Qt::Key_K, Qt::CTRL | Qt::SHIFT | Qt::Key_P},
                {}, [this] { showPalette(); });
  commands_.add(menu, "&Keyboard Shortcuts", {Qt::Key_F1}, {},
                [this] { showShortcuts(this, listCommands(menus_->actions())); });
  commands_.add(menu, "&About irscope", {}, {}, [this] { showAbout(this); });
}

void MainWindow::listRecentFiles() {
  recentMenu_->clear();
  for (const QString& path : preferences_.recentFiles)
    recentMenu_->addAction(menuTextOf(path), this, [this, path] { openFile(path); })
        ->setStatusTip(path);
  recentMenu_->setEnabled(!recentMenu_->isEmpty());
  welcome_->setRecentFiles(preferences_.recentFiles);
}

void MainWindow::askToOpen(bool folder) {
  const QString start = QFileInfo(preferences_.recentFiles.value(0)).path();
  if (folder)
    return askForFolder(this, {.title = "Open a folder of dumps", .start = start},
                        [this](const QString& path) { openFile(path); });
  askForFiles(this, {.title = "Open a model, dumps or a workspace", .start = start},
              [this](const QStringList& paths) {
                OpenRequest request;
                for (const QString& path : paths) request.paths.push_back(path.toStdString());
                open(std::move(request));
              });
}

void MainWindow::askToSave() {
  askWhereToSave(this,
                 {.title = "Save the workspace",
                  .filters = qcat("Workspaces (*", kWorkspaceSuffix, ')'),
                  .start = document().pathBeside(kWorkspaceSuffix)},
                 [this](const QString& path) { saveWorkspace(path); });
}

void MainWindow::showPalette() {
  std::vector<PaletteEntry> entries;
  for (const ListedCommand& command : listCommands(menus_->actions()))
    if (command.isEnabled)
      entries.push_back(
          {command.text, command.menu, command.keys, [action = QPointer(command.action)] {
             if (action) action->trigger();
           }});
  if (const TimelinePtr& timeline = document().timeline())
    for (size_t stage = 0; stage < timeline->size(); ++stage)
      entries.push_back({shortStageName(timeline->headers()[stage].name),
                         qcat("Stage ", stage),
                         {},
                         [this, timeline, stage] {
                           if (document().timeline() == timeline) document().showStage(stage);
                         }});
  showCommandPalette(this, std::move(entries));
}

}  // namespace irscope
