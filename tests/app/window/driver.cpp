#include "tests/app/window/driver.h"

#include <QApplication>
#include <QComboBox>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QMimeData>
#include <QTabBar>
#include <QTest>
#include <QTextBrowser>

#include "core/compiler/ir/lookup.h"
#include "core/support/error.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/graph/graph_view.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"

namespace irscope::test {
namespace {

size_t offsetOf(const Snapshot& snapshot, NodeId node) {
  const Span* span = snapshot.listing->definitionOf(node);
  if (!span) fail("the node has no text");
  return span->begin;
}

}  // namespace

Driver::Driver(const QString& preferencesPath) : window(preferencesPath) {
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  window.resize(1600, 900);
  window.show();
  if (!QTest::qWaitForWindowActive(&window)) fail("the window did not open");
}

void Driver::open(const std::vector<std::string>& paths) {
  if (!bench.document.timeline()) return drop(paths);
  bench.document.open({.paths = paths});
  window.settle();
}

void Driver::drop(const std::vector<std::string>& paths) {
  QList<QUrl> urls;
  for (const std::string& path : paths) urls << QUrl::fromLocalFile(qstr(path));
  QMimeData data;
  data.setUrls(urls);
  QDragEnterEvent enter({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(&window, &enter);
  QDropEvent drop({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(&window, &drop);
  window.settle();
}

void Driver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QWidget* focus = QApplication::focusWidget();
  QTest::keyClick(focus ? focus : &window, key, modifiers);
  window.settle();
}

void Driver::type(const QString& text) {
  if (!QApplication::focusWidget()) fail("nothing has the focus");
  QTest::keyClicks(QApplication::focusWidget(), text);
  window.settle();
}

void Driver::click(QWidget* widget, QPoint point) {
  if (!widget->isVisible() || !widget->rect().contains(point)) fail("the target is out of sight");
  QTest::mouseClick(widget, Qt::LeftButton, {}, point);
  window.settle();
}

void Driver::clickButton(const QWidget& within, const QString& text) {
  for (auto* button : within.findChildren<QAbstractButton*>())
    if (button->isVisible() && (button->text().contains(text) || button->accessibleName() == text))
      return click(button, {8, button->height() / 2});
  fail("no button says ", text.toStdString());
}

void Driver::clickCard(const QWidget& within, const QString& words, const QString& button) {
  for (const auto* card : within.findChildren<QWidget*>("card"))
    if (card->isVisible() && card->accessibleName().contains(words))
      return clickButton(*card, button);
  fail("no card says ", words.toStdString(), " in:\n", textOf(within).toStdString());
}

QRect Driver::reachRow(const QString& name, const QString& text, int column) {
  if (table(name).isRowHidden(row(name, text, column).row(), {}))
    clickButton(window.workbench(), "Hide idle");
  // Rows above it may turn out to be idle once they are in sight.
  for (QRect before, now; true; before = now) {
    table(name).scrollTo(row(name, text, column));
    window.settle();
    if (table(name).isRowHidden(row(name, text, column).row(), {}))
      return reachRow(name, text, column);
    now = table(name).visualRect(row(name, text, column));
    if (now == before) return now;
  }
}

void Driver::clickRow(const QString& name, const QString& text, int column) {
  click(table(name).viewport(), reachRow(name, text, column).center());
}

void Driver::showPanel(const QString& name) {
  const auto& docks = window.workbench().docks.all();
  const auto number = std::ranges::find(docks, name, &Dock::objectName) - docks.begin() + 1;
  if (number > 10) return command(name);
  press(static_cast<Qt::Key>(Qt::Key_0 + number % 10), Qt::ControlModifier);
}

void Driver::togglePass(const QString& name) { clickBox("Passes", name); }

void Driver::clickBox(const QString& name, const QString& text) {
  const QRect cell = reachRow(name, text, 0);
  click(table(name).viewport(), {cell.left() + 15, cell.center().y()});
}

void Driver::command(const QString& words) {
  press(Qt::Key_K, Qt::ControlModifier);
  QWidget& field = findWidget("Command");
  QTest::keyClicks(&field, words);
  if (column("Commands", 0).isEmpty()) fail("no command matches ", words.toStdString());
  QTest::keyClick(&field, Qt::Key_Return);
  returnToWindow();
}

void Driver::answerDialog(const QString& path) {
  auto* dialog = window.findChild<QFileDialog*>();
  if (!dialog) fail("no file dialog is open");
  auto* name = dialog->findChild<QWidget*>("fileNameEdit");
  QTest::keyClick(name, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClicks(name, path);
  QTest::keyClick(name, Qt::Key_Return);
  returnToWindow();
}

/// Offscreen, no window manager hands the focus back.
void Driver::returnToWindow() {
  QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  if (!QApplication::activeModalWidget()) window.activateWindow();
  window.settle();
}

void Driver::clickTab(const QString& text) {
  for (auto* tabs : window.findChildren<QTabBar*>())
    for (int index = 0; tabs->isVisible() && index < tabs->count(); ++index)
      if (tabs->tabText(index).startsWith(text)) return click(tabs, tabs->tabRect(index).center());
  fail("no tab says ", text.toStdString());
}

void Driver::clickLink(const QString& text) {
  auto& browser = find<QTextBrowser>("Inspector");
  QTextCursor cursor(browser.document());
  do {
    cursor = browser.document()->find(text, cursor, QTextDocument::FindCaseSensitively);
  } while (!cursor.isNull() && !cursor.charFormat().isAnchor());
  if (cursor.isNull())
    fail("no link says ", text.toStdString(), " in: ", inspectorText().toStdString());
  cursor.setPosition(cursor.selectionStart() + 1);
  browser.setTextCursor(cursor);
  click(browser.viewport(), browser.cursorRect().center());
}

void Driver::choose(const QString& name, const QString& item) {
  auto& box = find<QComboBox>(name);
  const int wanted = box.findText(item, Qt::MatchEndsWith);
  if (wanted < 0) fail(name.toStdString(), " does not offer ", item.toStdString());
  for (int presses = 0; box.currentIndex() != wanted; ++presses) {
    if (presses > box.count()) fail(name.toStdString(), " does not move");
    QTest::keyClick(&box, wanted > box.currentIndex() ? Qt::Key_Down : Qt::Key_Up);
    window.settle();
  }
}

void Driver::pick(const QString& name, const QString& item) {
  auto& box = find<QComboBox>(name);
  const int wanted = box.findText(item);
  if (wanted < 0) fail(name.toStdString(), " does not offer ", item.toStdString());
  QTest::keyClick(&box, Qt::Key_Space);
  QTest::keyClick(box.view(), Qt::Key_Home);
  for (int presses = 0; presses < box.count() && box.view()->currentIndex().row() != wanted;
       ++presses)
    QTest::keyClick(box.view(), Qt::Key_Down);
  QTest::keyClick(box.view(), Qt::Key_Return);
  window.settle();
}

void Driver::clickInGraph(NodeId node, bool twice) {
  GraphCanvas& canvas = window.workbench().graph->canvas();
  for (canvas.reveal(node); canvas.diagram()->hides(node); canvas.reveal(node)) {
    const GraphBox& closed = *canvas.diagram()->boxOf(node);
    if (canvas.diagram()->groups[closed.closedGroup].kind == BoxGroup::Kind::Kernel) break;
    click(canvas.viewport(),
          canvas.toViewport(closed.rect.topRight() + QPointF(-14, 13)).toPoint());
  }
  const GraphBox* box = canvas.diagram()->boxOf(node);
  if (!box) fail("the node is not in the graph");
  const QPoint point = canvas.toViewport({box->rect.center().x(), box->rect.top() + 10}).toPoint();
  click(canvas.viewport(), point);
  if (twice) QTest::mouseDClick(canvas.viewport(), Qt::LeftButton, {}, point);
  window.settle();
}

void Driver::clickInText(NodeId node) {
  const TextArea& area = window.workbench().text->area();
  click(area.viewport(), area.pointOf(offsetOf(snapshot(), node)));
}

NodeId Driver::node(const std::string& name) {
  const NodeId found = findNode(snapshot().module(), name);
  if (found == NodeId::None) fail("no node is named ", name);
  return found;
}

std::string Driver::selectedName() {
  const Node* selected = snapshot().module().find(window.selection().node());
  return selected ? selected->name : "";
}

bool Driver::graphShows(NodeId node) {
  const GraphCanvas& canvas = window.workbench().graph->canvas();
  const GraphBox* box = canvas.diagram()->boxOf(node);
  return box && canvas.visibleRect().contains(box->rect.center());
}

bool Driver::textShows(NodeId node) {
  const TextArea& area = window.workbench().text->area();
  return area.viewport()->rect().contains(area.pointOf(offsetOf(snapshot(), node)));
}

QString Driver::inspectorText() const {
  return find<QTextBrowser>("Inspector").toPlainText().simplified();
}

QString Driver::textOf(const QWidget& widget) {
  QStringList lines;
  for (const auto* label : widget.findChildren<QLabel*>())
    if (label->isVisibleTo(&widget)) lines << label->text();
  return lines.join('\n');
}

QWidget& Driver::findWidget(const QString& name) const {
  const auto isOfFrontTab = [this](const QWidget& widget) {
    for (const QWidget* around = &widget; around; around = around->parentWidget())
      if (dynamic_cast<const Workbench*>(around)) return around == &window.workbench();
    return true;
  };
  for (auto* widget : window.findChildren<QWidget*>())
    if (widget->accessibleName() == name && isOfFrontTab(*widget)) return *widget;
  fail("no widget is named ", name.toStdString());
}

Table& Driver::table(const QString& name) const { return find<Table>(name); }

QStringList Driver::column(const QString& name, int column) const {
  const QAbstractItemModel& model = *table(name).model();
  QStringList texts;
  for (int row = 0; row < model.rowCount(); ++row)
    texts << model.index(row, column).data().toString();
  return texts;
}

QModelIndex Driver::row(const QString& name, const QString& text, int index) const {
  const qsizetype found = column(name, index).indexOf(text);
  if (found < 0) fail(name.toStdString(), " has no row ", text.toStdString());
  return table(name).model()->index(static_cast<int>(found), index);
}

}  // namespace irscope::test
