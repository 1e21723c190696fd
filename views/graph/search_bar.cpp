#include "views/graph/search_bar.h"

#include <QLineEdit>
#include <QShortcut>
#include <QToolButton>

#include <algorithm>

#include "views/common/icons.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/graph/node_search.h"

namespace irscope {

SearchBar::SearchBar(Selection& selection, Jobs& jobs)
    : selection_(selection),
      query_(new QLineEdit),
      count_(plainLabel({}, Tone::Muted)),
      searching_(jobs, "Searching") {
  query_->setAccessibleName("Search the graph");
  query_->setPlaceholderText("Name, op, 64x56, f16 or group=32");
  query_->setToolTip(
      plainTooltip("Every word must match. To say where, write\nname:stem  op:conv  shape:64x56  "
                   "dtype:f16  attr:strides=2"));
  QHBoxLayout* row = addHeader(stackIn(this));
  row->setSpacing(3);
  row->addWidget(query_, 1);
  row->addWidget(count_);
  row->addWidget(toolButton(Glyph::Up, "Previous node (Shift+Enter)", [this] { step(-1); }));
  row->addWidget(toolButton(Glyph::Down, "Next node (Enter)", [this] { step(1); }));
  row->addWidget(toolButton(Glyph::Close, "Close the search (Esc)", [this] { dismiss(); }));
  hide();

  new QShortcut(Qt::SHIFT | Qt::Key_Return, query_, this, [this] { step(-1); }, Qt::WidgetShortcut);
  new QShortcut(Qt::Key_Escape, query_, this, [this] { dismiss(); }, Qt::WidgetShortcut);
  connect(query_, &QLineEdit::returnPressed, this, [this] { step(1); });
  connect(query_, &QLineEdit::textChanged, this, [this] { search(true); });
  connect(&selection, &Selection::stageShown, this, [this] {
    // Ids may mean other nodes now.
    found_ = nullptr;
    search(false);
  });
  connect(&selection, &Selection::selected, this, &SearchBar::updateCount);
}

void SearchBar::start() {
  show();
  query_->setFocus();
  query_->selectAll();
}

void SearchBar::dismiss() {
  query_->clear();
  emit dismissed();
  hide();
}

void SearchBar::search(bool selectsFirst) {
  if (query_->text().trimmed().isEmpty() || !selection_.snapshot()) {
    searching_.cancel();
    if (std::exchange(found_, nullptr)) emit foundChanged();
    return updateCount();
  }
  searching_.start(
      [snapshot = selection_.snapshot(), query = query_->text()](const Progress& progress) {
        return std::make_shared<const std::vector<NodeId>>(searchNodes(*snapshot, query, progress));
      },
      [this, selectsFirst](const NodeList& found) {
        found_ = found;
        emit foundChanged();
        if (selectsFirst && std::ranges::count(*found, selection_.node()) == 0) step(1);
        updateCount();
      });
}

void SearchBar::step(int direction) {
  if (!found_ || found_->empty()) return;
  const auto count = std::ssize(*found_);
  const auto current = std::ranges::find(*found_, selection_.node()) - found_->begin();
  const auto from = current == count && direction > 0 ? -1 : current;
  selection_.select((*found_)[(from + direction + count) % count]);
}

void SearchBar::updateCount() {
  if (!found_) return count_->clear();
  const auto current = std::ranges::find(*found_, selection_.node());
  count_->setText(current == found_->end()
                      ? qcat(' ', found_->size(), " found ")
                      : qcat(' ', current - found_->begin() + 1, " of ", found_->size(), ' '));
}

}  // namespace irscope
