#include "app/window/command_palette.h"

#include <QCoreApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>

#include <algorithm>

#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

class CommandPalette : public QFrame {
 public:
  CommandPalette(QWidget* window, std::vector<PaletteEntry> entries)
      : QFrame(window, Qt::Popup),
        entries_(std::move(entries)),
        field_(new QLineEdit),
        table_(new Table("Commands", {{""}, {"", 150}, {"", 160, Column::Kind::Number}})) {
    table_->keepOrder();
    setObjectName("palette");
    setAttribute(Qt::WA_DeleteOnClose);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(8, 8, 8, 8);
    column->addWidget(field_);
    column->addWidget(table_);
    field_->setAccessibleName("Command");
    field_->setPlaceholderText("Type a command, a panel, a target or a stage");
    field_->setMinimumHeight(30);
    field_->installEventFilter(this);
    table_->header()->hide();
    table_->setFocusPolicy(Qt::NoFocus);
    table_->setPlaceholder("Nothing matches.");

    connect(field_, &QLineEdit::textChanged, this, &CommandPalette::narrow);
    connect(field_, &QLineEdit::returnPressed, this, &CommandPalette::runChosen);
    connect(table_, &Table::clicked, this, &CommandPalette::runChosen);
    narrow();
    resize(std::min(660, window->width() - 40), std::min(420, window->height() - 100));
    move(window->mapToGlobal(QPoint((window->width() - width()) / 2, 64)));
    field_->setFocus();
  }

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() != QEvent::KeyPress) return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    const bool moves = key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp ||
                       key == Qt::Key_PageDown;
    if (moves) QCoreApplication::sendEvent(table_, event);
    return moves;
  }

 private:
  void narrow() {
    const QString typed = field_->text().simplified();
    const QStringList words = typed.split(' ');
    matches_.clear();
    for (const PaletteEntry& entry : entries_)
      if (std::ranges::all_of(words, [&](const QString& word) {
            return entry.text.contains(word, Qt::CaseInsensitive) ||
                   entry.place.contains(word, Qt::CaseInsensitive);
          }))
        matches_.push_back(&entry);
    std::ranges::stable_sort(matches_, {}, [&](const PaletteEntry* entry) {
      const auto isTyped = [&](const QString& text) {
        return text.compare(typed, Qt::CaseInsensitive) == 0;
      };
      return std::pair(!isTyped(entry->text) && !isTyped(entry->place),
                       !entry->text.startsWith(typed, Qt::CaseInsensitive));
    });
    table_->setRows(matches_.size(), [matches = matches_](size_t row) -> std::vector<Cell> {
      const PaletteEntry& entry = *matches[row];
      return {{entry.text}, {entry.place, Tone::Muted}, {entry.keys, Tone::Muted}};
    });
    if (!matches_.empty()) table_->setChosenRow(0);
  }

  void runChosen() {
    const auto row = table_->chosenRow();
    if (!row) return;
    close();
    matches_[*row]->run();
  }

  std::vector<PaletteEntry> entries_;
  std::vector<const PaletteEntry*> matches_;
  QLineEdit* field_;
  Table* table_;
};

}  // namespace

void showCommandPalette(QWidget* window, std::vector<PaletteEntry> entries) {
  (new CommandPalette(window, std::move(entries)))->show();
}

}  // namespace irscope
