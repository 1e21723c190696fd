#pragma once

#include <QColor>
#include <QFont>
#include <QList>
#include <QPointF>
#include <QRawFont>

#include <array>
#include <string_view>
#include <vector>

class QPainter;

namespace irscope {

/// Collects monospaced text, and paints it in one go for each colour. Shaping each token by itself
/// would take most of a frame.
class Typesetter {
 public:
  Typesetter();

  const QFont& font() const { return faces_[0].font; }
  double characterWidth() const { return characterWidth_; }

  /// `text` is UTF-8, and each character takes one column.
  void add(std::string_view text, QPointF baseline, const QColor& colour, bool isStrong);
  /// Paints what was added, and forgets it.
  void flush(QPainter& painter);

 private:
  struct Face {
    QFont font;
    QRawFont raw;
    /// By ASCII code.
    QList<quint32> glyphs;
  };
  struct Run {
    QColor colour;
    bool isStrong = false;
    QList<quint32> glyphs;
    QList<QPointF> positions;
    /// Characters beyond ASCII, which may need another font.
    std::vector<std::pair<QPointF, QString>> others;
  };

  std::array<Face, 2> faces_;
  double characterWidth_ = 0;
  std::vector<Run> runs_;
};

}  // namespace irscope
