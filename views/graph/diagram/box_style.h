#pragma once

#include <QFont>

#include "views/graph/diagram/diagram.h"

namespace irscope {

enum class Face : uint8_t { Title, Detail, Code };

/// The measures that arranging and painting must agree on, in scene units.
struct BoxStyle {
  static constexpr double kPadding = 10;
  static constexpr double kTitleHeight = 26;
  static constexpr double kLineHeight = 15;
  static constexpr double kNameGap = 8;
  /// For the sign that a box can be entered or opened.
  static constexpr double kSignWidth = 16;
  static constexpr double kTabHeight = 20;
  /// "‹ 12 of 30 ›", with an arrow in each end.
  static constexpr double kStepperWidth = 92;
  static constexpr double kArrowWidth = 24;

  static QFont fontOf(Face face);
  static Face titleOf(const GraphBox& box) {
    return box.kind == BoxKind::Stub ? Face::Detail : Face::Title;
  }
  static Face linesOf(const GraphBox& box) {
    return box.kind == BoxKind::Block ? Face::Code : Face::Detail;
  }
  static bool hasSign(const GraphBox& box) { return box.inside || box.kind == BoxKind::Group; }

  static QRectF lineRect(const GraphBox& box, size_t line);
  /// The box with the titles of the open groups that it carries.
  static QRectF slotOf(const GraphBox& box) {
    return box.rect.adjusted(0, -kTabHeight * box.tabs, 0, 0);
  }
  static QRectF tabRect(const GraphBox& box, int tab);
  /// Within a tab, or the title row of a box.
  static QRectF stepperRect(const QRectF& row);
  /// The room that the mark of a quantised link takes at the end of its label.
  static double markWidthOf(const Link& link);
};

/// Adds up the widths of the characters, which is far quicker than shaping the text.
double widthOf(QStringView text, Face face);

/// Makes `text` one printable line that fits `room`, and gives its width.
double fitText(QString& text, Face face, double room, Qt::TextElideMode mode);

/// Fits the texts of a box, and gives its size.
QSizeF measure(GraphBox& box);

}  // namespace irscope
