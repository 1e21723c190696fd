#include "views/common/widgets.h"

#include <QComboBox>
#include <QEvent>
#include <QMenu>
#include <QPainter>
#include <QPushButton>
#include <QStyle>
#include <QToolButton>

#include "views/common/icons.h"
#include "views/common/strings.h"

namespace irscope {

QLabel* plainLabel(const QString& text, Tone tone) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setProperty("tone", static_cast<int>(tone));
  return label;
}

QLabel* paragraph(const QString& text, Tone tone) {
  QLabel* label = plainLabel(abridged(text, 1500), tone);
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QLabel* bulletFor(Tone tone) {
  const char* sign = "●";
  if (tone == Tone::Bad) sign = "✖";
  if (tone == Tone::Warning) sign = "▲";
  if (tone == Tone::Good) sign = "✔";
  QLabel* bullet = plainLabel(sign, tone);
  bullet->setFixedWidth(14);
  return bullet;
}

void setTone(QWidget& widget, Tone tone) {
  widget.setProperty("tone", static_cast<int>(tone));
  widget.style()->unpolish(&widget);
  widget.style()->polish(&widget);
}

ElidedLabel::ElidedLabel(Tone tone) {
  setTextFormat(Qt::PlainText);
  setProperty("tone", static_cast<int>(tone));
}

bool ElidedLabel::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) setToolTip(plainTooltip(text()));
  return QLabel::event(event);
}

void ElidedLabel::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  const QString shown =
      fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1);
  painter.drawText(contentsRect(), static_cast<int>(alignment()) | Qt::TextSingleLine, shown);
}

QToolButton* toolButton(Glyph glyph, const QString& tooltip, const std::function<void()>& onClick) {
  auto* button = new QToolButton;
  button->setIcon(iconOf(glyph));
  button->setToolTip(tooltip);
  button->setAccessibleName(tooltip);
  button->setFocusPolicy(Qt::TabFocus);
  QObject::connect(button, &QToolButton::clicked, button, onClick);
  return button;
}

QToolButton* toolButton(Glyph glyph, const QString& tooltip, QMenu* menu) {
  QToolButton* button = toolButton(glyph, tooltip, [] {});
  QObject::connect(button, &QToolButton::clicked, menu,
                   [=] { menu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
  return button;
}

QPushButton* pushButton(const QString& text, bool primary, const std::function<void()>& onClick) {
  auto* button = new QPushButton(text);
  button->setProperty("primary", primary);
  button->setFocusPolicy(Qt::TabFocus);
  QObject::connect(button, &QPushButton::clicked, button, onClick);
  return button;
}

QComboBox* comboBox(const QString& name, int characters) {
  auto* box = new QComboBox;
  box->setAccessibleName(name);
  box->setToolTip(name);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(characters);
  box->setMaxVisibleItems(24);
  box->setFocusPolicy(Qt::TabFocus);
  return box;
}

QVBoxLayout* stackIn(QWidget* panel) {
  auto* layout = new QVBoxLayout(panel);
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  return layout;
}

QHBoxLayout* addHeader(QVBoxLayout* panel, const QString& title) {
  auto* header = new QFrame;
  header->setObjectName("header");
  header->setFixedHeight(32);
  panel->addWidget(header);
  auto* row = new QHBoxLayout(header);
  row->setContentsMargins(10, 0, 4, 0);
  row->setSpacing(6);
  if (!title.isEmpty()) {
    QLabel* label = plainLabel(title);
    label->setFont(uiFont(13, QFont::Medium));
    row->addWidget(label);
  }
  return row;
}

Banner::Banner(bool dismissable)
    : label_(paragraph({})), button_(pushButton({}, true, [this] { onClick_(); })) {
  setObjectName("banner");
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(12, 6, 6, 6);
  row->addWidget(bulletFor(Tone::Bad));
  row->addWidget(label_, 1);
  row->addWidget(button_);
  if (dismissable) row->addWidget(toolButton(Glyph::Close, "Dismiss", [this] { setMessage({}); }));
  hide();
}

void Banner::setMessage(const QString& message) {
  label_->setText(abridged(message.section('\n', 0, 3), 600));
  button_->hide();
  setVisible(!message.isEmpty());
}

void Banner::setRequest(const QString& message, const QString& button,
                        std::function<void()> onClick) {
  setMessage(message);
  onClick_ = std::move(onClick);
  button_->setText(button);
  button_->show();
}

}  // namespace irscope
