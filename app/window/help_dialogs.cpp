#include "app/window/help_dialogs.h"

#include <QDialog>
#include <QMessageBox>

#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

std::vector<ListedCommand> gestures() {
  return {{"Graph", "Pan", "Drag, or the wheel"},
          {"Graph", "Zoom", "Ctrl+wheel"},
          {"Graph", "Walk to a neighbour", "Arrow keys"},
          {"Graph", "Enter a call, a region or a group", "Double click  or  Enter"},
          {"Text", "Copy", "Ctrl+C"},
          {"Passes", "Switch a pass off or on", "Its box  or  Space"},
          {"Passes", "Open or close a nested pipeline", "Click  or  Left, Right"},
          {"Passes", "Step into a pass", "Double click  or  Enter"}};
}

}  // namespace

void showShortcuts(QWidget* window, std::vector<ListedCommand> commands) {
  std::erase_if(commands, [](const ListedCommand& command) { return command.keys.isEmpty(); });
  std::ranges::copy(gestures(), std::back_inserter(commands));
  auto* table = new Table("Shortcuts", {{"Where", 170}, {"Command"}, {"Keys", 210}});
  table->setRows(commands.size(), [commands](size_t row) -> std::vector<Cell> {
    return {{commands[row].menu, Tone::Muted}, {commands[row].text}, {commands[row].keys}};
  });

  auto* dialog = new QDialog(window);
  dialog->setWindowTitle("Keyboard shortcuts");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  stackIn(dialog)->addWidget(table);
  dialog->resize(700, std::min(760, window->height() - 80));
  dialog->show();
}

void showAbout(QWidget* window) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, "About irscope",
                              "irscope " IRSCOPE_VERSION "\nA debugger for ML compilation.",
                              QMessageBox::Close, window);
  box->setInformativeText(QString("Runs on Qt %1.").arg(qVersion()));
  box->setIconPixmap(window->windowIcon().pixmap(64));
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace irscope
