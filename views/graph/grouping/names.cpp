#include <QHashFunctions>

#include <algorithm>
#include <cstring>

#include "core/compiler/analysis/stage_cost.h"
#include "core/compiler/syntax/scanning.h"
#include "views/common/strings.h"
#include "views/graph/grouping/levels.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

/// "self_attn" within "layers.3".
QString pathWithin(const AuthoredModule& module, const AuthoredModule* outer) {
  const bool isBelow = outer && module.path.starts_with(outer->path + '.') &&
                       !dumps::isDigit(module.path[outer->path.size() + 1]);
  return qstr(isBelow ? module.path.substr(outer->path.size() + 1) : module.shortPath);
}

const AuthoredModule* moduleAround(const Diagram& diagram, int group) {
  while (group >= 0 && !diagram.groups[group].module) group = diagram.groups[group].parent;
  return group < 0 ? nullptr : diagram.groups[group].module;
}

/// A module that holds just one thing is that thing, under the module's name.
void dissolveSoleHolders(Diagram& diagram) {
  auto& groups = diagram.groups;
  const std::vector<int> children = childCountsOf(diagram);
  const auto isSoleHolder = [&](int group) {
    return group >= 0 && groups[group].module && children[group] == 1;
  };
  std::vector<bool> isDissolved(groups.size());
  for (size_t index = 0; index < groups.size(); ++index) {
    const BoxGroup& group = groups[index];
    if (!isSoleHolder(group.parent)) continue;
    BoxGroup& holder = groups[group.parent];
    if (group.kind == BoxGroup::Kind::Idiom) {
      holder.nature = group.title;
      holder.family = group.family;
      isDissolved[index] = true;
    } else if (!holder.copy) {
      isDissolved[group.parent] = true;
    }
  }
  std::vector<std::pair<GraphBox*, const AuthoredModule*>> wholes;
  for (GraphBox& box : diagram.boxes) {
    if (!isSoleHolder(box.group) || groups[box.group].copy) continue;
    isDissolved[box.group] = true;
    wholes.emplace_back(&box, groups[box.group].module);
  }
  dissolveGroups(diagram, isDissolved);
  for (const auto& [box, module] : wholes) {
    box->name = std::exchange(box->title, pathWithin(*module, moduleAround(diagram, box->group)));
    if (box->isGhost) continue;
    const std::string cost = costOf(diagram.snapshot->module(), diagram.membersOf(*box)).label();
    if (!cost.empty()) box->lines.push_back({qstr(cost)});
  }
}

/// "layers" for "layers.0".
QString listNameOf(QString title) {
  const qsizetype whole = title.size();
  while (!title.isEmpty() && title.back().isDigit()) title.chop(1);
  if (title.size() < whole && (title.endsWith('.') || title.endsWith('_'))) title.chop(1);
  return title.isEmpty() ? "block" : title;
}

class GroupNamer {
 public:
  explicit GroupNamer(Diagram& diagram) : diagram_(diagram), groups_(diagram.groups) {
    for (int index = 0; index < std::ssize(groups_); ++index)
      children_[groups_[index].parent].push_back(index);
    for (const GraphBox& box : diagram.boxes) {
      firstBoxes_.try_emplace(box.group, &box);
      const Node* node = box.family <= Family::Matrix ? diagram.nodeOf(box) : nullptr;
      const AuthoredModule* module =
          node && node->authorship ? node->authorship->module.get() : nullptr;
      for (int group = node ? box.group : -1; group >= 0; group = groups_[group].parent) {
        const auto shared = sharedModules_.try_emplace(group, module).first;
        shared->second = commonModule(shared->second, module);
      }
    }
  }

  void run() {
    for (BoxGroup& group : groups_) {
      if (!group.module) continue;
      group.title = pathWithin(*group.module, moduleAround(diagram_, group.parent));
      if (!group.module->className.empty()) group.nature = qstr(group.module->shortClassName());
    }
    for (int index = 0; index < std::ssize(groups_); ++index)
      if (groups_[index].kind == BoxGroup::Kind::Repeat) nameRepeat(index);
    numberParts();
    std::map<size_t, int> seen;
    assignKeys(-1, 0, seen);
  }

 private:
  /// "layers" for all of a list, and "layers.3–7" for a part of it.
  QString rangeOf(const std::vector<int>& copies) const {
    const auto [first, last] =
        std::ranges::minmax(copies, {}, [&](int at) { return groups_[at].copy; });
    const QString& from = groups_[first].title;
    const QString& to = groups_[last].title;
    const QString name = listNameOf(from);
    const bool hasOthers = std::ranges::any_of(groups_, [&](const BoxGroup& other) {
      return other.module && groups_[first].module && other.parent != groups_[first].parent &&
             other.module->caller == groups_[first].module->caller &&
             listNameOf(other.title) == name && other.title != name;
    });
    return hasOthers && from != name && to.startsWith(name) && to.size() > name.size() + 1
               ? from + "–" + to.sliced(name.size() + 1)
               : name;
  }

  void nameRepeat(int index) {
    const std::vector<int>& copies = children_[index];
    BoxGroup& repeat = groups_[index];
    if (copies.empty() || groups_[copies.front()].kind != BoxGroup::Kind::Copy) {
      repeat.title = copies.empty() ? listNameOf(firstBoxes_.at(index)->title) : rangeOf(copies);
      if (!copies.empty()) repeat.nature = groups_[copies.front()].nature;
    } else {
      const auto isAttention = [&](int part) { return groups_[part].title == "attention"; };
      repeat.title =
          std::ranges::any_of(children_[copies.front()], isAttention) ? "attention block" : "block";
      for (const int copy : copies)
        groups_[copy].title = repeat.title + qcat(' ', *groups_[copy].copy + 1);
      const AuthoredModule* module = sharedModules_[index];
      const AuthoredModule* around = moduleAround(diagram_, repeat.parent);
      if (module && module != around && !module->path.empty())
        repeat.title.prepend(pathWithin(*module, around) + ": ");
    }
    repeat.title += qcat(" × ", repeat.copies);
  }

  /// "part 2 of rpn".
  void numberParts() {
    std::map<std::pair<int, QString>, std::vector<BoxGroup*>> alike;
    for (BoxGroup& group : groups_)
      if (group.kind == BoxGroup::Kind::Section && group.title.startsWith("part of "))
        alike[{group.parent, group.title}].push_back(&group);
    for (const auto& [place, parts] : alike)
      for (size_t at = 0; at < parts.size() && parts.size() > 1; ++at)
        parts[at]->title.replace(0, std::strlen("part"), qcat("part ", at + 1));
  }

  /// What is open stays so from stage to stage, and from one copy to the next. Sections move, so
  /// what they hold is counted as if they were not there.
  void assignKeys(int parent, size_t base, std::map<size_t, int>& seen) {
    for (const int index : children_[parent]) {
      BoxGroup& group = groups_[index];
      const size_t alike = qHashMulti(base, static_cast<int>(group.kind), group.title);
      if (group.key == 0) group.key = group.copy ? base + 1 : qHashMulti(alike, seen[alike]++);
      std::map<size_t, int> inner;
      if (group.kind == BoxGroup::Kind::Section)
        assignKeys(index, base, seen);
      else
        assignKeys(index, group.key, inner);
    }
  }

  const Diagram& diagram_;
  std::vector<BoxGroup>& groups_;
  std::map<int, std::vector<int>> children_;
  std::unordered_map<int, const GraphBox*> firstBoxes_;
  /// Around the heavy ops of each group.
  std::unordered_map<int, const AuthoredModule*> sharedModules_;
};

}  // namespace

void nameGroups(Diagram& diagram) {
  dissolveSoleHolders(diagram);
  GroupNamer(diagram).run();
}

}  // namespace irscope
