#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include <algorithm>
#include <cmath>

#include "core/support/error.h"
#include "views/common/strings.h"
#include "views/graph/export/export.h"
#include "views/graph/paint/diagram_painter.h"

namespace irscope {
namespace {

constexpr double kMargin = 24;
constexpr double kMinWidth = 420;
/// What Qt can paint on, and what viewers can open.
constexpr double kMaxSide = 32'000;
constexpr double kMaxPixels = 60e6;

/// The legend, and the diagram below it.
class Sheet {
 public:
  explicit Sheet(const Scene& scene)
      : scene_(scene),
        width_(std::max(scene.diagram->bounds.width(), kMinWidth)),
        legendHeight_(scene.legend.rowsFor(width_) * Legend::kRowHeight) {}

  QSize size() const {
    return QSizeF(width_ + 2 * kMargin,
                  legendHeight_ + scene_.diagram->bounds.height() + 3 * kMargin)
        .toSize();
  }

  /// From the scene to the sheet.
  QPointF offset() const {
    const QRectF& bounds = scene_.diagram->bounds;
    return {kMargin + width_ / 2 - bounds.center().x(), 2 * kMargin + legendHeight_ - bounds.top()};
  }

  void paint(QPaintDevice& device, double scale) const {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.fillRect(QRect({}, size()), scene_.theme.canvas);
    scene_.legend.paint(painter, {kMargin, kMargin, width_, legendHeight_}, scene_.theme);
    painter.translate(offset());
    paintDiagram(painter, scene_.picture(), scene_.diagram->bounds, scale);
  }

 private:
  const Scene& scene_;
  double width_;
  double legendHeight_;
};

/// Invisible shapes over the boxes, with the whole names as tooltips.
QByteArray hotSpotsOf(const Diagram& diagram, QPointF offset, bool linksToText) {
  QByteArray spots;
  for (const GraphBox& box : diagram.boxes) {
    const Node* node = diagram.nodeOf(box);
    if (!node) continue;
    const QRect rect = box.rect.translated(offset).toAlignedRect();
    QString spot = qcat("<rect x=\"", rect.x(), "\" y=\"", rect.y(), "\" width=\"", rect.width(),
                        "\" height=\"", rect.height(),
                        R"(" rx="6" fill="none" pointer-events="all"><title>)") +
                   escapedMarkup(qstr(describe(*node))) + "</title></rect>";
    if (linksToText && !box.isGhost) {
      const std::string id =
          diagram.boxOf(box.node) == &box ? cat(" id=\"g", indexOf(box.node), '"') : "";
      spot = qcat("<a", id, " href=\"#n", indexOf(box.node), "\">") + spot + "</a>";
    }
    spots += spot.toUtf8() + '\n';
  }
  return spots;
}

/// Qt repeats its whole state, font and all, for every shape, even where nothing is drawn.
QByteArray tidied(const QByteArray& svg) {
  QByteArray kept;
  for (qsizetype at = 0; at < svg.size();) {
    const qsizetype open = svg.indexOf("<g ", at);
    if (open < 0) return kept + svg.sliced(at);
    kept += svg.sliced(at, open - at);
    at = svg.indexOf('>', open) + 1;
    if (svg.sliced(at, std::min<qsizetype>(8, svg.size() - at)).trimmed().startsWith("</g>")) {
      at = svg.indexOf('>', at) + 1;
      continue;
    }
    const QByteArray tag = svg.sliced(open, at - open - 1);
    const qsizetype font = tag.indexOf("font-family");
    kept += (font < 0 ? tag : tag.first(font)).trimmed() + '>';
  }
  return kept;
}

}  // namespace

QByteArray svgOf(const Scene& scene, bool linksToText) {
  const Sheet sheet(scene);
  QBuffer buffer;
  QSvgGenerator generator;
  generator.setOutputDevice(&buffer);
  generator.setViewBox(QRect({}, sheet.size()));
  generator.setResolution(72);
  sheet.paint(generator, 1);

  // Qt's own opening gives the size in millimetres, and names fonts that few readers have.
  QByteArray body = tidied(buffer.data());
  body = body.sliced(body.indexOf("<defs>"));
  body.truncate(body.lastIndexOf("</svg>"));
  for (const char* byDefault : {R"( fill-opacity="1")", R"( stroke-opacity="1")",
                                R"( vector-effect="none")", R"( font-style="normal")"})
    body.replace(byDefault, "");
  for (const auto& [font, fallback] :
       {std::pair(uiFont(), "Arial, sans-serif"), std::pair(codeFont(), "monospace")}) {
    const QByteArray name = font.family().toUtf8();
    body.replace("font-family=\"" + name + '"', "font-family=\"" + name + ", " + fallback + '"');
  }
  const auto [width, height] = sheet.size();
  return QByteArray::fromStdString(cat(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", width,
                                       R"(" height=")", height, R"(" viewBox="0 0 )", width, ' ',
                                       height, "\">\n")) +
         body + hotSpotsOf(*scene.diagram, sheet.offset(), linksToText) + "</svg>\n";
}

QByteArray pngOf(const Scene& scene) {
  const Sheet sheet(scene);
  const QSizeF size = sheet.size();
  const double scale = std::min({2.0, kMaxSide / std::max(size.width(), size.height()),
                                 std::sqrt(kMaxPixels / size.width() / size.height())});
  QImage image((size * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
  if (image.isNull()) fail("there is no memory for a picture of this size; export an .svg instead");
  image.fill(scene.theme.canvas);
  sheet.paint(image, scale);
  QBuffer png;
  if (!image.save(&png, "PNG")) fail("cannot encode the picture");
  return png.data();
}

}  // namespace irscope
