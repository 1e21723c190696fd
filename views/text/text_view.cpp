#include "views/text/text_view.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QShortcut>
#include <QToolButton>

#include <algorithm>

#include "views/common/actions.h"
#include "views/common/icons.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/text/text_area.h"
#include "views/text/text_search.h"

namespace irscope {
namespace {

constexpr size_t kAnchorRows = 60;

/// ":134" asks for a line of the user's file.
std::optional<uint32_t> lineNumberIn(const QString& text) {
  bool isNumber = false;
  const uint32_t number = text.mid(1).toUInt(&isNumber);
  return text.startsWith(':') && isNumber ? std::optional(number) : std::nullopt;
}

QString countOf(size_t matches) { return qcat(matches, matches == kMaxMatches ? "+" : ""); }

}  // namespace

TextView::TextView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      area_(new TextArea(selection)),
      needle_(new QLineEdit),
      remark_(new ElidedLabel),
      searching_(jobs, "Searching the text"),
      aligning_(jobs, "Scrolling along") {
  needle_->setPlaceholderText("Find, or :line");
  needle_->setAccessibleName("Find");
  needle_->setMaximumWidth(190);
  needle_->addAction(iconOf(Glyph::Search), QLineEdit::LeadingPosition);
  remark_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  header->setSpacing(3);
  header->addWidget(remark_, 1);
  header->addWidget(needle_, 1);
  header->addWidget(toolButton(Glyph::Up, "Previous match (Shift+F3)", [this] { findAgain(-1); }));
  header->addWidget(toolButton(Glyph::Down, "Next match (F3)", [this] { findAgain(1); }));
  column->addWidget(area_);
  setFocusProxy(area_);
  addCommands();

  for (const QScrollBar* bar : {area_->verticalScrollBar(), area_->horizontalScrollBar()})
    connect(bar, &QScrollBar::valueChanged, this, [this] {
      if (!isAligning_) emit viewpointMoved(viewpoint());
    });
  connect(needle_, &QLineEdit::returnPressed, this, [this] { findAgain(1); });
  connect(needle_, &QLineEdit::textChanged, this, [this] { search(true); });
  connect(&selection, &Selection::stageShown, this, &TextView::showStage);
  connect(&selection, &Selection::selected, this, [this] {
    if (needle_->text().isEmpty()) remark_->clear();
  });
}

void TextView::addCommands() {
  addViewAction(*this, "text.definition", "Go to &Definition", {Qt::Key_F12}, [this] {
    if (!area_->goToDefinition()) remark_->setText("select a value first");
  });
  addViewAction(*this, "text.nextUse", "Go to the Next &Use", {Qt::SHIFT | Qt::Key_F12},
                [this] { goToNextUse(); });
  addViewAction(*this, "text.line", "Go to &Line…", {Qt::CTRL | Qt::Key_G}, [this] {
    needle_->setFocus();
    needle_->setText(":");
  });
  addViewSeparator(*this);
  addViewAction(*this, "text.fold", "&Fold or Unfold", {Qt::Key_Z},
                [this] { area_->toggleFoldOfSelection(); });
  addViewAction(*this, "text.foldAll", "Fold or Unfold &All", {Qt::SHIFT | Qt::Key_Z},
                [this] { area_->toggleAllFolds(); });

  auto* copy = new QAction("&Copy", area_);
  copy->setShortcut(QKeySequence::Copy);
  copy->setShortcutContext(Qt::WidgetShortcut);
  connect(copy, &QAction::triggered, this,
          [this] { QGuiApplication::clipboard()->setText(area_->markedText()); });
  area_->addAction(copy);
  area_->addActions(actions());
  area_->setContextMenuPolicy(Qt::ActionsContextMenu);

  const auto leave = [this] {
    needle_->clear();
    area_->setFocus();
  };
  new QShortcut(
      Qt::SHIFT | Qt::Key_Return, this, this, [this] { findAgain(-1); },
      Qt::WidgetWithChildrenShortcut);
  new QShortcut(Qt::Key_Escape, this, this, leave, Qt::WidgetWithChildrenShortcut);
}

void TextView::showStage() {
  const Viewpoint before = viewpoint();
  aligning_.cancel();
  {
    const QScopedValueRollback aligning(isAligning_, true);
    if (!area_->showStage()) setViewpoint(before);
  }
  search(false);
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
  for (size_t row = top; row < std::min(top + kAnchorRows, rows.size()); ++row)
    if (const NodeId node = TextRows::nodeOn(rows[row]); node != NodeId::None && !rows[row].removed)
      viewpoint.anchors.push_back(
          {node, QPoint(area_->horizontalScrollBar()->value(), static_cast<int>(row - top))});
  return viewpoint;
}

void TextView::setViewpoint(const Viewpoint& viewpoint) {
  const SnapshotPtr& snapshot = area_->rows().snapshot();
  if (!snapshot) return;
  const auto scrollTo = [this](const Viewpoint::Anchor& anchor) {
    const auto row = area_->rows().rowOf(anchor.node);
    if (!row) return false;
    const QScopedValueRollback aligning(isAligning_, true);
    area_->verticalScrollBar()->setValue(static_cast<int>(*row) - anchor.at.toPoint().y());
    area_->horizontalScrollBar()->setValue(anchor.at.toPoint().x());
    return true;
  };
  aligning_.cancel();
  if (sharesIds(viewpoint.place, snapshot->place) &&
      std::ranges::any_of(viewpoint.anchors, scrollTo))
    return;
  aligning_.start(
      [viewpoint, snapshot](const Progress& progress) {
        for (const auto& [node, at] : viewpoint.anchors) {
          const NodeId here = follow(viewpoint.place.at(node), snapshot->place, progress);
          if (here != NodeId::None) return Viewpoint::Anchor{here, at};
        }
        return Viewpoint::Anchor{};
      },
      scrollTo);
}

void TextView::search(bool goesToFirst) {
  const SnapshotPtr& snapshot = area_->rows().snapshot();
  const QString needle = needle_->text();
  searching_.cancel();
  area_->setMatches({});
  remark_->clear();
  if (!snapshot || needle.isEmpty() || needle == ":") return;
  if (const auto number = lineNumberIn(needle)) {
    if (goesToFirst && !area_->goToLine(*number)) remark_->setText("not in this stage");
    return;
  }
  searching_.start(
      [snapshot, needle = needle.toStdString()](const Progress& progress) {
        return findInStage(*snapshot, needle, progress);
      },
      [this, goesToFirst](const std::vector<TextRange>& matches) {
        area_->setMatches(matches);
        remark_->setText(countOf(matches.size()) + " found");
        if (goesToFirst) findAgain(0);
      });
}

void TextView::findAgain(int step) {
  const std::vector<TextRange>& matches = area_->matches();
  if (const auto index = area_->markNext(matches, step, true))
    remark_->setText(qcat(*index + 1, " of ") + countOf(matches.size()));
}

void TextView::goToNextUse() {
  if (!selection_.snapshot() || selection_.node() == NodeId::None)
    return remark_->setText("select a value first");
  const std::vector<TextRange> uses = findUses(*selection_.snapshot(), selection_.node());
  const auto index = area_->markNext(uses, 1, false);
  remark_->setText(index ? qcat("use ", *index + 1, " of ", uses.size()) : "it has no uses");
}

}  // namespace irscope
