#include <QHashFunctions>

#include <algorithm>
#include <ranges>

#include "core/compiler/analysis/idioms.h"
#include "views/common/strings.h"
#include "views/graph/grouping/levels.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

using Kind = BoxGroup::Kind;

/// The groups that the IR itself tells: kernels, and partitions or calls around them.
class Grouper {
 public:
  Grouper(Diagram& diagram, const Presentation& presentation)
      : diagram_(diagram), presentation_(presentation) {}

  void run(const Progress& progress) {
    const Timeline& timeline = diagram_.snapshot->timeline();
    if (presentation_.grouping == Grouping::Function && timeline.can(Can::StableIds))
      imported_ = timeline.stage(0, progress)->module;
    for (GraphBox& box : diagram_.boxes) {
      if (box.kind != BoxKind::Op) continue;
      box.group = presentation_.grouping == Grouping::Partition ? partitionOf(box)
                                                                : callOf(*diagram_.nodeOf(box));
      if (box.fusedGroup != NodeId::None) box.group = kernelOf(box);
    }
  }

 private:
  /// The first member to ask decides its parent.
  int groupFor(Kind kind, size_t key, const QString& title, int parent) {
    key = qHashMulti(key, static_cast<int>(kind));
    const auto [found, isNew] = indices_.try_emplace(key, diagram_.groups.size());
    if (isNew) diagram_.groups.push_back({kind, key, title, parent});
    return found->second;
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

  Diagram& diagram_;
  const Presentation& presentation_;
  ModulePtr imported_;
  std::unordered_map<size_t, int> indices_;
  std::unordered_map<NodeId, size_t> kernelKeys_;
};

std::optional<Family> familyOfIdiom(const Idiom& idiom, const Module& module) {
  const auto has = [&](std::string_view kind) {
    return std::ranges::any_of(idiom.nodes, [&](NodeId id) { return module.node(id).is(kind); });
  };
  if (has("Softmax") || has("Concat")) return std::nullopt;
  return has("ReduceMean") ? Family::Normalization : Family::Activation;
}

void groupIdioms(Diagram& diagram) {
  const Module& module = diagram.snapshot->module();
  for (const Region& region : module.node(diagram.scope.owner).regions) {
    for (const Block& block : region.blocks) {
      for (const Idiom& idiom :
           findIdioms(module, diagram.snapshot->uses, module.ungrouped(block))) {
        std::vector<GraphBox*> boxes;
        for (const NodeId node : idiom.nodes)
          if (const GraphBox* box = diagram.boxOf(node); box && box->node == node)
            boxes.push_back(&diagram.boxes[diagram.indexOfBox(*box)]);
        if (std::ranges::any_of(boxes, [](const GraphBox* box) { return box->group >= 0; }))
          continue;
        const int group = addGroup(diagram, {.kind = Kind::Idiom,
                                             .title = qstr(idiom.name),
                                             .family = familyOfIdiom(idiom, module)});
        for (GraphBox* box : boxes) box->group = group;
      }
    }
  }
}

/// A group of one adds nothing.
void dissolveTrivialGroups(Diagram& diagram) {
  const auto& groups = diagram.groups;
  const std::vector<int> children = childCountsOf(diagram);
  std::vector<bool> isDissolved(groups.size());
  for (size_t index = 0; index < groups.size(); ++index)
    isDissolved[index] = children[index] <= (groups[index].kind == Kind::Partition ? 0 : 1);
  dissolveGroups(diagram, isDissolved);
}

bool isSmall(const Diagram& diagram) {
  constexpr size_t kMaxOps = 100;
  size_t ops = 0;
  size_t shown = std::ranges::count(diagram.groups, -1, &BoxGroup::parent);
  for (const GraphBox& box : diagram.boxes) {
    ops += box.isGhost ? 0 : diagram.membersOf(box).size();
    shown += box.isGhost || box.group >= 0 ? 0 : 1;
  }
  return shown <= kMaxOutlineBoxes && ops <= kMaxOps;
}

/// A removed op goes with a neighbour, and rather with one of its own module.
void adoptGhosts(Diagram& diagram) {
  const auto& groups = diagram.groups;
  const auto moduleOf = [&](uint32_t box) {
    const Node* node = diagram.nodeOf(diagram.boxes[box]);
    return node && node->authorship ? node->authorship->module.get() : nullptr;
  };
  for (const bool isChoosy : {true, false}) {
    const auto adopt = [&](uint32_t ghost, uint32_t neighbour) {
      GraphBox& box = diagram.boxes[ghost];
      if (!box.isGhost || diagram.boxes[neighbour].kind == BoxKind::Port ||
          (isChoosy && moduleOf(ghost) != moduleOf(neighbour)))
        return;
      int& home = box.group >= 0 && groups[box.group].isAtom() ? diagram.groups[box.group].parent
                                                               : box.group;
      int around = diagram.boxes[neighbour].group;
      if (around >= 0 && groups[around].isAtom()) around = groups[around].parent;
      if (home < 0) home = around;
    };
    for (const Link& link : std::views::reverse(diagram.links)) adopt(link.from, link.to);
    for (const Link& link : diagram.links) adopt(link.to, link.from);
  }
}

}  // namespace

void findGroups(Diagram& diagram, const Presentation& presentation, const Progress& progress) {
  const bool wantsOutline = presentation.grouping == Grouping::Outline &&
                            diagram.snapshot->header().level == Level::Graph;
  Grouper(diagram, presentation).run(progress);
  if (wantsOutline) groupIdioms(diagram);
  if (presentation.foldsShapeArithmetic) groupShapeArithmetic(diagram);
  dissolveTrivialGroups(diagram);
  const bool isSpared = presentation.sparesSmallGraphs && (!wantsOutline || isSmall(diagram));
  if (!isSpared && (wantsOutline || presentation.foldsRepeats)) {
    if (wantsOutline) groupByModule(diagram);
    if (presentation.foldsRepeats) findRepeats(diagram, progress);
    if (wantsOutline) {
      openOuterModules(diagram);
      findSections(diagram, progress);
      groupPorts(diagram);
    }
    adoptGhosts(diagram);
  }
  nameGroups(diagram);
}

}  // namespace irscope
