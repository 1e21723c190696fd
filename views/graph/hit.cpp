#include "views/graph/hit.h"

#include <algorithm>

#include "core/compiler/analysis/stage_cost.h"
#include "views/common/strings.h"
#include "views/graph/diagram/box_style.h"
#include "views/graph/paint/diagram_painter.h"

namespace irscope {
namespace {

constexpr size_t kMaxListedMembers = 8;

int stepAt(const QRectF& row, QPointF point) {
  const QRectF stepper = BoxStyle::stepperRect(row);
  if (!stepper.contains(point)) return 0;
  if (point.x() < stepper.left() + BoxStyle::kArrowWidth) return -1;
  return point.x() > stepper.right() - BoxStyle::kArrowWidth ? 1 : 0;
}

void findToggle(const Diagram& diagram, const GraphBox& box, QPointF point, Hit& hit) {
  const double signLeft = box.rect.right() - BoxStyle::kPadding - BoxStyle::kSignWidth;
  hit.step = box.hasStepper ? stepAt(box.rect, point) : 0;
  if (hit.step != 0 ||
      (box.kind == BoxKind::Group && point.x() > signLeft && point.y() >= box.rect.top() &&
       point.y() < box.rect.top() + BoxStyle::kTitleHeight))
    hit.toggle = box.closedGroup;
  for (int index = box.group; index >= 0; index = diagram.groups[index].parent) {
    const BoxGroup& group = diagram.groups[index];
    const QRectF tab = BoxStyle::tabRect(box, group.tab);
    if (group.box != diagram.indexOfBox(box) || !tab.contains(point)) continue;
    hit.step = group.stepsThrough ? stepAt(tab, point) : 0;
    // A click that just misses an arrow must not close the group.
    if (hit.step != 0 || !group.stepsThrough || !BoxStyle::stepperRect(tab).contains(point))
      hit.toggle = index;
  }
}

std::string describeGroup(const Diagram& diagram, const GraphBox& box) {
  const Snapshot& snapshot = *diagram.snapshot;
  const Module& module = box.isGhost ? *snapshot.changes->base.module : snapshot.module();
  const BoxGroup& group = diagram.groups[box.closedGroup];
  if (box.isPill) return (group.title + ": " + group.nature).toStdString();
  std::string text = group.module ? group.module->path : group.title.toStdString();
  text += cat(text.empty() ? "" : ": ", counted(std::ssize(group.members), "op"));
  if (group.module && !group.module->className.empty()) text += '\n' + group.module->className;
  if (const std::string cost = costOf(module, group.members).label(); !cost.empty())
    text += '\n' + cost;
  for (size_t index = 0; index < std::min(group.members.size(), kMaxListedMembers); ++index)
    text += "\n  " + describe(module.node(group.members[index]));
  return text + (group.members.size() > kMaxListedMembers ? "\n  …" : "");
}

}  // namespace

Hit hitAt(const Diagram& diagram, QPointF point, double zoom) {
  const double slack = 2 / zoom;
  const auto boxes =
      diagram.boxBands.meeting({point - QPointF(slack, slack), QSizeF(2 * slack, 2 * slack)});
  if (!boxes.empty()) {
    const GraphBox& box = diagram.boxes[boxes.front()];
    Hit hit{.box = &box, .node = box.isGhost ? NodeId::None : box.node};
    if (zoom >= kZoomForTitles) findToggle(diagram, box, point, hit);
    for (size_t line = 0; line < box.lines.size(); ++line)
      if (box.lines[line].node != NodeId::None && BoxStyle::lineRect(box, line).contains(point))
        hit.node = box.lines[line].node;
    return hit;
  }
  for (const uint32_t index :
       diagram.linkBands.meeting({point - QPointF(120, 20), QSizeF(240, 40)})) {
    const Link& link = diagram.links[index];
    if (link.labelRect.contains(point) && !link.isGhost)
      return {.link = &link, .node = diagram.boxes[link.from].node};
  }
  return {};
}

QString tooltipFor(const Diagram& diagram, const Hit& hit) {
  if (hit.step != 0) return hit.step < 0 ? "The previous copy (<)" : "The next copy (>)";
  if (hit.toggle)
    return diagram.groups[*hit.toggle].isOpen ? "Close this group" : "Open this group";
  const GraphBox* box = hit.link ? &diagram.boxes[hit.link->from] : hit.box;
  if (box && box->kind == BoxKind::Block)
    return box->inside ? "Double-click for the data flow of this block" : "";
  const Node* node = box ? diagram.nodeOf(*box) : nullptr;
  if (!node) return {};
  if (box->kind == BoxKind::Group)
    return qstr(describeGroup(diagram, *box) + "\nDouble-click to open.");
  std::string text = describe(*node);
  for (const Result& result : node->results)
    if (result.type.isTyped()) text += cat('\n', result.type.toString());
  if (hit.link) return qstr(text);
  if (box->isGhost) text += "\nRemoved. Double-click to see it in the stage that still has it.";
  if (box->inside) text += "\nDouble-click to enter.";
  if (box->kind == BoxKind::Stub) text += "\nClick to go there.";
  return qstr(text);
}

const GraphBox* neighbourOf(const Diagram& diagram, const GraphBox& box, QPointF direction) {
  std::vector<uint32_t> candidates;
  if (direction.x() != 0) {
    candidates = diagram.boxBands.meeting(
        {diagram.bounds.left(), box.rect.top(), diagram.bounds.width(), box.rect.height()});
  } else {
    for (const uint32_t index :
         diagram.linkBands.meeting(BoxStyle::slotOf(box).adjusted(-4, -4, 4, 4))) {
      const Link& link = diagram.links[index];
      if (link.from == diagram.indexOfBox(box)) candidates.push_back(link.to);
      if (link.to == diagram.indexOfBox(box)) candidates.push_back(link.from);
    }
  }
  const auto offset = [&](uint32_t other) {
    return diagram.boxes[other].rect.center() - box.rect.center();
  };
  std::erase_if(candidates, [&](uint32_t other) {
    return diagram.boxes[other].isGhost || QPointF::dotProduct(offset(other), direction) <= 0;
  });
  if (candidates.empty()) return nullptr;
  return &diagram.boxes[std::ranges::min(
      candidates, {}, [&](uint32_t other) { return offset(other).manhattanLength(); })];
}

}  // namespace irscope
