#include <QHashFunctions>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/compiler/ops/traits.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

using namespace std::string_view_literals;

/// What exporters compute sizes with, for a stage that has no types to tell by.
constexpr std::array kSizeOps{
    "Abs"sv,     "Add"sv,     "Cast"sv,      "Ceil"sv,       "Concat"sv, "Div"sv,   "Equal"sv,
    "Floor"sv,   "Gather"sv,  "Identity"sv,  "Max"sv,        "Min"sv,    "Mod"sv,   "Mul"sv,
    "Neg"sv,     "Reshape"sv, "ReduceMin"sv, "ReduceProd"sv, "Slice"sv,  "Split"sv, "Sqrt"sv,
    "Squeeze"sv, "Sub"sv,     "Unsqueeze"sv, "Where"sv};

bool readsShape(const Node& node) { return hasTrait(node, Trait::ReadsOnlySizes); }

bool passesSizesOn(const Node& node) {
  constexpr int64_t kMaxRank = 8;
  if (!node.isOp() || !node.regions.empty() || node.results.empty()) return false;
  return std::ranges::all_of(node.results, [&](const Result& result) {
    if (!result.type.isTyped()) return std::ranges::count(kSizeOps, node.kind) > 0;
    const std::optional<Shape> shape = result.type.staticShape();
    return shape && (shape->empty() || (shape->size() == 1 && shape->front() <= 2 * kMaxRank));
  });
}

/// The ops that compute on sizes alone.
std::vector<bool> findShapeArithmetic(const Diagram& diagram, const LinkIndex& incoming,
                                      const LinkIndex& outgoing) {
  const auto& boxes = diagram.boxes;
  const auto& links = diagram.links;
  std::vector<bool> isSize(boxes.size());
  for (uint32_t index = 0; index < boxes.size(); ++index) {
    const GraphBox& box = boxes[index];
    if (box.kind != BoxKind::Op || (box.group >= 0 && diagram.groups[box.group].isAtom())) continue;
    const Node& node = *diagram.nodeOf(box);
    const auto fromSize = [&](uint32_t link) {
      return isSize[links[link].from] || links[link].isGhost != box.isGhost;
    };
    isSize[index] =
        readsShape(node) || (passesSizesOn(node) && std::ranges::all_of(incoming[index], fromSize));
  }
  // An op on constants alone counts only by whom it serves.
  for (uint32_t index = boxes.size(); index-- > 0;) {
    const auto toSize = [&](uint32_t link) { return isSize[links[link].to]; };
    if (incoming[index].empty() && std::ranges::none_of(outgoing[index], toSize))
      isSize[index] = false;
  }
  return isSize;
}

}  // namespace

/// All that leaves a group comes from one op or goes to one, so closing it cannot make a cycle.
void groupShapeArithmetic(Diagram& diagram) {
  auto& boxes = diagram.boxes;
  const LinkIndex outgoing(boxes.size(), diagram.links, &Link::from);
  const std::vector<bool> isSize =
      findShapeArithmetic(diagram, {boxes.size(), diagram.links, &Link::to}, outgoing);
  // By box: the group that it is in, or that serves it; for live boxes and for ghosts.
  std::map<std::pair<uint32_t, bool>, int> groups;
  for (uint32_t index = boxes.size(); index-- > 0;) {
    if (!isSize[index]) continue;
    GraphBox& box = boxes[index];
    const auto groupAt = [&](uint32_t at) {
      const auto [found, isNew] = groups.try_emplace({at, box.isGhost}, diagram.groups.size());
      const size_t key =
          qHashMulti(boxes[at].key, static_cast<int>(BoxGroup::Kind::ShapeArithmetic));
      if (isNew)
        diagram.groups.push_back(
            {BoxGroup::Kind::ShapeArithmetic, key, "shape arithmetic", box.group});
      return found->second;
    };
    std::set<int> wanted;
    for (const uint32_t link : outgoing[index])
      if (const uint32_t user = diagram.links[link].to; box.isGhost || !boxes[user].isGhost)
        wanted.insert(groupAt(user));
    box.group = groups[{index, box.isGhost}] =
        wanted.size() == 1 ? *wanted.begin() : groupAt(index);
  }
}

}  // namespace irscope
