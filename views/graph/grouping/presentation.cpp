#include "views/graph/grouping/presentation.h"

#include <QHashFunctions>

#include <algorithm>
#include <map>

#include "views/common/strings.h"
#include "views/graph/grouping/levels.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

/// Gives the copy to show of each repeat that a revealed node is in.
std::map<int, size_t> chooseOpenGroups(Diagram& diagram, const Presentation& presentation) {
  auto& groups = diagram.groups;
  for (BoxGroup& group : groups) {
    const auto chosen = presentation.open.find(group.key);
    group.isOpen = chosen != presentation.open.end()
                       ? chosen->second
                       : presentation.allOpen.value_or(group.kind == BoxGroup::Kind::Kernel &&
                                                       presentation.grouping == Grouping::None);
  }
  std::map<int, size_t> copies;
  for (const NodeId node : presentation.revealed) {
    const GraphBox* box = diagram.boxOf(node);
    for (int group = box ? box->group : -1; group >= 0; group = groups[group].parent) {
      groups[group].isOpen |= groups[group].node != node;
      if (groups[group].copy) copies[groups[group].parent] = *groups[group].copy;
    }
  }
  return copies;
}

/// An open repeat shows one copy, between a box for those before it and a box for those after.
void showOneCopy(Diagram& diagram, int repeat, const std::vector<int>& copies, size_t shown) {
  auto& groups = diagram.groups;
  const BoxGroup whole = groups[repeat];
  const auto putAside = [&](size_t begin, size_t end, size_t nearest) {
    if (begin == end) return;
    QString title = groups[copies[begin]].title;
    if (end - begin > 1) {
      const QString& last = groups[copies[end - 1]].title;
      qsizetype number = last.size();
      while (number > 0 && last[number - 1].isDigit()) --number;
      title += " … " + last.sliced(number == last.size() ? 0 : number);
    }
    const int aside = addGroup(diagram, {.kind = BoxGroup::Kind::Copies,
                                         .key = qHashMulti(whole.key, begin == 0),
                                         .title = title,
                                         .parent = whole.parent,
                                         .nature = whole.nature,
                                         .copies = end - begin,
                                         .copy = nearest,
                                         .stepsThrough = whole.key});
    for (size_t copy = begin; copy < end; ++copy) groups[copies[copy]].parent = aside;
  };
  putAside(0, shown, shown - 1);
  putAside(shown + 1, copies.size(), shown + 1);
  BoxGroup& copy = groups[copies[shown]];
  copy.parent = whole.parent;
  copy.isOpen = true;
  // Closing it closes the repeat.
  copy.key = whole.key;
  copy.stepsThrough = whole.key;
}

void addSteppers(Diagram& diagram, const Presentation& presentation,
                 const std::map<int, size_t>& revealed) {
  std::map<int, std::vector<int>> repeats;
  for (int index = 0; index < std::ssize(diagram.groups); ++index) {
    const BoxGroup& group = diagram.groups[index];
    if (!group.copy) continue;
    repeats[group.parent].resize(group.copies, -1);
    repeats[group.parent][*group.copy] = index;
  }
  for (const auto& [repeat, copies] : repeats) {
    BoxGroup& group = diagram.groups[repeat];
    if (std::ranges::count(copies, -1) > 0 || presentation.allOpen == true) continue;
    group.stepsThrough = group.key;
    const auto chosen = presentation.shownCopy.find(group.key);
    const size_t wanted = chosen == presentation.shownCopy.end() ? 0 : chosen->second;
    if (group.isOpen)
      showOneCopy(
          diagram, repeat, copies,
          revealed.contains(repeat) ? revealed.at(repeat) : std::min(wanted, copies.size() - 1));
  }
}

/// One link is left between any two boxes of which one is a group.
void relink(Diagram& diagram, const std::vector<uint32_t>& moved) {
  std::map<std::pair<uint32_t, uint32_t>, size_t> merged;
  for (Link& link : std::exchange(diagram.links, {})) {
    link.from = moved[link.from];
    link.to = moved[link.to];
    const bool touchesGroup = diagram.boxes[link.from].kind == BoxKind::Group ||
                              diagram.boxes[link.to].kind == BoxKind::Group;
    // The removed op may be hidden now, and its link would only double one that is left.
    if (link.isGhost && !diagram.boxes[link.from].isGhost && !diagram.boxes[link.to].isGhost)
      continue;
    if (touchesGroup) {
      if (link.from == link.to) continue;
      const auto [found, isNew] = merged.try_emplace({link.from, link.to}, diagram.links.size());
      if (!isNew) {
        Link& kept = diagram.links[found->second];
        if (kept.isOfSizes && !link.isOfSizes) kept = link;
        if (!link.isOfSizes && kept.label != link.label && !kept.label.isEmpty() &&
            !kept.label.endsWith(", …"))
          kept.label += ", …";
        if (link.tone == Tone::Unknown) kept.tone = link.tone;
        continue;
      }
      if (link.isOfSizes) link.label.clear();
    }
    diagram.links.push_back(std::move(link));
  }
}

void closeGroups(Diagram& diagram) {
  auto& groups = diagram.groups;
  if (std::ranges::all_of(groups, &BoxGroup::isOpen)) return;
  std::vector<GraphBox> flat = std::exchange(diagram.boxes, {});
  std::vector<std::vector<const GraphBox*>> members(groups.size());
  std::vector<uint32_t> moved;
  for (GraphBox& box : flat) {
    int outermost = -1;
    for (int group = box.group; group >= 0; group = groups[group].parent)
      if (!groups[group].isOpen) outermost = group;
    if (outermost < 0) {
      moved.push_back(diagram.add(std::move(box)));
      continue;
    }
    if (members[outermost].empty()) groups[outermost].box = diagram.add({});
    members[outermost].push_back(&box);
    moved.push_back(*groups[outermost].box);
  }
  for (int index = 0; index < std::ssize(groups); ++index)
    if (groups[index].box)
      diagram.boxes[*groups[index].box] = closedBoxFor(diagram, index, members[index]);
  for (auto& [node, box] : diagram.boxIndices) box = moved[box];
  relink(diagram, moved);
}

}  // namespace

Presentation Presentation::firstFor(const Timeline& timeline) {
  if (!timeline.can(Can::Run) && !timeline.can(Can::ShowShapes)) return {};
  return {.grouping = Grouping::Outline, .sparesSmallGraphs = true, .foldsRepeats = true};
}

void present(Diagram& diagram, const Presentation& presentation, const Progress& progress) {
  if (const GraphBox* focus = diagram.boxOf(presentation.focus))
    return keepNeighbourhood(diagram, diagram.indexOfBox(*focus));
  if (diagram.isControlFlow) return;
  findGroups(diagram, presentation, progress);
  addSteppers(diagram, presentation, chooseOpenGroups(diagram, presentation));
  closeGroups(diagram);
}

}  // namespace irscope
