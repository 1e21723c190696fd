#include "core/runtime/accuracy/remedies.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/runtime/accuracy/widening.h"

namespace irscope {

class Pharmacy::Surgery {
 public:
  Surgery(Pharmacy& pharmacy, Rewriter& ir, const Treatment& treatment)
      : pharmacy_(pharmacy), ir_(ir), treatment_(treatment) {}

  void run() {
    Widening widening;
    for (const auto& [index, remedy] : treatment_) {
      const QuantisedPart& part = pharmacy_.parts_[index];
      anchor_ = part.anchors[0];
      if (part.form == PartForm::HalfWeights) widening.weights[part.node] = &part;
      if (part.form == PartForm::HalfActivations) widening.results.insert(part.node);
      if (part.form == PartForm::HalfWeights || part.form == PartForm::HalfActivations ||
          !ir_.find(anchor_))
        continue;
      ir_.transact(nameOf(remedy), {part.node}, [&] { treat(index, remedy); });
    }
    for (const NodeId layer : layers_)
      ir_.transact("rescale-bias", {layer}, [&] {
        rescaleBias(ir_.node(layer));
        shield(ir_.node(layer));
      });
    widen(ir_, widening);
  }

 private:
  void treat(size_t index, Remedy remedy) {
    const QuantisedPart& part = pharmacy_.parts_[index];
    const Node& first = ir_.node(anchor_);
    if (part.form == PartForm::StaticWeights || part.form == PartForm::StaticConstant) {
      noteUsersOf(first.result());
      supplant(first.result(), remedy == Remedy::Float ? constant("/float", part.original)
                                                       : dequantised(index, remedy));
    } else if (part.form == PartForm::Table) {
      supplant(ir_.node(part.anchors[1]).result(),
               op("Gather", "/float", {constant("/table", part.original), first.operand(1)},
                  first.attributes));
    } else if (part.form == PartForm::PackedWeights) {
      treatPacked(first, index, remedy);
    } else if (part.form == PartForm::StaticActivations) {
      for (const NodeId quantiser : part.anchors)
        treatActivations(ir_.node(quantiser), index, remedy);
    } else {
      treatDynamic(first, part);
    }
  }

  Value constant(std::string_view suffix, const Tensor& data) {
    return ir_.insertConstant(anchor_, data, cat(ir_.node(anchor_).name, suffix));
  }
  Value op(std::string_view kind, std::string_view suffix, std::vector<Value> operands,
           Attributes attributes = {}) {
    return {ir_.insert(anchor_, makeOp(kind, cat(ir_.node(anchor_).name, suffix),
                                       std::move(operands), std::move(attributes))),
            0};
  }
  void supplant(Value old, Value fresh) {
    ir_.replace(old, fresh);
    ir_.eraseIfUnused(old.node);
  }
  void setOperands(NodeId id, std::vector<Value> operands) {
    const std::vector<Value> before = ir_.node(id).operands;
    ir_.update(id, [&](Node& node) { node.operands = std::move(operands); });
    for (const Value operand : before)
      if (operand && ir_.find(operand.node)) ir_.eraseIfUnused(operand.node);
  }
  void noteUsersOf(Value value) {
    for (const NodeId user : ir_.users(value)) layers_.insert(user);
  }

  Value dequantised(size_t index, Remedy remedy) {
    const auto& [integers, scales, zeros] = pharmacy_.weightsFor(index, remedy);
    return op(
        "DequantizeLinear", "/reals",
        {constant("/integers", integers), constant("/scales", scales), constant("/zeros", zeros)},
        {{"axis", static_cast<int64_t>(pharmacy_.parts_[index].channelAxis)}});
  }

  void treatPacked(const Node& layer, size_t index, Remedy remedy) {
    if (remedy == Remedy::Float) {
      const Tensor weights = transpose(pharmacy_.parts_[index].original, {1, 0});
      const Value product =
          op("MatMul", "/float", {layer.operand(0), constant("/weights", weights)});
      return supplant(layer.result(),
                      layer.operand(5) ? op("Add", "/bias", {product, layer.operand(5)}) : product);
    }
    const auto& [integers, scales, zeros] = pharmacy_.weightsFor(index, remedy);
    std::vector operands{layer.operand(0), constant("/integers", integers),
                         constant("/scales", scales), constant("/zeros", zeros)};
    if (layer.operand(5)) operands.insert(operands.end(), {Value(), layer.operand(5)});
    setOperands(layer.id, operands);
    if (remedy == Remedy::Wider)
      ir_.update(layer.id, [](Node& node) { node.attributes.set("bits", int64_t{8}); });
  }

  void treatActivations(const Node& quantiser, size_t index, Remedy remedy) {
    const QuantisedPart& part = pharmacy_.parts_[index];
    anchor_ = quantiser.id;
    const std::vector<NodeId> users = ir_.users(quantiser.result());
    if (remedy == Remedy::Float) {
      const bool isFirst = quantiser.id == part.anchors[0];
      for (const NodeId user : users) {
        anchor_ = user;
        const Value reals = quantiser.operand(0);
        supplant(ir_.node(user).result(),
                 isFirst && part.ceiling
                     ? op("Clip", "/float",
                          {reals, constant("/floor", Tensor::scalar(DType::F32, 0)),
                           constant("/ceiling", Tensor::scalar(DType::F32, *part.ceiling))})
                     : op(isFirst && part.floor ? "Relu" : "Identity", "/float", {reals}));
      }
      return;
    }
    const DType stored = quantiser.results[0].type.dtype;
    const TensorGrid grid = pharmacy_.surveys_[index].bestGrid(remedy == Remedy::Range ? stored
                                                               : stored == DType::U8 ? DType::U16
                                                                                     : DType::I16);
    const Value scale = constant("/scale", Tensor::scalar(DType::F32, grid.scale));
    const Value zero =
        constant("/zero", Tensor::scalar(grid.dtype, static_cast<double>(grid.zero)));
    setOperands(quantiser.id, {quantiser.operand(0), scale, zero});
    ir_.update(quantiser.id, [&](Node& node) {
      node.attributes.erase("output_dtype");
      node.results[0].type.dtype = grid.dtype;
      node.results[0].declared = nullptr;
    });
    for (const NodeId user : users) {
      setOperands(user, {quantiser.result(), scale, zero});
      noteUsersOf(ir_.node(user).result());
    }
  }

  /// Both parts of the layer at once.
  void treatDynamic(const Node& layer, const QuantisedPart& part) {
    std::optional<std::pair<size_t, Remedy>> ofWeights;
    bool takesFloats = false;
    for (const auto& [index, remedy] : treatment_) {
      if (pharmacy_.parts_[index].node != part.node) continue;
      if (pharmacy_.parts_[index].isWeights())
        ofWeights = {index, remedy};
      else
        takesFloats = true;
    }
    const Node& quantiser = ir_.producer(layer.operand(0));
    const Node& scales = ir_.node(part.anchors[2]);
    const bool isConv = layer.is("ConvInteger");
    if (!takesFloats && ofWeights && ofWeights->second != Remedy::Float) {
      const QuantisedWeights& weights = pharmacy_.weightsFor(ofWeights->first, ofWeights->second);
      // All channels have the same zero point, and ConvInteger takes only one.
      const Tensor zero = Tensor::scalar(weights.zeros.dtype(), weights.zeros.at(0));
      Shape along(isConv ? weights.integers.rank() - 1 : 1, 1);
      along[0] = weights.scales.size();
      setOperands(layer.id, {layer.operand(0), constant("/integers", weights.integers),
                             layer.operand(2), constant("/zeros", isConv ? zero : weights.zeros)});
      setOperands(scales.id,
                  {scales.operand(0), constant("/scales", weights.scales.reshaped(along))});
      return ir_.update(scales.id, [](Node& node) { node.results[0].declared = nullptr; });
    }
    Value right;
    if (!ofWeights) {
      const Tensor& steps = *ir_.constant(scales.operand(1));
      std::vector operands{
          layer.operand(1),
          constant("/scales", steps.reshaped(steps.size() > 1 ? Shape{steps.size()} : Shape{}))};
      if (const Tensor* zero = ir_.constant(layer.operand(3)))
        operands.push_back(constant(
            "/zeros", steps.size() > 1 ? broadcastTo(*zero, {steps.size()}) : zero->reshaped({})));
      right = op("DequantizeLinear", "/reals", operands,
                 steps.size() > 1 ? Attributes{{"axis", int64_t{isConv ? 0 : -1}}} : Attributes());
    } else {
      right = ofWeights->second == Remedy::Float
                  ? constant("/weights", pharmacy_.parts_[ofWeights->first].original)
                  : dequantised(ofWeights->first, ofWeights->second);
    }
    const Value left = takesFloats
                           ? quantiser.operand(0)
                           : op("DequantizeLinear", "/input",
                                {quantiser.result(0), quantiser.result(1), quantiser.result(2)});
    supplant(ir_.node(part.anchors[1]).result(),
             op(isConv ? "Conv" : "MatMul", "/float", {left, right}, layer.attributes));
  }

  /// Runtimes take a quantised bias to count in the product of the two factors' steps.
  void rescaleBias(const Node& layer) {
    const Node* old = ir_.find(layer.operand(2).node);
    if (!takesBias(layer) || !old || !old->is("DequantizeLinear")) return;
    const auto part = std::ranges::find_if(pharmacy_.parts_, [&](const QuantisedPart& its) {
      return its.form == PartForm::StaticWeights && its.node == layer.id;
    });
    Tensor bias = part == pharmacy_.parts_.end() ? Tensor() : part->originalBias;
    std::vector<Tensor> stored;
    stored.reserve(old->operands.size());
    for (const Value operand : old->operands)
      stored.push_back(ir_.constant(operand) ? *ir_.constant(operand) : Tensor());
    if (!stored[0] || !stored[1]) return;
    if (bias.shape() != stored[0].shape() || !bias) bias = evaluate(*old, stored).at(0);

    anchor_ = layer.id;
    const auto input = tensorGridOf(ir_, ir_.producer(layer.operand(0)));
    const Node& weights = ir_.producer(layer.operand(1));
    const Tensor* steps =
        weights.is("DequantizeLinear") ? ir_.constant(weights.operand(1)) : nullptr;
    const Value integers =
        input && steps && bias.rank() == 1 ? quantisedBias(bias, input->scale, *steps) : Value();
    setOperands(layer.id, {layer.operand(0), layer.operand(1),
                           integers ? integers : constant("/bias", bias)});
  }

  /// ONNX Runtime quantises the float weights and bias of a layer that stands between a dequantiser
  /// and a quantiser, even if the bias then overflows. A Sum of one operand hides the quantiser.
  void shield(const Node& layer) {
    if (!takesBias(layer) || !ir_.producer(layer.operand(0)).is("DequantizeLinear") ||
        !(ir_.constant(layer.operand(1)) || ir_.constant(layer.operand(2))))
      return;
    const std::vector<NodeId> users = ir_.users(layer.result());
    if (users.size() != 1 || !ir_.node(users[0]).isOp()) return;
    anchor_ = users[0];
    std::vector<Value> operands = ir_.node(anchor_).operands;
    std::ranges::replace(operands, layer.result(), op("Sum", "/keeps_float", {layer.result()}));
    setOperands(anchor_, operands);
  }

  static bool takesBias(const Node& layer) {
    return layer.is("Conv") || layer.is("ConvTranspose") || layer.is("Gemm");
  }

  /// No value if it does not fit.
  Value quantisedBias(const Tensor& bias, float inputScale, const Tensor& weightScales) {
    if (weightScales.size() != 1 && weightScales.size() != bias.size()) return {};
    std::vector<double> scales = weightScales.toDoubles();
    for (double& scale : scales) scale = static_cast<float>(scale) * inputScale;
    std::vector<double> integers = bias.toDoubles();
    for (size_t i = 0; i < integers.size(); ++i)
      integers[i] = std::nearbyint(integers[i] / scales[i % scales.size()]);
    if (!std::ranges::all_of(integers, [](double value) { return std::abs(value) < 0x1p30; }))
      return {};
    return op(
        "DequantizeLinear", "/bias",
        {constant("/bias_integers", Tensor::fromDoubles(DType::I32, bias.shape(), integers)),
         constant("/bias_scales", Tensor::fromDoubles(DType::F32, weightScales.shape(), scales))},
        scales.size() > 1 ? Attributes{{"axis", int64_t{0}}} : Attributes());
  }

  Pharmacy& pharmacy_;
  Rewriter& ir_;
  const Treatment& treatment_;
  /// New nodes go ahead of it.
  NodeId anchor_ = NodeId::None;
  /// Those whose operands have other scales now.
  std::set<NodeId> layers_;
};

std::string_view nameOf(Remedy remedy) {
  constexpr std::array kNames{"per-channel", "range", "wider", "float"};
  return kNames.at(static_cast<size_t>(remedy));
}

bool Pharmacy::suits(size_t index, Remedy remedy) const {
  const QuantisedPart& part = parts_[index];
  const Node& layer = model_->node(part.node);
  const DType stored = storedTypeOf(*model_, part);
  if (remedy == Remedy::Float) return true;
  if (part.form == PartForm::PackedWeights)
    return remedy != Remedy::PerChannel && layer.attributes.integer("bits", 4) == 4;
  if (stored != DType::U8 && stored != DType::I8) return false;
  if (part.form == PartForm::StaticActivations) return remedy != Remedy::PerChannel;
  if (part.form != PartForm::StaticWeights && part.form != PartForm::DynamicWeights) return false;
  if (remedy == Remedy::Wider) return part.form == PartForm::StaticWeights;
  const bool hasOneScale =
      model_->constant(model_->node(part.anchors.back()).operand(1))->size() == 1;
  return part.original.rank() >= 2 && (!layer.is("MatMul") || part.original.rank() == 2) &&
         (remedy == Remedy::Range || hasOneScale);
}

int64_t Pharmacy::costOf(size_t index, Remedy remedy) const {
  const QuantisedPart& part = parts_[index];
  const int64_t bits = part.form == PartForm::PackedWeights
                           ? model_->node(part.node).attributes.integer("bits", 4)
                           : bitWidth(storedTypeOf(*model_, part));
  const int64_t more = remedy == Remedy::Float ? 32 - bits : remedy == Remedy::Wider ? bits : 0;
  return (part.isWeights() ? part.original.size() : surveys_[index].elementsPerSample()) * more / 8;
}

const QuantisedWeights& Pharmacy::weightsFor(size_t index, Remedy remedy) {
  const std::scoped_lock lock(mutex_);
  QuantisedWeights& weights = made_[{index, remedy}];
  const QuantisedPart& part = parts_[index];
  if (weights.integers) return weights;
  if (part.form == PartForm::PackedWeights)
    return weights = inBlocks(part.original, remedy == Remedy::Wider ? 8 : 4,
                              model_->node(part.node).attributes.integer("block_size"));
  return weights = perChannel(part.original, part.channelAxis,
                              remedy == Remedy::Wider ? DType::I16 : storedTypeOf(*model_, part),
                              remedy == Remedy::Range);
}

ModulePtr Pharmacy::treat(const ModulePtr& module, const Treatment& treatment,
                          const Progress& progress) {
  const auto operate = [&](Rewriter& rewriter, const Progress&) {
    Surgery(*this, rewriter, treatment).run();
  };
  return runPass({"remedies", "", operate}, module, progress).module;
}

}  // namespace irscope
