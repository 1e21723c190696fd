#include "views/graph/export/export.h"

#include <QFileInfo>

#include "core/support/error.h"
#include "views/common/strings.h"

namespace irscope {

std::string exportGraph(const DrawingOrder& order, Graphviz& graphviz, const std::string& path,
                        const Progress& progress) {
  const QString format = QFileInfo(qstr(path)).suffix().toLower();
  const auto scene = [&] { return draw(order, graphviz, progress).scene; };
  if (format == "svg") return svgOf(*scene(), false).toStdString();
  if (format == "png") return pngOf(*scene()).toStdString();
  if (format == "dot") return dotOf(draft(order, progress)).toStdString();
  if (format == "html") return pageOf(*scene(), progress).toStdString();
  fail(path, ": the graph is written as .svg, .png, .dot or .html");
}

QString escapedMarkup(const QString& text) {
  QString escaped = text.toHtmlEscaped();
  for (QChar& character : escaped) {
    const bool isControl = character.unicode() < ' ' && character != '\n' && character != '\t';
    if (isControl || character.isNonCharacter()) character = QChar::ReplacementCharacter;
  }
  return escaped;
}

}  // namespace irscope
