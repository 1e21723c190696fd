#include <QHashFunctions>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/compiler/ops/traits.h"
#include "views/common/strings.h"
#include "views/graph/diagram/presentation.h"

namespace irscope {
namespace {

using namespace std::string_view_literals;
using Kind = BoxGroup::Kind;

constexpr size_t kMaxScopeDepth = 12;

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

/// "/encoder/layer.0/MatMul" gives "encoder" and "layer.0".
QStringList scopesOf(const Node& node, bool isModel) {
  std::string_view name = isModel ? node.name : node.location.source;
  // TensorFlow joins the names of fused ops, and a dump's location may be a place in a file.
  name = name.substr(0, name.find(';'));
  if (!isModel && name.find(".py") != std::string_view::npos) return {};
  QStringList scopes = qstr(name).remove('"').split('/', Qt::SkipEmptyParts);
  if (!scopes.isEmpty()) scopes.removeLast();
  return scopes.mid(0, kMaxScopeDepth);
}

class Grouper {
 public:
  Grouper(Diagram& diagram, const Presentation& presentation)
      : diagram_(diagram), presentation_(presentation), boxes_(diagram.boxes) {}

  void run(const Progress& progress) {
    const Timeline& timeline = diagram_.snapshot->timeline();
    if (presentation_.grouping == Grouping::Function && timeline.can(Can::StableIds))
      imported_ = timeline.stage(0, progress)->module;
    for (GraphBox& box : boxes_) {
      if (box.kind != BoxKind::Op) continue;
      box.group = outerGroupOf(box, *diagram_.nodeOf(box));
      if (box.fusedGroup != NodeId::None) box.group = kernelOf(box);
    }
    if (presentation_.foldsShapeArithmetic) groupShapeArithmetic();
    dissolveTrivialGroups();
  }

 private:
  /// The first member to ask decides its parent.
  int groupFor(Kind kind, size_t key, const QString& title, int parent) {
    key = qHashMulti(key, static_cast<int>(kind));
    const auto [found, isNew] = indices_.try_emplace(key, diagram_.groups.size());
    if (isNew) diagram_.groups.push_back({kind, key, title, parent});
    return found->second;
  }

  int outerGroupOf(const GraphBox& box, const Node& node) {
    if (presentation_.grouping == Grouping::Partition) return partitionOf(box);
    if (presentation_.grouping == Grouping::Function) return callOf(node);
    if (presentation_.grouping != Grouping::Scope) return -1;
    int group = -1;
    size_t key = 0;
    for (const QString& scope : scopesOf(node, diagram_.snapshot->timeline().can(Can::Run))) {
      key = qHashMulti(key, scope);
      group = groupFor(Kind::Scope, key, scope, group);
    }
    return group;
  }

  int partitionOf(const GraphBox& box) {
    int partition = box.partition;
    const auto predicted = presentation_.predictedPartitions.find(box.node);
    if (partition < 0 && !box.isGhost && predicted != presentation_.predictedPartitions.end())
      partition = predicted->second;
    if (partition < 0) return -1;
    return groupFor(Kind::Partition, partition, qcat("partition ", partition), -1);
  }

  /// The call that a node was inlined from.
  int callOf(const Node& node) {
    if (!imported_) return -1;
    for (const NodeId source : node.sources) {
      const Node* call = imported_->find(source);
      if (call && !call->callee.empty())
        return groupFor(Kind::Function, indexOf(source), qstr(call->callee), -1);
    }
    return -1;
  }

  int kernelOf(const GraphBox& box) {
    const size_t key = kernelKeys_.try_emplace(box.fusedGroup, box.key).first->second;
    const int kernel = groupFor(Kind::Kernel, key, "fused", box.group);
    BoxGroup& group = diagram_.groups[kernel];
    if (group.node == NodeId::None || group.node == box.fusedGroup) {
      group.node = box.fusedGroup;
      return kernel;
    }
    // Two kernels begin with ops of the same name.
    kernelKeys_[box.fusedGroup] = qHashMulti(key, indexOf(box.fusedGroup));
    return kernelOf(box);
  }

  /// The ops that compute on sizes alone.
  std::vector<bool> findShapeArithmetic(const LinkIndex& incoming,
                                        const LinkIndex& outgoing) const {
    const auto& links = diagram_.links;
    std::vector<bool> isSize(boxes_.size());
    for (uint32_t index = 0; index < boxes_.size(); ++index) {
      const GraphBox& box = boxes_[index];
      if (box.kind != BoxKind::Op || box.fusedGroup != NodeId::None) continue;
      const Node& node = *diagram_.nodeOf(box);
      const auto fromSize = [&](uint32_t link) {
        return isSize[links[link].from] || links[link].isGhost != box.isGhost;
      };
      isSize[index] = readsShape(node) ||
                      (passesSizesOn(node) && std::ranges::all_of(incoming[index], fromSize));
    }
    // An op on constants alone counts only by whom it serves.
    for (uint32_t index = boxes_.size(); index-- > 0;) {
      const auto toSize = [&](uint32_t link) { return isSize[links[link].to]; };
      if (incoming[index].empty() && std::ranges::none_of(outgoing[index], toSize))
        isSize[index] = false;
    }
    return isSize;
  }

  /// All that leaves a group comes from one op or goes to one, so closing it cannot make a cycle.
  void groupShapeArithmetic() {
    const LinkIndex outgoing(boxes_.size(), diagram_.links, &Link::from);
    const std::vector<bool> isSize =
        findShapeArithmetic({boxes_.size(), diagram_.links, &Link::to}, outgoing);
    // By box: the group that it is in, or that serves it; for live boxes and for ghosts.
    std::map<std::pair<uint32_t, bool>, int> groups;
    for (uint32_t index = boxes_.size(); index-- > 0;) {
      if (!isSize[index]) continue;
      GraphBox& box = boxes_[index];
      const auto groupAt = [&](uint32_t at) {
        const auto [found, isNew] = groups.try_emplace({at, box.isGhost}, diagram_.groups.size());
        const size_t key = qHashMulti(boxes_[at].key, static_cast<int>(Kind::ShapeArithmetic));
        if (isNew)
          diagram_.groups.push_back({Kind::ShapeArithmetic, key, "shape arithmetic", box.group});
        return found->second;
      };
      std::set<int> wanted;
      for (const uint32_t link : outgoing[index])
        if (const uint32_t user = diagram_.links[link].to; box.isGhost || !boxes_[user].isGhost)
          wanted.insert(groupAt(user));
      box.group = groups[{index, box.isGhost}] =
          wanted.size() == 1 ? *wanted.begin() : groupAt(index);
    }
  }

  /// A group of one adds nothing; a scope that holds only another joins its name to that one's.
  void dissolveTrivialGroups() {
    auto& groups = diagram_.groups;
    std::vector<int> children(groups.size());
    for (const GraphBox& box : boxes_)
      if (box.group >= 0) ++children[box.group];
    for (size_t index = groups.size(); index-- > 0;)
      if (groups[index].parent >= 0 && children[index] > 0) ++children[groups[index].parent];

    std::vector<BoxGroup> kept;
    std::vector<int> heirs(groups.size());
    for (size_t index = 0; index < groups.size(); ++index) {
      BoxGroup& group = groups[index];
      const int parent = group.parent;
      if (parent >= 0 && children[parent] == 1 && group.kind == Kind::Scope)
        group.title = groups[parent].title + '/' + group.title;
      group.parent = parent < 0 ? -1 : heirs[parent];
      const bool isKept = children[index] > (group.kind == Kind::Partition ? 0 : 1);
      heirs[index] = isKept ? static_cast<int>(kept.size()) : group.parent;
      if (isKept) kept.push_back(group);
    }
    groups = std::move(kept);
    for (GraphBox& box : boxes_)
      if (box.group >= 0) box.group = heirs[box.group];
  }

  Diagram& diagram_;
  const Presentation& presentation_;
  std::vector<GraphBox>& boxes_;
  ModulePtr imported_;
  std::unordered_map<size_t, int> indices_;
  std::unordered_map<NodeId, size_t> kernelKeys_;
};

}  // namespace

void findGroups(Diagram& diagram, const Presentation& presentation, const Progress& progress) {
  Grouper(diagram, presentation).run(progress);
}

}  // namespace irscope
