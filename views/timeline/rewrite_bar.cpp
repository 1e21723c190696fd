#include "views/timeline/rewrite_bar.h"

#include <QSlider>
#include <QToolButton>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/timeline/rewrite_steps.h"

namespace irscope {

RewriteBar::RewriteBar(Selection& selection)
    : selection_(selection),
      buttons_(new QHBoxLayout),
      slider_(new QSlider(Qt::Horizontal)),
      count_(plainLabel()),
      rule_(plainLabel({}, Tone::Accent)),
      nodes_(new ElidedLabel) {
  setAccessibleName("Rewrite");
  QHBoxLayout* row = addHeader(stackIn(this));
  row->parentWidget()->setProperty("accented", true);
  row->setContentsMargins(4, 0, 8, 0);
  row->setSpacing(8);
  buttons_->setSpacing(2);
  row->addLayout(buttons_);
  row->addWidget(slider_);
  row->addWidget(count_);
  row->addWidget(rule_);
  row->addWidget(nodes_, 1);
  nodes_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  rule_->setFont(uiFont(13, QFont::Medium));
  slider_->setAccessibleName("Rewrites made");
  slider_->setFixedWidth(120);
  slider_->setFocusPolicy(Qt::TabFocus);
  hide();

  connect(&selection_, &Selection::stageShown, this, &RewriteBar::showStage);
  connect(slider_, &QSlider::valueChanged, this, &RewriteBar::rewritesChosen);
}

void RewriteBar::addCommand(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setFocusPolicy(Qt::TabFocus);
  buttons_->addWidget(button);
}

void RewriteBar::showStage() {
  const Snapshot& snapshot = *selection_.snapshot();
  const std::optional<size_t>& done = snapshot.place.rewrites;
  setVisible(done.has_value());
  if (!done) return;
  const size_t total = snapshot.stage->history.rewrites.size();
  if (!slider_->isSliderDown()) {
    const QSignalBlocker quiet(slider_);
    slider_->setRange(0, static_cast<int>(total));
    slider_->setValue(static_cast<int>(*done));
  }
  const Rewrite* rewrite = snapshot.rewrite();
  count_->setText(
      rewrite ? qcat("Rewrite ", *done, " of ", total)
              : qcat("Before the first of ", counted(static_cast<int64_t>(total), "rewrite")));
  rule_->setText(rewrite ? abridged(qstr(rewrite->rule), 40) : QString());
  nodes_->setText(rewrite ? abridged(qstr(describeRewrite(snapshot)), 600) : QString());
}

}  // namespace irscope
