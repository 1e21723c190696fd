#include <algorithm>

#include "views/common/strings.h"
#include "views/graph/grouping/levels.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

constexpr size_t kMinFamily = 3;
/// Of the inputs, and of the outputs.
constexpr size_t kMaxPortBoxes = 5;

void groupSide(Diagram& diagram, const std::vector<uint32_t>& ports, std::string_view noun) {
  // By what comes before their first digit, in the order of their first members.
  std::vector<std::pair<QString, std::vector<uint32_t>>> families;
  std::map<QString, size_t> indices;
  for (const uint32_t port : ports) {
    const QString& name = diagram.boxes[port].title;
    const QString stem =
        name.first(std::ranges::find_if(name, [](QChar c) { return c.isDigit(); }) - name.begin());
    const auto [entry, isNew] = indices.try_emplace(stem, families.size());
    if (isNew) families.emplace_back(stem, std::vector<uint32_t>());
    families[entry->second].second.push_back(port);
  }
  const auto gather = [&](const std::vector<uint32_t>& members, const QString& title) {
    const int group = addGroup(diagram, {.kind = BoxGroup::Kind::Ports,
                                         .title = title,
                                         .nature = qstr(counted(std::ssize(members), noun))});
    for (const uint32_t port : members) diagram.boxes[port].group = group;
  };
  std::vector<uint32_t> others;
  size_t shown = 0;
  for (const auto& [stem, members] : families) {
    if (members.size() >= kMinFamily && !stem.isEmpty() && shown + 1 < kMaxPortBoxes) {
      gather(members, stem + '*');
      ++shown;
    } else {
      std::ranges::copy(members, std::back_inserter(others));
    }
  }
  if (shown + others.size() <= kMaxPortBoxes) return;
  others.erase(others.begin(), others.begin() + static_cast<ptrdiff_t>(kMaxPortBoxes - 1 - shown));
  gather(others, diagram.boxes[others.front()].title + ", …");
}

}  // namespace

void groupPorts(Diagram& diagram) {
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
  for (const GraphBox& box : diagram.boxes)
    if (box.kind == BoxKind::Port)
      (diagram.nodeOf(box)->role == Role::Argument ? inputs : outputs)
          .push_back(diagram.indexOfBox(box));
  groupSide(diagram, inputs, "input");
  groupSide(diagram, outputs, "output");
}

}  // namespace irscope
