#pragma once

#include "app/common/commands.h"
#include "core/compiler/timeline/capabilities.h"

namespace irscope {

class Document;
class Workbench;

/// The menus and the toolbar of one tab. It belongs to the workbench.
class WorkbenchCommands : public Commands {
 public:
  explicit WorkbenchCommands(Workbench& bench);

  /// For the menu bar, while this tab is in front.
  const QList<QAction*>& menus() const { return menus_; }

 private:
  QMenu* addMenu(const QString& title);
  void addEditMenu();
  void addViewMenu();
  void addModeCommands(QMenu* menu);
  void addPanelCommands(QMenu* menu);
  void addGoMenu();
  void addStepCommands(QMenu* menu);
  void addPipelineMenu();
  void addRunMenu();
  void addToolBar();
  void refresh();

  bool can(Can what) const;
  /// Of the pass on show.
  size_t rewriteCount() const;
  Condition whenOpen() const;
  Condition whenInLog() const;
  Condition whenItCan(Can what) const;

  Workbench& bench_;
  Document& document_;
  QList<QAction*> menus_;
  struct {
    QAction* back;
    QAction* forward;
    QAction* previous;
    QAction* next;
    QAction* stepInto;
    QAction* sideBySide;
    QAction* pin;
    QAction* run;
    QList<QAction*> panels;
  } actions_{};
};

}  // namespace irscope
