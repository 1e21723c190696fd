#pragma once

#include <QAbstractButton>
#include <QStringList>

#include "app/window/main_window.h"
#include "app/workbench/dock.h"
#include "app/workbench/workbench.h"
#include "tests/support/checks.h"

namespace irscope {
class Table;
}

namespace irscope::test {

/// A window, worked with the mouse and the keyboard. Each gesture waits until it has settled. What
/// is not there to be clicked throws, and so fails the test.
class Driver {
 public:
  /// Without a file for its preferences, it remembers nothing.
  explicit Driver(const QString& preferencesPath = {});

  MainWindow window;
  /// The first tab.
  Workbench& bench = window.workbench();

  /// In the first tab, whatever it held.
  void open(const std::vector<std::string>& paths);
  /// On the window, which opens a tab for them.
  void drop(const std::vector<std::string>& paths);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const QString& text);
  /// By its text or its accessible name.
  void clickButton(const QWidget& within, const QString& text);
  /// The button of the card whose headline holds `words`.
  void clickCard(const QWidget& within, const QString& words, const QString& button);
  /// The row whose text in `column` is `text`.
  void clickRow(const QString& table, const QString& text, int column = 0);
  void togglePass(const QString& name);
  /// With the keyboard, in the combo box of that accessible name.
  void choose(const QString& box, const QString& item);
  /// The same in its open list, so that the items on the way are not chosen.
  void pick(const QString& box, const QString& item);
  /// From the command palette: the first that `words` find.
  void command(const QString& words);
  /// Types a path into the file dialog that is open.
  void answerDialog(const QString& path);
  void clickTab(const QString& text);
  /// By its key.
  void showPanel(const QString& name);
  /// In the inspector.
  void clickLink(const QString& text);
  void clickBox(const QString& table, const QString& text);
  /// After the signs of the boxes that hide it.
  void clickInGraph(NodeId node, bool twice = false);
  void clickInText(NodeId node);

  void returnToWindow();

  const Snapshot& snapshot() { return *window.selection().snapshot(); }
  NodeId node(const std::string& name);
  /// Empty if nothing is selected.
  std::string selectedName();
  bool graphShows(NodeId node);
  bool textShows(NodeId node);
  QString inspectorText() const;
  /// All the labels of a widget, one a line.
  static QString textOf(const QWidget& widget);

  Table& table(const QString& name) const;
  QStringList column(const QString& table, int column) const;
  QModelIndex row(const QString& table, const QString& text, int column = 0) const;

  /// Of the tab in front: the widget of that type and accessible name.
  template <typename Widget>
  Widget& find(const QString& name) const {
    return dynamic_cast<Widget&>(findWidget(name));
  }

 private:
  QWidget& findWidget(const QString& name) const;
  /// Shows the idle passes if need be, and scrolls there.
  QRect reachRow(const QString& table, const QString& text, int column);
  void click(QWidget* widget, QPoint point);
};

}  // namespace irscope::test
