#include <map>

#include "views/common/strings.h"
#include "views/graph/export/export.h"
#include "views/graph/paint/picture.h"

namespace irscope {
namespace {

/// Graphviz refuses much longer strings.
constexpr qsizetype kMaxLabelLine = 500;

/// Graphviz reads backslashes and entities in a label.
QString escaped(const QString& text) {
  QString safe = abridged(text, kMaxLabelLine);
  for (QChar& character : safe)
    if (character.unicode() < ' ') character = ' ';
  return safe.replace('\\', R"(\\)").replace('"', R"(\")").replace('&', "&amp;");
}

QString labelOf(const GraphBox& box) {
  const QString lineEnd = box.kind == BoxKind::Block ? R"(\l)" : R"(\n)";
  QStringList lines{escaped(box.title)};
  if (!box.name.isEmpty()) lines << escaped(box.name);
  for (const BoxLine& line : box.lines) lines << escaped(line.text);
  return lines.join(lineEnd) + (box.kind == BoxKind::Block ? lineEnd : "");
}

QString statementFor(const Picture& picture, const GraphBox& box) {
  const Theme& theme = picture.theme;
  const QColor hue = picture.hueOf(box);
  QString attributes =
      QString(R"(fillcolor="%1", color="%2")")
          .arg(theme.tint(hue, 0.15).name(), (box.isOrigin ? theme.unknown : hue).name());
  if (box.kind == BoxKind::Port || box.kind == BoxKind::Stub) attributes += ", shape=ellipse";
  if (box.isGhost) attributes += R"(, style="rounded,dashed")";
  return qcat("  n", picture.diagram.indexOfBox(box), " [label=\"") + labelOf(box) + "\", " +
         attributes + "];\n";
}

}  // namespace

QByteArray dotOf(const Diagram& diagram) {
  const Emphasis plain;
  const Picture picture{diagram, plain, lightTheme()};
  QString dot =
      "digraph \"" + escaped(qstr(diagram.snapshot->header().name)) + "\" {\n" +
      "  node [shape=box, style=\"rounded,filled\", fontname=\"Helvetica\", fontsize=11];\n"
      "  edge [color=\"#8c95a4\", fontname=\"Helvetica\", fontsize=9];\n";
  std::map<int, QString> partitions;
  for (const GraphBox& box : diagram.boxes) {
    dot += statementFor(picture, box);
    if (box.partition >= 0) partitions[box.partition] += qcat(" n", diagram.indexOfBox(box), ';');
  }
  for (const auto& [index, members] : partitions)
    dot += qcat("  subgraph cluster_", index, " { label=\"partition ", index, "\";") + members +
           " }\n";
  for (const Link& link : diagram.links) {
    QStringList attributes;
    if (!link.label.isEmpty()) attributes << "label=\"" + escaped(link.label) + '"';
    if (link.tone == Tone::Unknown) attributes << "color=\"" + picture.theme.unknown.name() + '"';
    if (link.isGhost) attributes << "style=dashed";
    dot += qcat("  n", link.from, " -> n", link.to) +
           (attributes.isEmpty() ? "" : " [" + attributes.join(", ") + ']') + ";\n";
  }
  return (dot + "}\n").toUtf8();
}

}  // namespace irscope
