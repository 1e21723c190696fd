#include "views/graph/paint/drawing.h"

namespace irscope {
namespace {

bool isSameScope(const Diagram& before, const Diagram& now, const Progress& progress) {
  const auto isDefault = [](const Diagram& diagram) {
    return diagram.scope == defaultScope(diagram.snapshot->module());
  };
  if (before.isControlFlow != now.isControlFlow || before.scope.block != now.scope.block)
    return false;
  return (isDefault(before) && isDefault(now)) ||
         follow(before.snapshot->place.at(before.scope.owner), now.snapshot->place, progress) ==
             now.scope.owner;
}

}  // namespace

Diagram draft(const DrawingOrder& order, const Progress& progress) {
  const Snapshot& snapshot = *order.snapshot;
  const Node* owner = snapshot.module().find(follow(order.owner, snapshot.place, progress));
  const Scope scope = owner && !owner->regions.empty() ? Scope{owner->id, order.block}
                                                       : defaultScope(snapshot.module());
  Diagram diagram = buildDiagram(order.snapshot, scope, order.presentation.folding, progress);
  Presentation presentation = order.presentation;
  if (presentation.grouping == Grouping::Partition)
    presentation.predictedPartitions = predictedPartitions(order.interest.report, snapshot);
  present(diagram, presentation, progress);
  return diagram;
}

Drawing draw(const DrawingOrder& order, Graphviz& graphviz, const Progress& progress) {
  auto diagram = std::make_shared<Diagram>(draft(order, progress));
  const bool continues = order.previous && isSameScope(*order.previous, *diagram, progress);
  BoxMatching matching = arrange(
      *diagram, graphviz,
      {continues ? order.previous.get() : nullptr, order.keepsPlaces, order.deadline}, progress);
  return {std::make_shared<const Scene>(std::move(diagram), order.interest, *order.theme, progress),
          std::move(matching)};
}

}  // namespace irscope
