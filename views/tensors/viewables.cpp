#include "views/tensors/viewables.h"

#include <algorithm>
#include <ranges>

#include "core/runtime/comparison/layers.h"
#include "core/support/error.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

/// Each of ours goes with the first of theirs that has its shape.
void addWeights(std::vector<Viewable>& viewables, const std::vector<NamedTensor>& ours,
                std::vector<NamedTensor> theirs) {
  for (const auto& [name, tensor] : ours) {
    TensorPair pair{tensor};
    const auto like = std::ranges::find(
        theirs, tensor.shape(), [](const NamedTensor& other) { return other.tensor.shape(); });
    if (like != theirs.end()) {
      pair.b = like->tensor;
      theirs.erase(like);
    }
    viewables.push_back({qstr(name), "weights", [pair](const Progress&) { return pair; }});
  }
}

Viewable recomputed(const Diagnosis& diagnosis, const std::string& name, const std::string& note,
                    const std::vector<BodyRun>& place = {}) {
  return {qstr(name), qstr(note),
          [request = narrowed(diagnosis.request, diagnosis.comparison), name, place](
              const Progress& progress) { return captureTensor(request, name, place, progress); }};
}

/// The iteration that the layer's figures are of comes first, then the others in order.
std::vector<Viewable> resultsOf(const Diagnosis& diagnosis, const TensorComparison& layer) {
  std::vector viewables{recomputed(diagnosis, layer.name, remarksOn(layer), layer.place)};
  viewables[0].channel = layer.worstChannel;
  if (layer.iterations.empty()) return viewables;
  std::vector<BodyRun> place = layer.place;
  BodyRun& loop = *std::ranges::find_if(place | std::views::reverse,
                                        [](const BodyRun& run) { return run.owner.op != "If"; });
  const size_t shown = loop.iteration;
  const auto titleOf = [&](size_t iteration) {
    return qcat(layer.name, ", iteration ", iteration);
  };
  viewables[0].name = titleOf(shown);
  for (loop.iteration = 0; loop.iteration < layer.iterations.size(); ++loop.iteration) {
    if (loop.iteration == shown) continue;
    const std::string note = cat("relative error ", errorText(layer.iterations[loop.iteration]));
    viewables.push_back(recomputed(diagnosis, layer.name, note, place));
    viewables.back().name = titleOf(loop.iteration);
  }
  return viewables;
}

}  // namespace

std::vector<Viewable> viewablesOf(const Place& place) {
  std::vector<Viewable> viewables;
  if (const Node* node = place.module->find(place.node))
    addWeights(viewables, weightsOf(*place.module, *node), {});
  return viewables;
}

std::vector<Viewable> viewablesOf(const Diagnosis& diagnosis, size_t row,
                                  const Progress& progress) {
  const Comparison& comparison = diagnosis.comparison;
  if (row >= comparison.tensors.size()) {
    row -= comparison.tensors.size();
    if (row < comparison.unpaired.size()) {
      return {recomputed(diagnosis, comparison.unpaired[row],
                         row < comparison.unpairedOfA ? "only in A" : "only in B")};
    }
    fail("This tensor exists only inside a fused kernel. Compare a stage before fuse to see it.");
  }
  const TensorComparison& layer = comparison.tensors[row];
  std::vector<Viewable> viewables = resultsOf(diagnosis, layer);

  const ModulePtr a = moduleOf(diagnosis.request.a, progress);
  std::vector<NamedTensor> theirs;
  if (layer.referenceNode != NodeId::None) {
    const ModulePtr b = moduleOf(diagnosis.request.b, progress);
    const Node& reference = b->node(layer.referenceNode);
    if (layerKind(reference) == layerKind(a->node(layer.node))) theirs = weightsOf(*b, reference);
  }
  addWeights(viewables, weightsOf(*a, a->node(layer.node)), std::move(theirs));
  return viewables;
}

}  // namespace irscope
