#pragma once

#include <QKeySequence>
#include <QObject>

#include <functional>
#include <vector>

class QAction;
class QMenu;

namespace irscope {

/// Makes menu items, and enables each only while it can be used.
class Commands : public QObject {
 public:
  using Condition = std::function<bool()>;

  using QObject::QObject;

  /// Without a condition, it can always be used.
  QAction* add(QMenu* menu, const QString& text, const QList<QKeySequence>& keys,
               Condition condition, const std::function<void()>& run);
  void enableWhen(QAction* action, Condition condition);
  void update() const;

 private:
  std::vector<std::pair<QAction*, Condition>> conditional_;
};

/// A menu item, with the way to it.
struct ListedCommand {
  /// "View › Theme".
  QString menu;
  /// Without the mnemonic's ampersand.
  QString text;
  QString keys;
  QAction* action = nullptr;
  /// Whether it and all the menus on the way are.
  bool isEnabled = true;
};

/// Those in the menus that `actions` stand for, at any depth, in order.
std::vector<ListedCommand> listCommands(const QList<QAction*>& actions);

}  // namespace irscope
