#pragma once

#include <QAction>
#include <QWidget>

#include <functional>

namespace irscope {

/// Adds a command to `view.actions()`, where the window's menus and its palette find it.
inline QAction* addViewAction(QWidget& view, const QString& id, const QString& text,
                              const QList<QKeySequence>& keys, const std::function<void()>& run) {
  QAction* action = view.addAction(text);
  action->setObjectName(id);
  action->setShortcuts(keys);
  if (!keys.isEmpty())
    action->setToolTip(action->toolTip() + " (" + keys.front().toString(QKeySequence::NativeText) +
                       ')');
  QObject::connect(action, &QAction::triggered, &view, run);
  return action;
}

inline void addViewSeparator(QWidget& view) { view.addAction(QString())->setSeparator(true); }

}  // namespace irscope
