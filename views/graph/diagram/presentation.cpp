#include "views/graph/diagram/presentation.h"

#include <algorithm>
#include <map>
#include <set>

#include "views/common/strings.h"

namespace irscope {
namespace {

using Kind = BoxGroup::Kind;
using Members = std::vector<const GraphBox*>;

constexpr size_t kMaxSpelledOps = 4;

bool startsOpen(const BoxGroup& group, Grouping grouping) {
  return group.kind == Kind::Kernel && grouping == Grouping::None;
}

void chooseOpenGroups(Diagram& diagram, const Presentation& presentation) {
  auto& groups = diagram.groups;
  std::vector<size_t> sizes(groups.size());
  size_t ops = 0;
  for (const GraphBox& box : diagram.boxes) {
    ops += box.kind == BoxKind::Op ? 1 : 0;
    for (int group = box.group; group >= 0; group = groups[group].parent) ++sizes[group];
  }
  for (size_t index = 0; index < groups.size(); ++index) {
    BoxGroup& group = groups[index];
    // A scope around nearly everything would leave nothing to see.
    const bool isWrapper = group.kind == Kind::Scope && sizes[index] * 10 > ops * 8;
    const auto chosen = presentation.open.find(group.key);
    group.isOpen =
        chosen != presentation.open.end()
            ? chosen->second
            : presentation.allOpen.value_or(isWrapper || startsOpen(group, presentation.grouping));
  }
  for (const NodeId node : presentation.revealed) {
    const GraphBox* box = diagram.boxOf(node);
    if (!box) continue;
    for (int group = box->group; group >= 0; group = groups[group].parent)
      groups[group].isOpen |= groups[group].node != node;
  }
}

/// "Conv · Sigmoid · Mul" for a few, else convolutions and products, then the commonest:
/// "2 Conv, 8 Relu, …".
QString summaryOf(const Members& ops) {
  QStringList parts;
  if (ops.size() <= kMaxSpelledOps) {
    for (const GraphBox* op : ops) parts << op->title;
    return parts.join(" · ");
  }
  std::map<QString, int> counts;
  std::set<QString> heavy;
  for (const GraphBox* op : ops) {
    ++counts[op->title];
    if (op->family <= Family::Matrix) heavy.insert(op->title);
  }
  std::vector<std::pair<QString, int>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [&](const auto& entry) {
    return std::pair(heavy.contains(entry.first), entry.second);
  });
  for (const auto& [op, count] : std::span(ranked).first(std::min(ranked.size(), kMaxSpelledOps)))
    parts << (count == 1 ? op : qcat(count, ' ') + op);
  return parts.join(", ") + (ranked.size() > kMaxSpelledOps ? ", …" : "");
}

/// "2 added, 4 removed".
QString changesAmong(const Members& members) {
  QStringList parts;
  for (const auto& [mark, word] :
       {std::pair(Mark::Added, " added"), std::pair(Mark::Changed, " changed"),
        std::pair(Mark::Removed, " removed")})
    if (const auto count = std::ranges::count(members, mark, &GraphBox::mark))
      parts << qcat(count, word);
  return parts.join(", ");
}

void writeTexts(GraphBox& box, const BoxGroup& group, const Members& members, const Members& ops) {
  const QString count = qstr(counted(std::ssize(ops), "op"));
  if (group.kind == Kind::Kernel) {
    box.title = summaryOf(ops);
    box.lines.push_back({"fused: " + ops.front()->name});
  } else {
    box.title = group.title;
    box.name = count;
    if (group.kind != Kind::ShapeArithmetic) box.lines.push_back({summaryOf(ops)});
  }
  const auto origins = std::ranges::count(members, true, &GraphBox::isOrigin);
  box.isOrigin = origins > 0;
  if (box.isOrigin) box.lines.push_back({"? starts inside", Tone::Unknown});

  const Mark first = members.front()->mark;
  if (std::ranges::count(members, first, &GraphBox::mark) == std::ssize(members)) {
    box.mark = first;
    return;
  }
  box.mark = Mark::Changed;
  if (group.kind != Kind::Kernel && group.kind != Kind::ShapeArithmetic)
    box.lines.push_back({changesAmong(members), Tone::Warning});
}

GraphBox boxFor(BoxGroup& group, int index, const Members& members) {
  const bool isGhost = std::ranges::all_of(members, &GraphBox::isGhost);
  Members ops;
  std::ranges::copy_if(members, std::back_inserter(ops), [&](const GraphBox* member) {
    return member->isGhost == isGhost && member->kind == BoxKind::Op;
  });
  if (ops.empty()) ops = members;
  for (const GraphBox* op : ops) group.members.push_back(op->node);

  // The families are listed with the heaviest first.
  const Family family = std::ranges::min(ops, {}, &GraphBox::family)->family;
  const int partition = ops.front()->partition;
  const bool isInOnePartition =
      std::ranges::count(ops, partition, &GraphBox::partition) == std::ssize(ops);
  GraphBox box{.kind = BoxKind::Group,
               .node = group.node == NodeId::None ? ops.back()->node : group.node,
               .family = group.kind == Kind::ShapeArithmetic ? Family::Shape : family,
               .isGhost = isGhost,
               .partition = isInOnePartition ? partition : -1,
               .group = group.parent,
               .closedGroup = index,
               .key = group.key};
  writeTexts(box, group, members, ops);
  return box;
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
        if (kept.label != link.label && !kept.label.endsWith(", …")) kept.label += ", …";
        if (link.tone == Tone::Unknown) kept.tone = link.tone;
        continue;
      }
    }
    diagram.links.push_back(std::move(link));
  }
}

void closeGroups(Diagram& diagram) {
  auto& groups = diagram.groups;
  if (std::ranges::all_of(groups, &BoxGroup::isOpen)) return;
  std::vector<GraphBox> flat = std::exchange(diagram.boxes, {});
  std::vector<Members> members(groups.size());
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
      diagram.boxes[*groups[index].box] = boxFor(groups[index], index, members[index]);
  for (auto& [node, box] : diagram.boxIndices) box = moved[box];
  relink(diagram, moved);
}

}  // namespace

void present(Diagram& diagram, const Presentation& presentation, const Progress& progress) {
  if (const GraphBox* focus = diagram.boxOf(presentation.focus))
    return keepNeighbourhood(diagram, diagram.indexOfBox(*focus));
  if (diagram.isControlFlow) return;
  findGroups(diagram, presentation, progress);
  if (presentation.foldsRepeats) findRepeats(diagram, progress);
  chooseOpenGroups(diagram, presentation);
  closeGroups(diagram);
}

}  // namespace irscope
