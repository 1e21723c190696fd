#include "views/inspector/placement_section.h"

#include <algorithm>

#include "views/common/strings.h"

namespace irscope {
namespace {

/// False if the toolchain names the op in none.
bool writeKernels(Page& page, const Observation& observed, NodeId op) {
  bool isNamed = false;
  for (const PlacedLayer& layer : observed.layers) {
    if (std::ranges::count(layer.nodes, op) == 0 && layer.beside != op) continue;
    isNamed |= layer.beside != op;
    std::vector<std::string> facts{
        layer.op,
        layer.device,
        layer.precision,
        layer.nodes.size() > 1 ? cat(layer.nodes.size(), " ops fused") : "",
        layer.milliseconds ? timeText(*layer.milliseconds).toStdString() : "",
        layer.cycles ? metric(*layer.cycles) + " cycles" : ""};
    std::erase(facts, "");
    page.paragraph(
        Html::code(layer.name) + Html::lineBreak() +
        Html::toned(Tone::Muted, cat(layer.beside == op ? "added: " : "", join(facts, ", "))));
  }
  return isNamed;
}

}  // namespace

void writePlacement(Page& page, const Place& op, const Report& report, const Progress& progress) {
  const NodeId placed = follow(op, report.placed, progress);
  const Partitioning& placement = *report.placement;
  const auto& observed = placement.observed;
  const std::string where =
      observed ? observed->titleAndVersion() : report.place.timeline->options().target->name;
  bool isOffloaded = false;
  for (size_t index = 0; index < placement.partitions.size(); ++index) {
    if (std::ranges::count(placement.partitions[index].nodes, placed) == 0) continue;
    isOffloaded = true;
    page.section(Html::toned(Tone::Good, "Offloaded"));
    page.paragraph(
        cat(observed ? "Taken by " : "Predicted to run on ", where, ", in partition ", index, '.'));
  }
  page.section(Html::toned(Tone::Warning, observed ? cat("Why ", where, " leaves it to the CPU")
                                                   : "Why it is not on " + where));
  for (const Rejection& rejection : placement.rejected)
    if (rejection.node == placed)
      page.paragraph(Html::toned(Tone::Muted, cat(nameOf(rejection.rule), ": ")) +
                     rejection.reason);
  if (!observed || placed == NodeId::None) return;
  page.section("Its kernels");
  if (!writeKernels(page, *observed, placed) && isOffloaded)
    page.paragraph(cat(observed->title, " does not name this op, so its place is inferred."));
}

}  // namespace irscope
