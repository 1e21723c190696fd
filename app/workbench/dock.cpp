#include "app/workbench/dock.h"

#include <QStyle>
#include <QToolButton>

#include "views/common/icons.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {

Dock::Dock(const QString& name, QWidget* parent, QWidget* view, QWidget* accessory)
    : QDockWidget(name, parent),
      view_(view),
      title_(plainLabel(name)),
      hasAccessory_(accessory != nullptr) {
  setObjectName(name);
  setAccessibleName(name + " panel");

  auto* titleBar = new QWidget(this);
  QHBoxLayout* row = addHeader(stackIn(titleBar));
  header_ = row->parentWidget();
  header_->setToolTip("Drag to move the panel");
  title_->setFont(uiFont(13, QFont::Medium));
  row->addWidget(title_, 1);
  if (accessory) row->addWidget(accessory);
  row->addWidget(toolButton(Glyph::Close, "Close " + name, [this] { close(); }));
  setTitleBarWidget(titleBar);

  auto* holder = new QWidget(this);
  holder->setObjectName("page");
  holder->setMinimumSize(180, 90);
  stackIn(holder)->addWidget(view_);
  setWidget(holder);
  // A floating dock has no frame of the system's.
  connect(this, &QDockWidget::topLevelChanged, holder, [holder](bool floats) {
    holder->setContentsMargins(floats ? QMargins(1, 0, 1, 1) : QMargins());
    holder->setProperty("floating", floats);
    holder->style()->unpolish(holder);
    holder->style()->polish(holder);
  });
  view_->hide();
  // Qt moves a dock that is behind another off the screen, and still calls it visible.
  connect(this, &QDockWidget::visibilityChanged, view_, &QWidget::setVisible);
}

void Dock::setCount(size_t count) {
  setWindowTitle(count == 0 ? objectName() : objectName() + qcat(" (", count, ')'));
  title_->setText(windowTitle());
}

void Dock::bringForward() {
  show();
  raise();
}

void Dock::setTabbed(bool tabbed) {
  const bool hides = tabbed && !hasAccessory_;
  if (header_->isHidden() == hides) return;
  header_->setHidden(hides);
  titleBarWidget()->layout()->activate();
  layout()->invalidate();
}

}  // namespace irscope
