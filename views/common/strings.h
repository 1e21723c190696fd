#pragma once

#include <QString>

#include <string_view>

#include "core/support/text.h"

namespace irscope {

inline QString qstr(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// `cat`, for Qt.
template <typename... Parts>
QString qcat(const Parts&... parts) {
  return qstr(cat(parts...));
}

inline QString abridged(const QString& text, qsizetype length) {
  return text.size() <= length ? text : text.left(length - 1) + u'…';
}

/// Lets a long name wrap: before a capital, after a dot, and anywhere rather than not at all.
inline QString breakable(const QString& name) {
  constexpr qsizetype kLongestPiece = 14;
  QString result;
  qsizetype piece = 0;
  for (qsizetype at = 0; at < name.size(); ++at, ++piece) {
    const QChar before = at == 0 ? u' ' : name[at - 1];
    if (before == u' ' || before == u'-') {
      piece = 0;
    } else if (!name[at].isLowSurrogate() &&
               (piece >= kLongestPiece || before == u'.' || before == u'_' ||
                (before.isLower() && name[at].isUpper()))) {
      result += QChar(0x200B);
      piece = 0;
    }
    result += name[at];
  }
  return result;
}

/// The window has a button where the command line has flags.
inline QString withoutFlags(QString advice) { return advice.remove(", with --dim or --shape"); }

/// Qt guesses whether a tooltip is HTML, and names come from strangers' files.
inline QString plainTooltip(const QString& text) {
  if (text.isEmpty()) return {};
  const QString style = text.size() > 80 ? "pre-wrap" : "pre";
  return "<p style='white-space:" + style + "'>" + abridged(text, 2000).toHtmlEscaped() + "</p>";
}

/// "1×3×64×64".
template <typename Extents>
QString extentsLabel(const Extents& extents) {
  return extents.empty() ? QString("scalar") : qstr(join(extents, "×"));
}

inline QString timeText(double milliseconds) {
  return qstr(milliseconds < 1 ? fixed(milliseconds * 1000, milliseconds < 0.01 ? 1 : 0) + " µs"
                               : fixed(milliseconds, 2) + " ms");
}

}  // namespace irscope
