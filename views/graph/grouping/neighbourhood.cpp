#include <QHashFunctions>

#include <algorithm>
#include <map>

#include "views/common/strings.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

/// In links, upstream and downstream.
constexpr int kReach = 3;
/// A mask may feed thousands of layers.
constexpr size_t kMaxBranches = 12;

/// One way along the links.
struct Direction {
  LinkIndex links;
  uint32_t Link::* farEnd;
  const char* words;
};

void walk(const Diagram& diagram, const Direction& direction, uint32_t centre,
          std::map<uint32_t, uint32_t>& kept) {
  std::vector<uint32_t> front{centre};
  for (int step = 0; step < kReach; ++step) {
    for (const uint32_t box : std::exchange(front, {})) {
      const auto links = direction.links[box];
      for (const uint32_t link : links.first(std::min(links.size(), kMaxBranches))) {
        const uint32_t next = diagram.links[link].*direction.farEnd;
        if (!diagram.links[link].isGhost && kept.try_emplace(next).second) front.push_back(next);
      }
    }
  }
}

}  // namespace

void keepNeighbourhood(Diagram& diagram, uint32_t centre) {
  const size_t count = diagram.boxes.size();
  const std::array directions{Direction{{count, diagram.links, &Link::to}, &Link::from, "from "},
                              Direction{{count, diagram.links, &Link::from}, &Link::to, "to "}};
  // From the old index to the new.
  std::map<uint32_t, uint32_t> kept{{centre, 0}};
  for (const Direction& direction : directions) walk(diagram, direction, centre, kept);

  const std::vector<GraphBox> boxes = std::exchange(diagram.boxes, {});
  const std::vector<Link> links = std::exchange(diagram.links, {});
  const auto addLike = [&diagram](Link link, uint32_t from, uint32_t to) {
    link.from = from;
    link.to = to;
    diagram.links.push_back(std::move(link));
  };
  for (auto& [before, now] : kept) now = diagram.add(boxes[before]);
  for (const auto [before, now] : kept) {
    for (const Direction& direction : directions) {
      const bool isDownstream = direction.farEnd == &Link::to;
      std::vector<const Link*> hidden;
      for (const uint32_t index : direction.links[before]) {
        const Link& link = links[index];
        const auto far = kept.find(link.*direction.farEnd);
        if (link.isGhost) continue;
        if (far == kept.end()) hidden.push_back(&link);
        if (far != kept.end() && isDownstream) addLike(link, now, far->second);
      }
      if (hidden.empty()) continue;
      const GraphBox& far = boxes[hidden.front()->*direction.farEnd];
      const QString more = hidden.size() > 1 ? qcat(" +", hidden.size() - 1) : QString();
      const uint32_t stub = diagram.add({.kind = BoxKind::Stub,
                                         .node = far.node,
                                         .title = direction.words + far.title + more,
                                         .key = qHashMulti(boxes[before].key, isDownstream)});
      addLike(*hidden.front(), isDownstream ? now : stub, isDownstream ? stub : now);
    }
  }
  std::erase_if(diagram.boxIndices,
                [&](const auto& entry) { return !kept.contains(entry.second); });
  for (auto& [node, box] : diagram.boxIndices) box = kept[box];
}

}  // namespace irscope
