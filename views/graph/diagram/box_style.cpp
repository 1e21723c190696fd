#include "views/graph/diagram/box_style.h"

#include <QFontMetricsF>

#include <array>
#include <cmath>

namespace irscope {
namespace {

constexpr char16_t kEllipsis = u'…';

double widthOf(QChar character, Face face) {
  using Latin = std::array<double, 256>;
  const auto measureLatin = [](Face of) {
    const QFontMetricsF metrics(BoxStyle::fontOf(of));
    Latin widths{};
    for (int code = ' '; code < static_cast<int>(widths.size()); ++code)
      if (QChar(code).isPrint()) widths[code] = metrics.horizontalAdvance(QChar(code));
    return widths;
  };
  static const std::array latin{measureLatin(Face::Title), measureLatin(Face::Detail),
                                measureLatin(Face::Code)};
  const auto index = static_cast<size_t>(face);
  if (character.unicode() < latin[index].size()) return latin[index][character.unicode()];
  if (character.isSurrogate()) return latin[index]['m'] * 0.7;

  thread_local std::array<std::unordered_map<char16_t, double>, 3> others;
  const auto [found, isNew] = others[index].try_emplace(character.unicode());
  if (isNew) found->second = QFontMetricsF(BoxStyle::fontOf(face)).horizontalAdvance(character);
  return found->second;
}

/// How many characters fit, counted from one end.
qsizetype fitting(QStringView text, Face face, double room, bool fromEnd) {
  qsizetype count = 0;
  const auto next = [&] { return text[fromEnd ? text.size() - 1 - count : count]; };
  while (count < text.size() && (room -= widthOf(next(), face)) >= 0) ++count;
  const bool splitsPair =
      count < text.size() && (fromEnd ? next().isHighSurrogate() : next().isLowSurrogate());
  return splitsPair ? std::max<qsizetype>(count - 1, 0) : count;
}

}  // namespace

QFont BoxStyle::fontOf(Face face) {
  if (face == Face::Code) return codeFont(11);
  QFont font = face == Face::Title ? uiFont(13, QFont::Medium) : uiFont(11);
  font.setKerning(false);
  return font;
}

QRectF BoxStyle::lineRect(const GraphBox& box, size_t line) {
  const double overlap = box.kind == BoxKind::Block ? -3 : 4;
  return {box.rect.left(),
          box.rect.top() + kTitleHeight - overlap + static_cast<double>(line) * kLineHeight,
          box.rect.width(), kLineHeight};
}

QRectF BoxStyle::tabRect(const GraphBox& box, int tab) {
  return {box.rect.left(), slotOf(box).top() + kTabHeight * tab, box.rect.width(), kTabHeight};
}

QRectF BoxStyle::stepperRect(const QRectF& row) {
  return {row.right() - kPadding - kSignWidth - kStepperWidth, row.top(), kStepperWidth,
          std::min(row.height(), kTitleHeight)};
}

double BoxStyle::markWidthOf(const Link& link) {
  return link.quantisedTo.isEmpty() ? 0 : widthOf(link.quantisedTo, Face::Detail) + 8;
}

double widthOf(QStringView text, Face face) {
  double width = 0;
  for (const QChar character : text) width += widthOf(character, face);
  return width;
}

double fitText(QString& text, Face face, double room, Qt::TextElideMode mode) {
  for (qsizetype at = 0; at < text.size(); ++at) {
    const QChar character = text.at(at);
    if (character.unicode() < ' ' || character.isNonCharacter()) text[at] = ' ';
  }
  if (fitting(text, face, room, false) < text.size()) {
    room -= widthOf(QChar(kEllipsis), face);
    const double headRoom =
        mode == Qt::ElideMiddle ? room / 2 : room * (mode == Qt::ElideRight ? 1 : 0);
    text = text.first(fitting(text, face, headRoom, false)) + kEllipsis +
           text.last(fitting(text, face, room - headRoom, true));
  }
  return widthOf(text, face);
}

QSizeF measure(GraphBox& box) {
  const bool isStub = box.kind == BoxKind::Stub;
  const bool isGroup = box.kind == BoxKind::Group;
  double width = fitText(box.title, BoxStyle::titleOf(box), isStub ? 150 : 230,
                         isGroup && box.name.isEmpty() ? Qt::ElideRight : Qt::ElideMiddle);
  // The end of a name such as "/encoder/layer.0/attention/MatMul" tells the most.
  if (box.hasStepper)
    width += BoxStyle::kNameGap + BoxStyle::kStepperWidth;
  else if (!box.name.isEmpty())
    width += BoxStyle::kNameGap + fitText(box.name, Face::Detail, 104, Qt::ElideLeft);
  if (BoxStyle::hasSign(box)) width += BoxStyle::kSignWidth;
  const double room = box.kind == BoxKind::Block ? 420 : std::max(width, isGroup ? 260.0 : 200.0);
  for (BoxLine& line : box.lines)
    width = std::max(width, fitText(line.text, BoxStyle::linesOf(box), room, Qt::ElideRight));

  const double lines = static_cast<double>(box.lines.size()) * BoxStyle::kLineHeight;
  // In steps, so that a node that is renumbered rarely changes its piece's layout.
  return {std::ceil((width + 2 * BoxStyle::kPadding) / 12) * 12,
          isStub ? 20 : BoxStyle::kTitleHeight + lines + (box.kind == BoxKind::Block ? 6 : 0)};
}

}  // namespace irscope
