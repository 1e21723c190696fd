#include "views/common/icons.h"

#include <QIconEngine>
#include <QPainter>

#include "views/common/theme.h"

namespace irscope {
namespace {

/// On a grid of 16 by 16.
QList<QPolygonF> strokesOf(Glyph glyph) {
  using Points = QList<QPointF>;
  switch (glyph) {
    case Glyph::Open:
      return {Points{{2, 3}, {6, 3}, {8, 5}, {14, 5}, {14, 13}, {2, 13}, {2, 3}}};
    case Glyph::Left:
      return {Points{{10, 3}, {5, 8}, {10, 13}}};
    case Glyph::Right:
      return {Points{{6, 3}, {11, 8}, {6, 13}}};
    case Glyph::Up:
      return {Points{{3, 10}, {8, 5}, {13, 10}}};
    case Glyph::Down:
      return {Points{{3, 6}, {8, 11}, {13, 6}}};
    case Glyph::Run:
      return {Points{{4, 3}, {12, 8}, {4, 13}, {4, 3}}};
    case Glyph::Fit:
      return {Points{{3, 6}, {3, 3}, {6, 3}}, Points{{10, 3}, {13, 3}, {13, 6}},
              Points{{13, 10}, {13, 13}, {10, 13}}, Points{{6, 13}, {3, 13}, {3, 10}}};
    case Glyph::Plus:
      return {Points{{3, 8}, {13, 8}}, Points{{8, 3}, {8, 13}}};
    case Glyph::Minus:
      return {Points{{3, 8}, {13, 8}}};
    case Glyph::Search:
      return {Points{{10.5, 10.5}, {14, 14}}};
    case Glyph::Close:
      return {Points{{4, 4}, {12, 12}}, Points{{12, 4}, {4, 12}}};

    case Glyph::Back:
      return {Points{{7, 4}, {3, 8}, {7, 12}}, Points{{3, 8}, {13, 8}}};
    case Glyph::Forward:
      return {Points{{9, 4}, {13, 8}, {9, 12}}, Points{{13, 8}, {3, 8}}};
    case Glyph::StepInto:
      return {Points{{5, 7}, {8, 10}, {11, 7}}, Points{{8, 2}, {8, 10}}, Points{{4, 14}, {12, 14}}};
    case Glyph::StepOut:
      return {Points{{5, 5}, {8, 2}, {11, 5}}, Points{{8, 2}, {8, 10}}, Points{{4, 14}, {12, 14}}};
    case Glyph::RunOn:
      return {Points{{3, 4}, {7, 8}, {3, 12}}, Points{{7, 4}, {11, 8}, {7, 12}},
              Points{{13.5, 4}, {13.5, 12}}};

    case Glyph::Columns:
      return {Points{{2, 3}, {14, 3}, {14, 13}, {2, 13}, {2, 3}}, Points{{8, 3}, {8, 13}}};
    case Glyph::Panels:
      return {Points{{2, 3}, {14, 3}, {14, 13}, {2, 13}, {2, 3}}, Points{{6, 3}, {6, 13}},
              Points{{6, 9}, {14, 9}}};
    case Glyph::Export:
      return {Points{{5, 5}, {8, 2}, {11, 5}}, Points{{8, 2}, {8, 10}},
              Points{{3, 10}, {3, 14}, {13, 14}, {13, 10}}};
    case Glyph::File:
      return {Points{{4, 2}, {9, 2}, {12.5, 5.5}, {12.5, 14}, {4, 14}, {4, 2}},
              Points{{9, 2}, {9, 5.5}, {12.5, 5.5}}};

    case Glyph::Focus:
      return {Points{{8, 2}, {8, 5}}, Points{{8, 11}, {8, 14}}, Points{{2, 8}, {5, 8}},
              Points{{11, 8}, {14, 8}}, Points{{7.9, 8}, {8.1, 8}}};
    case Glyph::Layers:
      return {Points{{8, 2.5}, {14, 6}, {8, 9.5}, {2, 6}, {8, 2.5}},
              Points{{2, 10}, {8, 13.5}, {14, 10}}};
  }
  return {};
}

class GlyphEngine : public QIconEngine {
 public:
  explicit GlyphEngine(Glyph glyph) : glyph_(glyph) {}

  QIconEngine* clone() const override { return new GlyphEngine(glyph_); }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap pixmap(size);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    paint(&painter, pixmap.rect(), mode, state);
    return pixmap;
  }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State) override {
    const QColor colour = colourIn(mode);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->translate(rect.topLeft());
    painter->scale(rect.width() / 16.0, rect.height() / 16.0);
    painter->setPen(QPen(colour, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    if (glyph_ == Glyph::Search) painter->drawEllipse({7, 7}, 4.8, 4.8);
    painter->setBrush(colour);
    for (const QPolygonF& stroke : strokesOf(glyph_)) {
      if (glyph_ == Glyph::Run) painter->drawPolygon(stroke);
      painter->drawPolyline(stroke);
    }
    painter->restore();
  }

 private:
  QColor colourIn(QIcon::Mode mode) const {
    if (mode == QIcon::Disabled) return mix(theme().window, theme().text, 0.25);
    if (glyph_ == Glyph::Run) return theme().surface;
    return mix(theme().text, theme().muted, 0.6);
  }

  Glyph glyph_;
};

}  // namespace

QIcon iconOf(Glyph glyph) { return QIcon(new GlyphEngine(glyph)); }

}  // namespace irscope
