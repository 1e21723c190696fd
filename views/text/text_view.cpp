#include "views/text/text_view.h"

#include <QAction>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QShortcut>
#include <QToolButton>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/text/text_area.h"

namespace irscope {

TextView::TextView(Selection& selection, Jobs& jobs)
    : area_(new TextArea(selection)),
      needle_(new QLineEdit),
      count_(plainLabel({}, Tone::Muted)),
      aligning_(jobs, "Scrolling along") {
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
    auto* shortcut = new QShortcut(key, this, react);
    shortcut->setContext(Qt::WidgetWithChildrenShortcut);
  };
  onKey(Qt::SHIFT | Qt::Key_Return, [this] { findAgain(-1); });
  onKey(Qt::Key_Escape, [this] {
    needle_->clear();
    area_->setFocus();
  });
  for (const QScrollBar* bar : {area_->verticalScrollBar(), area_->horizontalScrollBar()})
    connect(bar, &QScrollBar::valueChanged, this, [this] {
      if (!isAligning_) emit viewpointMoved(viewpoint());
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

Viewpoint TextView::viewpoint() const {
  const TextRows& rows = area_->rows();
  if (!rows.snapshot()) return {};
  Viewpoint viewpoint{rows.snapshot()->place};
  const auto top = static_cast<size_t>(area_->verticalScrollBar()->value());
  for (size_t row = top; row < std::min(top + 60, rows.size()); ++row) {
    if (rows[row].removed) continue;
    const auto spans = TextRows::spansOn(rows[row]);
    const auto own = std::ranges::find(spans, SpanKind::Definition, &Span::kind);
    if (own != spans.end())
      viewpoint.anchors.push_back(
          {own->node, QPoint(area_->horizontalScrollBar()->value(), static_cast<int>(row - top))});
  }
  return viewpoint;
}

void TextView::setViewpoint(const Viewpoint& viewpoint) {
  if (!area_->rows().snapshot()) return;
  aligning_.start(
      [viewpoint, snapshot = area_->rows().snapshot()](const Progress& progress) {
        for (const auto& [node, at] : viewpoint.anchors) {
          const NodeId here = follow(viewpoint.place.at(node), snapshot->place, progress);
          if (here != NodeId::None) return Viewpoint::Anchor{here, at};
        }
        return Viewpoint::Anchor{};
      },
      [this](const Viewpoint::Anchor& anchor) {
        const auto row = area_->rows().rowOf(anchor.node);
        if (!row) return;
        const QScopedValueRollback aligning(isAligning_, true);
        area_->verticalScrollBar()->setValue(static_cast<int>(*row) - anchor.at.toPoint().y());
        area_->horizontalScrollBar()->setValue(anchor.at.toPoint().x());
      });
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
