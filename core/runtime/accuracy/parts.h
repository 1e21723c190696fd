#pragma once

#include "core/compiler/passes/quantised/grids.h"

namespace irscope {

/// Something that was quantised, and that can be restored alone.
struct QuantisedPart {
  enum class Form : uint8_t {
    StaticWeights,   ///< a DequantizeLinear of a layer's weights
    StaticConstant,  ///< one of any other constant, such as a norm's scale
    Table,           ///< a Gather from constants, and the DequantizeLinear behind it
    DynamicWeights,  ///< MatMulInteger or ConvInteger, the Mul that scales it, and the Mul of the
                     ///< scales
    PackedWeights,   ///< MatMulNBits
    HalfWeights,     ///< a layer in f16
    StaticActivations,   ///< QuantizeLinears of one grid, with only moves and MaxPools between them
    DynamicActivations,  ///< as DynamicWeights
    HalfActivations,     ///< an op in f16
  };

  Form form = Form::StaticWeights;
  /// The layer, or the op that computes the activations.
  NodeId node = NodeId::None;
  /// What `form` lists, in that order.
  std::vector<NodeId> anchors;
  /// The reference's, in f32 and laid out as the model's. Packed ones are [columns, depth].
  Tensor original;
  Tensor originalBias;
  /// Of the weights: the axis of the output channels.
  size_t channelAxis = 0;
  /// The reals that become the activations.
  Value reals;
  /// The bounds of a Relu or a Clip that the quantiser has taken over.
  std::optional<float> floor;
  std::optional<float> ceiling;

  bool isWeights() const { return form < Form::StaticActivations; }
};

using PartForm = QuantisedPart::Form;

inline std::string_view sortOf(const QuantisedPart& part) {
  return part.isWeights() ? "weights" : "activations";
}

struct QuantisedParts {
  std::vector<QuantisedPart> parts;
  /// Quantised ops that have no part, or whose weights are like none of the reference's.
  std::vector<NodeId> unranked;
};

/// The same model with each QLinear op as a float op between quantisers.
ModulePtr withQuantisersApart(const ModulePtr& model, const Progress& progress);

/// Weights are paired by their values, so names need not agree. `references` are stages of the
/// float model; all have their constants folded.
QuantisedParts findParts(const Module& model, std::span<const ModulePtr> references,
                         const Progress& progress);

DType storedTypeOf(const Module& model, const QuantisedPart& part);
/// What the model holds, as f32 in the layout of `original`.
Tensor storedWeightsOf(const Module& model, const QuantisedPart& part);

}  // namespace irscope
