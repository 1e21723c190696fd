#pragma once

#include "core/runtime/comparison/layers.h"

namespace irscope {

/// A result of a layer of one model, with that of another.
using LayerMatch = std::pair<Value, Value>;

struct LayerMatches {
  std::vector<LayerMatch> results;
  std::vector<std::pair<const Node*, const Node*>> ops;
  /// Of `ops`, those whose partner takes the same operands in another order.
  std::set<NodeId> reordered;
  /// Of `results`, across formats: those of layers that `haveOtherWeights`.
  std::set<Value> ofOtherWeights;
};

/// Whether one has been through a change of format, which lays tensors out anew.
bool crossFormats(const Module& a, const Module& b);

/// Finds the layers that two models share under different names, going on from those that are
/// `known`: their inputs, at least. Where one model has folded a bias, a normalisation or an
/// activation into a layer, that layer matches the end of the other's chain. Where they
/// `crossFormats`, it looks through ops that only move elements, and allows other layouts.
LayerMatches matchLayers(const Layers& a, const Layers& b, const std::vector<LayerMatch>& known);

}  // namespace irscope
