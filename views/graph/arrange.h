#pragma once

#include <QFont>

#include "views/graph/diagram.h"

namespace irscope {

class Graphviz;

/// The measures that arranging and painting must agree on, in scene units.
struct BoxStyle {
  static constexpr double kPadding = 10;
  static constexpr double kTitleHeight = 26;
  static constexpr double kLineHeight = 15;
  static constexpr double kNameGap = 8;
  /// For the sign that a box can be entered.
  static constexpr double kEnterWidth = 16;

  QFont title = uiFont(13, QFont::Medium);
  QFont detail = uiFont(11);
  QFont code = codeFont(11);

  const QFont& titleOf(const GraphBox& box) const {
    return box.kind == BoxKind::Stub ? detail : title;
  }
  const QFont& linesOf(const GraphBox& box) const {
    return box.kind == BoxKind::Block ? code : detail;
  }
  static QRectF lineRect(const GraphBox& box, size_t line);
};

/// Turns very long links into stubs, fits the texts, and gives everything its place.
void arrange(Diagram& diagram, Graphviz& graphviz, const Progress& progress);

}  // namespace irscope
