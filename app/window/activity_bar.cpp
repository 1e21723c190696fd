#include "app/window/activity_bar.h"

#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

#include "views/common/icons.h"
#include "views/common/jobs.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {

QWidget* makeActivityBar(Jobs& jobs) {
  QLabel* label = plainLabel({}, Tone::Muted);
  auto* progress = new QProgressBar;
  progress->setTextVisible(false);
  progress->setFixedWidth(140);
  QToolButton* cancel = toolButton(Glyph::Close, "Cancel", [&jobs] { jobs.cancelAll(); });
  cancel->setFixedSize(18, 18);

  auto* contents = new QWidget;
  auto* row = new QHBoxLayout(contents);
  row->setContentsMargins(0, 0, 4, 0);
  row->addWidget(label);
  row->addWidget(progress);
  row->addWidget(cancel);
  auto* bar = new QWidget;
  bar->setFixedHeight(18);
  stackIn(bar)->addWidget(contents);
  contents->hide();

  auto* poll = new QTimer(bar);
  poll->setInterval(200);
  QObject::connect(poll, &QTimer::timeout, bar, [=, &jobs] {
    const auto [activity, fraction] = jobs.status();
    label->setText(abridged(activity, 100));
    progress->setMaximum(fraction < 0 ? 0 : 100);
    progress->setValue(qRound(fraction * 100));
    contents->show();
  });
  QObject::connect(&jobs, &Jobs::busyChanged, bar, [=, &jobs] {
    if (jobs.isIdle()) {
      poll->stop();
      contents->hide();
    } else if (!poll->isActive()) {
      poll->start();
    }
  });
  return bar;
}

}  // namespace irscope
