#include "views/text/typesetter.h"

#include <QGlyphRun>
#include <QPainter>

#include <algorithm>

#include "views/common/icons.h"
#include "views/common/strings.h"
#include "views/common/theme.h"
#include "views/text/text_rows.h"

namespace irscope {

Typesetter::Typesetter() {
  QString ascii;
  for (char16_t code = 0; code < 128; ++code) ascii += code < ' ' ? u' ' : code;
  faces_[0].font = faces_[1].font = codeFont();
  faces_[1].font.setWeight(QFont::DemiBold);
  for (Face& face : faces_) {
    face.raw = QRawFont::fromFont(face.font);
    if (face.raw.isValid()) face.glyphs = face.raw.glyphIndexesForString(ascii);
  }
  characterWidth_ = QFontMetricsF(font()).horizontalAdvance(QString(100, 'm')) / 100;
}

void Typesetter::add(std::string_view text, QPointF baseline, const QColor& colour, bool isStrong) {
  auto run = std::ranges::find_if(runs_, [&](const Run& other) {
    return other.isStrong == isStrong && other.colour == colour;
  });
  if (run == runs_.end()) run = runs_.insert(run, {colour, isStrong});
  const QList<quint32>& glyphs = faces_[isStrong ? 1 : 0].glyphs;
  for (; !text.empty(); baseline.rx() += characterWidth_) {
    const auto code = static_cast<unsigned char>(text.front());
    const size_t length = std::max<size_t>(byteOf(text, 1), 1);
    if (code >= glyphs.size()) {
      run->others.emplace_back(baseline, qstr(text.substr(0, length)));
    } else if (code > ' ') {
      run->glyphs << glyphs[code];
      run->positions << baseline;
    }
    text.remove_prefix(length);
  }
}

void Typesetter::flush(QPainter& painter) {
  for (const Run& run : std::exchange(runs_, {})) {
    const Face& face = faces_[run.isStrong ? 1 : 0];
    QGlyphRun glyphs;
    glyphs.setRawFont(face.raw);
    glyphs.setGlyphIndexes(run.glyphs);
    glyphs.setPositions(run.positions);
    painter.setPen(run.colour);
    if (!run.glyphs.isEmpty()) painter.drawGlyphRun({}, glyphs);
    painter.setFont(face.font);
    for (const auto& [baseline, character] : run.others) painter.drawText(baseline, character);
  }
}

}  // namespace irscope
