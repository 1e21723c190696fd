#include "views/common/cards.h"

#include <QPushButton>
#include <QScrollBar>

#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

QWidget* widgetFor(const Card& card) {
  auto* frame = new QFrame;
  frame->setObjectName("card");
  frame->setAccessibleName(card.headline);
  auto* row = new QHBoxLayout(frame);
  row->setContentsMargins(8, 8, 8, 8);
  row->setSpacing(6);
  row->addWidget(bulletFor(card.tone), 0, Qt::AlignTop);

  auto* sentences = new QVBoxLayout;
  sentences->setSpacing(3);
  QLabel* headline = paragraph(card.headline, Tone::Normal);
  headline->setFont(uiFont(13, QFont::Medium));
  sentences->addWidget(headline);
  if (!card.detail.isEmpty()) sentences->addWidget(paragraph(card.detail, Tone::Muted));
  if (!card.note.isEmpty()) sentences->addWidget(paragraph(card.note, card.noteTone));
  row->addLayout(sentences, 1);

  if (card.buttons.empty()) return frame;
  auto* buttons = new QHBoxLayout;
  buttons->setSpacing(4);
  for (const Card::Button& button : card.buttons)
    buttons->addWidget(pushButton(button.text, button.primary, button.onClick));
  buttons->addStretch(1);
  sentences->addSpacing(2);
  sentences->addLayout(buttons);
  return frame;
}

}  // namespace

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
