#include "views/graph/diagram/arrange.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "views/common/strings.h"
#include "views/graph/diagram/box_style.h"
#include "views/graph/layout/carry.h"

namespace irscope {
namespace {

/// In ranks. Nobody can follow a longer edge by eye, and each rank that it crosses slows `dot`.
constexpr int kMaxLinkSpan = 24;
constexpr double kLabelDrop = 13;
constexpr double kMaxLabelWidth = 240;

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
    ranks.push_back(std::max(rank, 0));
    return diagram.add(
        {.kind = BoxKind::Stub, .node = far.node, .title = title, .key = far.key + 1});
  };

  struct Exit {
    uint32_t stub = 0;
    int targets = 0;
  };
  std::map<uint32_t, Exit> exits;
  for (Link& link : std::exchange(diagram.links, {})) {
    if (std::abs(ranks[link.to] - ranks[link.from]) > kMaxLinkSpan) {
      if (link.isGhost) continue;
      diagram.cutLinks.emplace_back(link.from, link.to);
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

/// Each open group's title goes on its highest box.
void placeTabs(Diagram& diagram, const std::vector<int>& ranks) {
  auto& groups = diagram.groups;
  for (uint32_t index = 0; index < diagram.boxes.size(); ++index) {
    for (int group = diagram.boxes[index].group; group >= 0; group = groups[group].parent) {
      std::optional<uint32_t>& carrier = groups[group].box;
      if (!carrier || ranks[index] < ranks[*carrier]) carrier = index;
    }
  }
  for (uint32_t index = 0; index < diagram.boxes.size(); ++index) {
    GraphBox& box = diagram.boxes[index];
    std::vector<BoxGroup*> carried;
    for (int group = box.group; group >= 0; group = groups[group].parent)
      if (groups[group].box == index) carried.push_back(&groups[group]);
    for (BoxGroup* group : std::views::reverse(carried)) group->tab = box.tabs++;
  }
}

LayoutGraph measureAll(Diagram& diagram, const std::vector<int>& ranks, const Progress& progress) {
  LayoutGraph graph{.edges = edgesOf(diagram)};
  for (GraphBox& box : diagram.boxes) {
    progress.throwIfCancelled();
    graph.nodes.push_back({measure(box), ranks[graph.nodes.size()], box.key});
  }
  for (BoxGroup& group : diagram.groups) {
    if (!group.isOpen || !group.box) continue;
    QSizeF& size = graph.nodes[*group.box].size;
    const double title = fitText(group.title, Face::Detail, 200, Qt::ElideMiddle);
    const double stepper = group.stepsThrough ? BoxStyle::kStepperWidth + BoxStyle::kNameGap : 0;
    size = {std::max(size.width(), std::ceil(title) + stepper + 2 * BoxStyle::kSignWidth),
            size.height() + BoxStyle::kTabHeight};
  }
  return graph;
}

/// A box that needs a little less room keeps its width, and so its links keep their paths.
Precedent precedentFor(LayoutGraph& graph, const Diagram& previous, const BoxMatching& matching) {
  Precedent precedent{.nodes = std::vector<QRectF>(graph.nodes.size())};
  for (size_t index = 0; index < matching.size(); ++index) {
    const QRectF slot = BoxStyle::slotOf(previous.boxes[index]);
    if (!matching[index]) {
      precedent.vacated.push_back(slot);
      continue;
    }
    precedent.nodes[*matching[index]] = slot;
    double& width = graph.nodes[*matching[index]].size.rwidth();
    if (width < slot.width() && width > slot.width() - 40) width = slot.width();
  }
  const auto keyOf = [](uint32_t from, uint32_t to) { return size_t{from} << 32U | to; };
  KeyedQueue paths(previous.links.size(), [&](uint32_t index) {
    const auto from = matching[previous.links[index].from];
    const auto to = matching[previous.links[index].to];
    return from && to ? std::optional(keyOf(*from, *to)) : std::nullopt;
  });
  for (const Edge edge : graph.edges) {
    const auto link = paths.take(keyOf(edge.from, edge.to));
    precedent.edges.push_back(link ? previous.links[*link].path : QPainterPath());
  }
  return precedent;
}

/// Gaps stay where boxes have gone, until they would be most of the picture.
bool isWorthKeeping(const Diagram& previous, const Diagram& diagram, const BoxMatching& matching) {
  // A box of the outline would leave a large one.
  for (size_t index = 0; index < matching.size(); ++index)
    if (const int group = previous.boxes[index].closedGroup;
        !matching[index] && group >= 0 && !previous.groups[group].isAtom())
      return false;
  return !previous.degraded && !previous.provisional &&
         diagram.boxes.size() * 2 > previous.boxesWhenLaidOut;
}

void adopt(Diagram& diagram, const Layout& layout) {
  diagram.degraded = layout.degraded;
  diagram.provisional = layout.provisional;
  for (size_t index = 0; index < layout.nodes.size(); ++index) {
    GraphBox& box = diagram.boxes[index];
    box.rect = layout.nodes[index].adjusted(0, BoxStyle::kTabHeight * box.tabs, 0, 0);
    diagram.bounds |= layout.nodes[index];
  }
  std::vector<QRectF> reaches;
  for (size_t index = 0; index < layout.edges.size(); ++index) {
    diagram.links[index].path = layout.edges[index];
    diagram.bounds |=
        reaches.emplace_back(layout.edges[index].controlPointRect().adjusted(-1, -1, 1, 1));
  }
  diagram.boxBands = BandIndex(layout.nodes);
  diagram.linkBands = BandIndex(std::move(reaches));
}

/// The width, centred below a box, that it does not share with its neighbours.
double roomBelow(const Diagram& diagram, const QRectF& box) {
  double half = kMaxLabelWidth / 2;
  for (const uint32_t index :
       diagram.boxBands.meeting(box.adjusted(-kMaxLabelWidth, 0, kMaxLabelWidth, 0))) {
    const QRectF& other = diagram.boxes[index].rect;
    const double gap = std::max(other.left() - box.right(), box.left() - other.right());
    if (gap > 0) half = std::min(half, (box.width() + gap) / 2);
  }
  return 2 * half;
}

/// The names of sizes give way before any size is left out: "batch…×seque…×384".
double fitShape(QString& label, double room) {
  const QString whole = label;
  for (qsizetype length = 12; length >= 3 && widthOf(label, Face::Detail) > room; --length) {
    QStringList dims = whole.split(u'×');
    for (QString& dim : dims)
      if (!dim.isEmpty() && !dim.front().isDigit()) dim = abridged(dim, length);
    label = dims.join(u'×');
  }
  return fitText(label, Face::Detail, room, Qt::ElideRight);
}

/// A shape is written once, just below its source, however many links carry it. The differing
/// shapes of a node's several results are written where they arrive instead.
void placeLabels(Diagram& diagram) {
  std::vector<std::vector<Link*>> outgoing(diagram.boxes.size());
  for (Link& link : diagram.links)
    if (!link.label.isEmpty()) outgoing[link.from].push_back(&link);

  const auto place = [&](Link& link, QPointF centre, double room) {
    const double extra = 8 + BoxStyle::markWidthOf(link);
    link.labelRect.setSize({fitShape(link.label, room - extra) + extra, 14});
    link.labelRect.moveCenter(centre);
  };
  for (const std::vector<Link*>& links : outgoing) {
    if (links.empty()) continue;
    Link& first = *links.front();
    if (std::ranges::all_of(links, [&](const Link* link) {
          return link->label == first.label && link->quantisedTo == first.quantisedTo;
        })) {
      const QRectF& source = diagram.boxes[first.from].rect;
      place(first, {source.center().x(), source.bottom() + kLabelDrop}, roomBelow(diagram, source));
      continue;
    }
    for (Link* link : links)
      place(*link, link->path.currentPosition() - QPointF(0, kLabelDrop + 2),
            roomBelow(diagram, diagram.boxes[link->to].rect));
  }
}

/// Of two that overlap, the higher or the left one stays.
void dropCoveredLabels(Diagram& diagram) {
  std::vector<QRectF*> labels;
  for (Link& link : diagram.links)
    if (!link.labelRect.isNull()) labels.push_back(&link.labelRect);
  std::ranges::sort(labels, {},
                    [](const QRectF* rect) { return std::pair(rect->top(), rect->left()); });
  constexpr size_t kMaxCompared = 16;
  std::vector<QRectF> kept;
  for (QRectF* label : labels) {
    const auto covers = [&](const QRectF& other) {
      return other.intersects(label->adjusted(2, 2, -2, -2));
    };
    if (std::ranges::any_of(kept | std::views::reverse | std::views::take(kMaxCompared), covers))
      *label = {};
    else
      kept.push_back(*label);
  }
}

}  // namespace

BoxMatching arrange(Diagram& diagram, Graphviz& graphviz, const ArrangeOptions& options,
                    const Progress& progress) {
  std::vector<int> ranks = rankNodes(diagram.boxes.size(), edgesOf(diagram));
  cutLongLinks(diagram, ranks);
  placeTabs(diagram, ranks);
  const LayoutGraph graph = measureAll(diagram, ranks, progress);

  const Diagram* previous = options.previous;
  BoxMatching matching = previous ? matchBoxes(*previous, diagram, progress) : BoxMatching();
  std::optional<Layout> layout;
  if (previous && options.keepsPlaces && isWorthKeeping(*previous, diagram, matching)) {
    LayoutGraph carried = graph;
    const Precedent precedent = precedentFor(carried, *previous, matching);
    layout = carryOver(carried, precedent);
  }
  diagram.boxesWhenLaidOut = layout ? previous->boxesWhenLaidOut : diagram.boxes.size();
  adopt(diagram, layout ? *layout : layOut(graph, graphviz, progress, options.deadline));
  placeLabels(diagram);
  dropCoveredLabels(diagram);
  return matching;
}

}  // namespace irscope
