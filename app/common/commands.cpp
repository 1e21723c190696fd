#include "app/common/commands.h"

#include <QMenu>

namespace irscope {
namespace {

QString withoutMnemonic(QString text) {
  for (qsizetype at = text.indexOf('&'); at >= 0; at = text.indexOf('&', at + 1))
    text.remove(at, 1);
  return text;
}

void list(const QList<QAction*>& actions, const QString& menu, bool isEnabled,
          std::vector<ListedCommand>& into) {
  for (QAction* action : actions) {
    if (action->isSeparator() || !action->isVisible()) continue;
    const QString text = withoutMnemonic(action->text());
    if (action->menu()) {
      list(action->menu()->actions(), menu.isEmpty() ? text : menu + " › " + text,
           isEnabled && action->isEnabled(), into);
      continue;
    }
    QStringList keys;
    for (const QKeySequence& key : action->shortcuts().mid(0, 2))
      keys << key.toString(QKeySequence::NativeText);
    into.push_back({menu, text, keys.join("  or  "), action, isEnabled && action->isEnabled()});
  }
}

}  // namespace

QAction* Commands::add(QMenu* menu, const QString& text, const QList<QKeySequence>& keys,
                       Condition condition, const std::function<void()>& run) {
  QAction* action = menu->addAction(text, this, run);
  action->setShortcuts(keys);
  if (!keys.isEmpty())
    action->setToolTip(action->toolTip() + " (" + keys.front().toString(QKeySequence::NativeText) +
                       ')');
  if (condition) enableWhen(action, std::move(condition));
  return action;
}

void Commands::enableWhen(QAction* action, Condition condition) {
  conditional_.emplace_back(action, std::move(condition));
}

void Commands::update() const {
  for (const auto& [action, condition] : conditional_) action->setEnabled(condition());
}

std::vector<ListedCommand> listCommands(const QList<QAction*>& actions) {
  std::vector<ListedCommand> commands;
  list(actions, {}, true, commands);
  return commands;
}

}  // namespace irscope
