#include "views/text/text_view.h"

#include <QAction>
#include <QLineEdit>
#include <QToolButton>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/text/text_area.h"

namespace irscope {

TextView::TextView(Selection& selection)
    : area_(new TextArea(selection)), needle_(new QLineEdit), count_(plainLabel({}, Tone::Muted)) {
  needle_->setPlaceholderText("Find");
  needle_->setAccessibleName("Find");
  needle_->setMaximumWidth(190);
  needle_->addAction(iconOf(Glyph::Search), QLineEdit::LeadingPosition);

  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column, "Text");
  header->setSpacing(3);
  header->addStretch(1);
  header->addWidget(count_);
  header->addWidget(needle_);
  header->addWidget(toolButton(Glyph::Up, "Previous match (Shift+F3)", [this] { findAgain(-1); }));
  header->addWidget(toolButton(Glyph::Down, "Next match (F3)", [this] { findAgain(1); }));
  column->addWidget(area_);
  setFocusProxy(area_);

  const auto onKey = [this](const QKeySequence& key, const auto& react) {
    QAction* action = addAction(QString(), key);
    action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    connect(action, &QAction::triggered, this, react);
  };
  onKey(Qt::SHIFT | Qt::Key_Return, [this] { findAgain(-1); });
  onKey(Qt::Key_Escape, [this] {
    needle_->clear();
    area_->setFocus();
  });
  connect(needle_, &QLineEdit::returnPressed, this, [this] { findAgain(1); });
  connect(needle_, &QLineEdit::textChanged, this, [this] {
    search();
    findAgain(0);
  });
  connect(&selection, &Selection::stageShown, this, &TextView::search);
}

void TextView::startSearch() {
  needle_->setFocus();
  needle_->selectAll();
}

void TextView::search() {
  matches_ = area_->search(needle_->text());
  count_->setText(needle_->text().isEmpty() ? QString() : qcat(matches_, " found "));
}

void TextView::findAgain(int step) {
  if (const auto index = area_->goToMatch(step))
    count_->setText(qcat(*index + 1, " of ", matches_, ' '));
}

}  // namespace irscope
