#include "views/timeline/stage_search.h"

#include <QComboBox>
#include <QLineEdit>

#include <algorithm>
#include <array>

#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

enum SearchMode : int { PassMode, OpMode, TextMode };

bool isPositive(int64_t count) { return count > 0; }

}  // namespace

StageSearch::StageSearch(Jobs& jobs)
    : mode_(comboBox("What to search the stages for", 3)),
      field_(new QLineEdit),
      outcome_(new ElidedLabel),
      counts_(jobs, "Searching the stages", [this] { showCounts(); }) {
  QVBoxLayout* column = stackIn(this);
  column->setContentsMargins(6, 2, 6, 4);
  column->setSpacing(3);
  auto* row = new QHBoxLayout;
  row->setSpacing(4);
  row->addWidget(mode_);
  row->addWidget(field_, 1);
  column->addLayout(row);
  column->addWidget(outcome_);
  mode_->addItems({"Pass", "Op", "Text"});
  field_->setAccessibleName("Search the stages");
  field_->setClearButtonEnabled(true);
  typing_.setSingleShot(true);
  typing_.setInterval(std::chrono::milliseconds(300));

  connect(&typing_, &QTimer::timeout, this, &StageSearch::start);
  connect(mode_, &QComboBox::currentIndexChanged, this, &StageSearch::start);
  connect(mode_, &QComboBox::activated, field_, qOverload<>(&QWidget::setFocus));
  connect(field_, &QLineEdit::textEdited, this, [this](const QString& text) {
    mode_->currentIndex() == PassMode || text.isEmpty() ? start() : typing_.start();
  });
  connect(field_, &QLineEdit::returnPressed, this, [this] {
    if (typing_.isActive()) return start();
    const std::vector<int64_t>& counts = counts_.items();
    if (const auto first = std::ranges::find_if(counts, isPositive); first != counts.end())
      emit stageChosen(first - counts.begin());
  });
}

void StageSearch::setTimeline(TimelinePtr timeline) {
  timeline_ = std::move(timeline);
  setVisible(timeline_->headers().front().dump.has_value());
  if (isHidden()) field_->clear();
  start();
}

void StageSearch::begin(const std::string& op) {
  if (!op.empty()) field_->setText(qstr(op));
  if (!op.empty() || mode_->currentIndex() == PassMode) mode_->setCurrentIndex(OpMode);
  field_->setFocus();
  field_->selectAll();
  start();
}

void StageSearch::start() {
  constexpr std::array kHints{"Filter by pass or function", "linalg.matmul, or Conv",
                              "Count in every stage"};
  const int mode = mode_->currentIndex();
  const QString text = mode == TextMode ? field_->text() : field_->text().trimmed();
  field_->setPlaceholderText(kHints.at(mode));
  typing_.stop();
  counts_.clear();
  words_ = mode == PassMode ? text.split(' ', Qt::SkipEmptyParts) : QStringList();
  query_.reset();
  if (mode != PassMode && !text.isEmpty()) {
    query_ = {mode == OpMode, text.toStdString()};
    counts_.start(
        [timeline = timeline_, query = *query_](const auto& tell, const Progress& progress) {
          timeline->count(query, [&](size_t, int64_t count) { tell(count); }, progress);
        });
  }
  showCounts();
}

void StageSearch::showCounts() {
  const std::vector<int64_t>& counts = counts_.items();
  highest_ = counts.empty() ? 0 : std::ranges::max(counts);
  const auto first = std::ranges::find_if(counts, isPositive) - counts.begin();
  const auto last =
      std::find_if(counts.rbegin(), counts.rend(), isPositive).base() - counts.begin() - 1;
  outcome_->setVisible(query_.has_value());
  outcome_->setText(!counts_.isComplete()
                        ? qcat("Searched ", counts.size(), " of ", timeline_->size(), " stages")
                    : highest_ == 0 ? QString("No stage has it.")
                                    : qcat("First in stage ", first, ", last in ", last, '.'));
  emit changed();
}

bool StageSearch::lets(const StageHeader& header) const {
  const QString text =
      qcat(header.name, ' ', header.pass(), ' ', header.dump ? header.dump->function : "");
  return std::ranges::all_of(
      words_, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

std::optional<int64_t> StageSearch::countAt(size_t stage) const {
  return stage < counts_.items().size() ? std::optional(counts_.items()[stage]) : std::nullopt;
}

bool StageSearch::staysAt(size_t stage) const {
  const auto before = timeline_->stageBefore(stage);
  return countAt(stage).value_or(-1) == (before ? countAt(*before) : 0);
}

}  // namespace irscope
