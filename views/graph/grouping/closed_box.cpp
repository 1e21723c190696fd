#include <algorithm>
#include <map>
#include <set>

#include "core/compiler/analysis/stage_cost.h"
#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

using Members = std::vector<const GraphBox*>;

constexpr size_t kMaxSpelledOps = 4;

/// "2 added, 4 removed".
QString changesAmong(const Members& members) {
  QStringList parts;
  for (const Mark mark : kMarks)
    if (const auto count = std::ranges::count(members, mark, &GraphBox::mark))
      parts << qcat(count, ' ', nameOf(mark));
  return parts.join(", ");
}

class BoxWriter {
 public:
  BoxWriter(const Diagram& diagram, int group, const Members& ops)
      : diagram_(diagram), index_(group), group_(diagram.groups[group]), ops_(ops) {}

  void write(GraphBox& box) const {
    box.title = group_.title;
    box.name = qstr(counted(std::ssize(group_.members), "op"));
    switch (group_.kind) {
      case BoxGroup::Kind::Kernel:
        box.title = summary();
        box.name.clear();
        box.lines.push_back({"fused: " + ops_.front()->name});
        return;
      case BoxGroup::Kind::Ports:
        box.name = group_.nature;
        return;
      case BoxGroup::Kind::ShapeArithmetic:
        return;
      case BoxGroup::Kind::Idiom:
        if (box.family > Family::Matrix) return;
        break;
      default:
        writeContents(box);
    }
    if (box.isGhost) return;
    const std::string cost = costOf(diagram_.snapshot->module(), group_.members).label();
    if (!cost.empty()) box.lines.push_back({qstr(cost)});
  }

 private:
  struct Part {
    QString name;
    int count = 0;
    bool isHeavy = false;
    /// Its last op. An exporter may put its first ones at the start of the file.
    const GraphBox* end = nullptr;
  };

  void writeContents(GraphBox& box) const {
    if (box.title.isEmpty()) {
      box.title = summary();
    } else if (group_.nature.isEmpty()) {
      box.lines.push_back({summary()});
    } else {
      const bool hasModules =
          std::ranges::any_of(ops_, [&](auto* op) { return moduleOf(*op) >= 0; });
      box.lines.push_back({hasModules ? group_.nature + ": " + summary() : group_.nature});
    }
    box.hasStepper = group_.kind == BoxGroup::Kind::Repeat && group_.stepsThrough;
    if (box.hasStepper) box.name = "all";
  }

  /// The outermost module within the group that an op is in, copies aside; else -1.
  int moduleOf(const GraphBox& op) const {
    int module = -1;
    for (int at = op.group; at != index_; at = diagram_.groups[at].parent)
      if (const BoxGroup& group = diagram_.groups[at];
          (group.module && !(group.copy && group.parent == index_)) ||
          (group.kind == BoxGroup::Kind::Repeat && module >= 0))
        module = at;
    return module;
  }

  /// Of a repeat, those of one copy.
  std::vector<Part> parts() const {
    std::vector<Part> found;
    std::map<QString, size_t> indices;
    std::set<int> counted;
    const bool isOfCopies =
        group_.kind == BoxGroup::Kind::Repeat || group_.kind == BoxGroup::Kind::Copies;
    for (const GraphBox* op : ops_) {
      int child = op->group;
      while (child != index_ && diagram_.groups[child].parent != index_)
        child = diagram_.groups[child].parent;
      const std::optional<size_t> copy =
          child == index_ ? std::nullopt : diagram_.groups[child].copy;
      if (isOfCopies && copy && copy != group_.copy.value_or(0)) continue;
      int part = moduleOf(*op);
      if (part < 0 && op->group != index_ &&
          diagram_.groups[op->group].kind == BoxGroup::Kind::Idiom)
        part = op->group;
      const QString& name = part < 0 ? op->title : diagram_.groups[part].title;
      const auto [entry, isNew] = indices.try_emplace(name, found.size());
      if (isNew) found.push_back({name});
      found[entry->second].count += part < 0 || counted.insert(part).second ? 1 : 0;
      found[entry->second].end = op;
      found[entry->second].isHeavy |= op->family <= Family::Matrix;
    }
    return found;
  }

  /// "Conv · Sigmoid · Mul" for a few, else the heavy parts, then the commonest:
  /// "2 Conv, 8 Relu, …".
  QString summary() const {
    QStringList words;
    if (ops_.size() <= kMaxSpelledOps && group_.kind == BoxGroup::Kind::Kernel) {
      for (const GraphBox* op : ops_) words << op->title;
      return words.join(" · ");
    }
    std::vector<Part> ranked = parts();
    std::ranges::sort(ranked, {}, &Part::end);
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const Part& part) { return std::pair(part.isHeavy, part.count); });
    const size_t shown = std::min(ranked.size(), kMaxSpelledOps - (group_.title.isEmpty() ? 1 : 0));
    for (const Part& part : std::span(ranked).first(shown))
      words << (part.count == 1 ? part.name : qcat(part.count, ' ') + part.name);
    return words.join(", ") + (ranked.size() > shown ? ", …" : "");
  }

  const Diagram& diagram_;
  int index_;
  const BoxGroup& group_;
  const Members& ops_;
};

void markChanges(GraphBox& box, const BoxGroup& group, const Members& members) {
  box.isOrigin = std::ranges::any_of(members, &GraphBox::isOrigin);
  if (box.isOrigin) box.lines.push_back({"? starts inside", Tone::Unknown});
  const Mark first = members.front()->mark;
  const bool isUniform = std::ranges::count(members, first, &GraphBox::mark) == std::ssize(members);
  box.mark = isUniform ? first : Mark::Changed;
  if (!isUniform && !group.isAtom()) box.lines.push_back({changesAmong(members), Tone::Warning});
}

}  // namespace

GraphBox closedBoxFor(Diagram& diagram, int index, const Members& boxes) {
  BoxGroup& group = diagram.groups[index];
  const bool isGhost = std::ranges::all_of(boxes, &GraphBox::isGhost);
  Members ops;
  std::ranges::copy_if(boxes, std::back_inserter(ops), [&](const GraphBox* member) {
    return member->isGhost == isGhost && member->kind == BoxKind::Op;
  });
  if (ops.empty()) ops = boxes;
  for (const GraphBox* op : ops)
    std::ranges::copy(diagram.membersOf(*op), std::back_inserter(group.members));

  // The families are listed with the heaviest first.
  const GraphBox& heaviest = *std::ranges::min(ops, {}, &GraphBox::family);
  const int partition = ops.front()->partition;
  const bool isInOnePartition =
      std::ranges::count(ops, partition, &GraphBox::partition) == std::ssize(ops);
  const bool isOfSizes = group.kind == BoxGroup::Kind::ShapeArithmetic;
  const GraphBox& chief = group.isAtom() ? *ops.back() : heaviest;
  GraphBox box{.kind = BoxKind::Group,
               .node = group.node == NodeId::None ? chief.node : group.node,
               .family = isOfSizes ? Family::Shape : group.family.value_or(heaviest.family),
               .isGhost = isGhost,
               .partition = isInOnePartition ? partition : -1,
               .group = group.parent,
               .closedGroup = index,
               .key = group.key,
               .isPill = group.kind == BoxGroup::Kind::Ports};
  BoxWriter(diagram, index, ops).write(box);
  markChanges(box, group, boxes);
  return box;
}

}  // namespace irscope
