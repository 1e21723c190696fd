#pragma once

#include <QMainWindow>

#include "app/document.h"
#include "views/common/selection.h"

class QLabel;
class QMimeData;
class QStackedWidget;

namespace irscope {

class Banner;
class Workbench;

/// The frame around the workbench: menus, toolbar and status bar, and the ways to open something.
class MainWindow : public QMainWindow {
 public:
  MainWindow();
  ~MainWindow() override;

  Document& document() { return document_; }
  Selection& selection() { return selection_; }
  Workbench& workbench() const { return *workbench_; }
  /// The error on show; empty if none.
  QString error() const;

  /// Handles events until no job is left.
  void settle();

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  /// When an action can be used.
  enum class Needs : uint8_t { Nothing, Document, Model };

  QAction* addCommand(QMenu* menu, const QString& text, const QList<QKeySequence>& keys,
                      Needs needs, const std::function<void()>& run);
  void addFileMenu();
  void addViewMenu();
  void addPipelineMenu();
  void addToolBarItems();
  void updateState();

  void open(OpenRequest request);
  void openDropped(const QMimeData& data);
  void askToOpen(bool folder);
  void askToExport();
  void askToPin();
  void step(int direction);

  Jobs jobs_;
  Selection selection_;
  Document document_;
  Workbench* workbench_;
  Banner* banner_;
  QLabel* position_;
  QStackedWidget* pages_;
  QToolBar* toolBar_;
  std::vector<std::pair<QAction*, Needs>> commands_;
  struct {
    QAction* open;
    QAction* paste;
    QAction* previous;
    QAction* next;
    QAction* pin;
    QAction* run;
  } actions_{};
  /// Once the user has chosen a target, or none, the next document gets it too.
  bool targetWasChosen_ = false;
};

}  // namespace irscope
