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
