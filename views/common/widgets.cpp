#include "views/common/widgets.h"

#include <QComboBox>
#include <QEvent>
#include <QPainter>
#include <QPushButton>
#include <QScrollBar>
#include <QStyle>
#include <QToolButton>

#include "views/common/strings.h"

namespace irscope {
namespace {

/// Shape as well as colour, for those who cannot tell the colours apart.
QLabel* bulletFor(Tone tone) {
  const char* sign = "●";
  if (tone == Tone::Bad) sign = "✖";
  if (tone == Tone::Warning) sign = "▲";
  if (tone == Tone::Good) sign = "✔";
  QLabel* bullet = plainLabel(sign, tone);
  bullet->setFixedWidth(14);
  return bullet;
}

QWidget* widgetFor(const Card& card) {
  auto* frame = new QFrame;
  frame->setObjectName("card");
  frame->setAccessibleName(card.headline);
  auto* row = new QHBoxLayout(frame);
  row->setContentsMargins(12, 8, 12, 8);
  row->setSpacing(8);
  row->addWidget(bulletFor(card.tone), 0, Qt::AlignTop);

  auto* sentences = new QVBoxLayout;
  sentences->setSpacing(3);
  QLabel* headline = paragraph(card.headline, Tone::Normal);
  headline->setFont(uiFont(13, QFont::Medium));
  sentences->addWidget(headline);
  if (!card.detail.isEmpty()) sentences->addWidget(paragraph(card.detail, Tone::Muted));
  if (!card.note.isEmpty()) sentences->addWidget(paragraph(card.note, card.noteTone));
  row->addLayout(sentences, 1);

  for (const Card::Button& button : card.buttons)
    row->addWidget(pushButton(button.text, button.primary, button.onClick), 0, Qt::AlignTop);
  return frame;
}

}  // namespace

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

CardList::CardList() {
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void CardList::setCards(const std::vector<Card>& cards, const QString& placeholder) {
  auto* page = new QWidget;
  page->setObjectName("page");
  QVBoxLayout* column = stackIn(page);
  for (const Card& card : cards) column->addWidget(widgetFor(card));
  if (cards.empty()) {
    QLabel* label = paragraph(placeholder, Tone::Muted);
    label->setAlignment(Qt::AlignCenter);
    column->addWidget(label, 1);
  } else {
    column->addStretch(1);
  }
  // Later, because one of its buttons may be what called us.
  const int scrolled = verticalScrollBar()->value();
  if (QWidget* old = takeWidget()) old->deleteLater();
  setWidget(page);
  verticalScrollBar()->setValue(scrolled);
}

}  // namespace irscope
