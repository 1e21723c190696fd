#include "views/graph/arrange.h"

#include <QFontMetricsF>
#include <QHash>

#include <cmath>
#include <map>

#include "views/common/strings.h"
#include "views/graph/layout/layout.h"

namespace irscope {
namespace {

/// In ranks. Nobody can follow a longer edge by eye, and each rank that it crosses slows `dot`.
constexpr int kMaxLinkSpan = 24;
constexpr double kLabelDrop = 13;

std::vector<Edge> edgesOf(const Diagram& diagram) {
  std::vector<Edge> edges;
  edges.reserve(diagram.links.size());
  for (const Link& link : diagram.links) edges.push_back({link.from, link.to});
  return edges;
}

/// Each long link ends in a stub below its source, and starts again from one above its target.
void cutLongLinks(Diagram& diagram, std::vector<int>& ranks) {
  auto& boxes = diagram.boxes;
  const auto addStub = [&](const QString& direction, uint32_t farEnd, int rank) {
    const GraphBox& far = boxes[farEnd];
    const bool named = far.kind == BoxKind::Op && !far.name.isEmpty();
    const QString title =
        far.kind == BoxKind::Stub ? far.title : direction + (named ? far.name : far.title);
    boxes.push_back({.kind = BoxKind::Stub, .node = far.node, .title = title});
    ranks.push_back(std::max(rank, 0));
    return static_cast<uint32_t>(boxes.size() - 1);
  };

  struct Exit {
    uint32_t stub = 0;
    int targets = 0;
  };
  std::map<uint32_t, Exit> exits;
  for (Link& link : std::exchange(diagram.links, {})) {
    if (std::abs(ranks[link.to] - ranks[link.from]) > kMaxLinkSpan) {
      if (link.isGhost) continue;
      Exit& exit = exits[link.from];
      if (++exit.targets == 1) {
        exit.stub = addStub("to ", link.to, ranks[link.from] + 1);
        diagram.links.emplace_back(link).to = exit.stub;
      }
      link.from = addStub("from ", link.from, ranks[link.to] - 1);
    }
    diagram.links.push_back(std::move(link));
  }
  for (const auto& [source, exit] : exits)
    if (exit.targets > 1) boxes[exit.stub].title += qcat(" +", exit.targets - 1);
}

/// Shortens `text` to fit, and gives its width.
double fit(QString& text, const QFont& font, double room, Qt::TextElideMode mode) {
  const QFontMetricsF metrics(font);
  text.replace('\n', ' ');
  const double width = metrics.horizontalAdvance(text);
  if (width <= room) return width;
  text = metrics.elidedText(text, mode, room);
  return metrics.horizontalAdvance(text);
}

QSizeF measure(GraphBox& box, const BoxStyle& style) {
  const bool isStub = box.kind == BoxKind::Stub;
  double width = fit(box.title, style.titleOf(box), isStub ? 150 : 230, Qt::ElideMiddle);
  // The end of a name such as "/encoder/layer.0/attention/MatMul" tells the most.
  if (!box.name.isEmpty())
    width += BoxStyle::kNameGap + fit(box.name, style.detail, 104, Qt::ElideLeft);
  if (box.inside) width += BoxStyle::kEnterWidth;
  const double room = box.kind == BoxKind::Block ? 380 : std::max(width, 170.0);
  for (BoxLine& line : box.lines)
    width = std::max(width, fit(line.text, style.linesOf(box), room, Qt::ElideRight));

  const double lines = static_cast<double>(box.lines.size()) * BoxStyle::kLineHeight;
  // In steps, so that a node that is renumbered rarely changes its piece's layout.
  return {std::ceil((width + 2 * BoxStyle::kPadding) / 12) * 12,
          isStub ? 20 : BoxStyle::kTitleHeight + lines + (box.kind == BoxKind::Block ? 6 : 0)};
}

/// A shape is written once, just below its source, however many links carry it. The differing
/// shapes of a node's several results are written where they arrive instead.
void placeLabels(Diagram& diagram, const BoxStyle& style) {
  std::vector<std::vector<Link*>> outgoing(diagram.boxes.size());
  for (Link& link : diagram.links)
    if (!link.label.isEmpty()) outgoing[link.from].push_back(&link);

  const QFontMetricsF metrics(style.detail);
  const auto place = [&](Link& link, QPointF centre) {
    link.labelRect.setSize({metrics.horizontalAdvance(link.label) + 8, 14});
    link.labelRect.moveCenter(centre);
  };
  for (const std::vector<Link*>& links : outgoing) {
    if (links.empty()) continue;
    Link& first = *links.front();
    if (std::ranges::all_of(links, [&](const Link* link) { return link->label == first.label; })) {
      const QRectF& source = diagram.boxes[first.from].rect;
      place(first, {source.center().x(), source.bottom() + kLabelDrop});
      continue;
    }
    QRectF taken;
    for (Link* link : links) {
      place(*link, link->path.currentPosition() - QPointF(0, kLabelDrop + 2));
      if (taken.intersects(link->labelRect)) link->labelRect = {};
      if (!link->labelRect.isNull()) taken = link->labelRect;
    }
  }
}

}  // namespace

QRectF BoxStyle::lineRect(const GraphBox& box, size_t line) {
  const double overlap = box.kind == BoxKind::Block ? -3 : 4;
  return {box.rect.left(),
          box.rect.top() + kTitleHeight - overlap + static_cast<double>(line) * kLineHeight,
          box.rect.width(), kLineHeight};
}

void arrange(Diagram& diagram, Graphviz& graphviz, const Progress& progress) {
  std::vector<int> ranks = rankNodes(diagram.boxes.size(), edgesOf(diagram));
  cutLongLinks(diagram, ranks);

  const BoxStyle style;
  LayoutGraph graph{.edges = edgesOf(diagram)};
  for (GraphBox& box : diagram.boxes) {
    progress.throwIfCancelled();
    const size_t key = qHash(box.title + box.name);
    graph.nodes.push_back({measure(box, style), ranks[graph.nodes.size()], key});
  }

  const Layout layout = layOut(graph, graphviz, progress);
  diagram.degraded = layout.degraded;
  for (size_t index = 0; index < layout.nodes.size(); ++index) {
    diagram.boxes[index].rect = layout.nodes[index];
    diagram.bounds |= layout.nodes[index];
  }
  for (size_t index = 0; index < layout.edges.size(); ++index) {
    Link& link = diagram.links[index];
    link.path = layout.edges[index];
    link.bounds = link.path.controlPointRect().adjusted(-1, -1, 1, 1);
    diagram.bounds |= link.bounds;
  }
  placeLabels(diagram, style);
}

}  // namespace irscope
