#pragma once

#include <QBoxLayout>
#include <QFrame>
#include <QLabel>

#include <functional>

#include "views/common/icons.h"
#include "views/common/theme.h"

class QComboBox;
class QMenu;
class QPushButton;
class QToolButton;

namespace irscope {

/// Never reads its text as HTML.
QLabel* plainLabel(const QString& text = {}, Tone tone = Tone::Normal);
void setTone(QWidget& widget, Tone tone);

/// Plain text that wraps, and that can be copied.
QLabel* paragraph(const QString& text, Tone tone = Tone::Normal);

/// Shape as well as colour, for those who cannot tell the colours apart.
QLabel* bulletFor(Tone tone);

/// One line of plain text that gives way when space is short.
class ElidedLabel : public QLabel {
 public:
  explicit ElidedLabel(Tone tone = Tone::Muted);
  QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
};

QToolButton* toolButton(Glyph glyph, const QString& tooltip, const std::function<void()>& onClick);
QToolButton* toolButton(Glyph glyph, const QString& tooltip, QMenu* menu);
QPushButton* pushButton(const QString& text, bool primary, const std::function<void()>& onClick);
/// Its width does not depend on its items, of which a log may give thousands.
QComboBox* comboBox(const QString& name, int characters);

/// A vertical layout without margins.
QVBoxLayout* stackIn(QWidget* panel);
/// Adds a strip for a panel's title and controls, and gives the layout for them.
QHBoxLayout* addHeader(QVBoxLayout* panel, const QString& title = {});

/// A message across the top of something. Hidden while it has none.
class Banner : public QFrame {
 public:
  explicit Banner(bool dismissable);
  void setMessage(const QString& message);
  /// With a button that deals with it.
  void setRequest(const QString& message, const QString& button, std::function<void()> onClick);
  QString message() const { return label_->text(); }

 private:
  QLabel* label_;
  QPushButton* button_;
  std::function<void()> onClick_;
};

}  // namespace irscope
