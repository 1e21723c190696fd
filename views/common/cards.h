#pragma once

#include <QScrollArea>

#include <functional>
#include <vector>

#include "views/common/theme.h"

namespace irscope {

struct Card {
  struct Button {
    QString text;
    bool primary = false;
    std::function<void()> onClick;
  };

  Tone tone = Tone::Normal;
  QString headline;
  QString detail;
  /// A last line, in `noteTone`.
  QString note;
  std::vector<Button> buttons;
  Tone noteTone = Tone::Accent;
};

/// Sentences with buttons, one below the other.
class CardList : public QScrollArea {
 public:
  CardList();
  /// `placeholder` shows if there are no cards.
  void setCards(const std::vector<Card>& cards, const QString& placeholder);
};

}  // namespace irscope
