#include "core/runtime/accuracy/parts.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/packed_columns.h"

namespace irscope {
namespace {

bool isWeighted(const Node& op) {
  return op.is("Conv") || op.is("ConvTranspose") || op.is("MatMul") || op.is("Gemm");
}

bool keepsGrid(const Node& op) {
  return op.def && (op.def->fusion == Fusion::View || op.is("Transpose") || op.is("MaxPool"));
}

Tensor dataAt(const Module& model, Value value) {
  const Tensor* data = model.constant(value);
  return data ? *data : Tensor();
}

Tensor realsOf(const Tensor& integers, const Tensor& scales, const Tensor& zeros,
               const Attributes& attributes) {
  std::vector operands{integers, scales};
  if (zeros) operands.push_back(zeros);
  return evaluate(
             makeOp("DequantizeLinear", "weights", std::vector<Value>(operands.size()), attributes),
             operands)
      .at(0)
      .castTo(DType::F32);
}

size_t channelAxisOf(const Node& layer, size_t rank) {
  if (layer.is("Gemm")) return layer.attributes.integer("transB") != 0 ? 0 : 1;
  if (layer.is("ConvTranspose")) return 1;
  return layer.is("Conv") || layer.is("ConvInteger") ? 0 : rank - 1;
}

/// The reference's weights, to be found by their likeness.
class Originals {
 public:
  explicit Originals(std::span<const ModulePtr> references) {
    for (const ModulePtr& module : references) {
      for (const Node* op : module->ungrouped(module->entry()->body())) {
        for (size_t place = 0; place < op->operands.size(); ++place) {
          const Tensor weights = dataAt(*module, op->operands[place]);
          const Tensor bias =
              place == 1 && isWeighted(*op) ? dataAt(*module, op->operand(2)) : Tensor();
          if (weights.dtype() == DType::F32) all_.emplace(weights.size(), std::pair(weights, bias));
        }
        if (const Tensor top = dataAt(*module, op->operand(2)); op->is("Clip") && top.size() == 1)
          ceilings.push_back(static_cast<float>(top.at(0)));
        hasFloors |= op->is("Relu") || op->is("Clip");
      }
    }
  }

  bool find(const Tensor& stored, QuantisedPart& part) const {
    // Unrelated weights are at about 2.
    double least = 0.5;
    bool isTransposed = false;
    for (auto [entry, end] = all_.equal_range(stored.size()); entry != end; ++entry) {
      const auto& [weights, bias] = entry->second;
      for (const bool transposes : {false, true}) {
        const Shape& shape = weights.shape();
        if (stored.shape() !=
                (transposes && shape.size() == 2 ? Shape{shape[1], shape[0]} : shape) ||
            (transposes && shape.size() != 2))
          continue;
        if (const double distance = squaredDistance(stored, weights, transposes);
            distance < least) {
          least = distance;
          part.original = weights;
          part.originalBias = bias;
          isTransposed = transposes;
        }
      }
    }
    if (isTransposed) part.original = transpose(part.original, {1, 0});
    return static_cast<bool>(part.original);
  }

  std::vector<float> ceilings;
  bool hasFloors = false;

 private:
  static double squaredDistance(const Tensor& stored, const Tensor& weights, bool transposes) {
    constexpr int64_t kLooks = 1021;
    double error = 0;
    double norm = 0;
    for (int64_t i = 0; i < stored.size(); i += stored.size() / kLooks + 1) {
      const int64_t columns = stored.shape().back();
      const double wanted =
          weights.as<float>()[transposes ? i % columns * stored.shape()[0] + i / columns : i];
      error += std::pow(stored.as<float>()[i] - wanted, 2);
      norm += wanted * wanted;
    }
    return error == 0 ? 0 : error / norm;
  }

  std::multimap<int64_t, std::pair<Tensor, Tensor>> all_;
};

class PartFinder {
 public:
  PartFinder(const Module& model, std::span<const ModulePtr> references)
      : model_(model), uses_(model), originals_(references) {}

  QuantisedParts find(const Progress& progress) {
    for (const Node* op : model_.ungrouped(model_.entry()->body())) {
      progress.throwIfCancelled();
      if (!op->isOp()) continue;
      const bool isKnown = addStatic(*op) || addDynamic(*op) || addPacked(*op) || addHalf(*op);
      if (!isKnown && ((hasTrait(*op, Trait::Quantises) && !op->is("DynamicQuantizeLinear")) ||
                       holdsQuantisers(*op)))
        found_.unranked.push_back(op->id);
    }
    return std::move(found_);
  }

 private:
  bool holdsQuantisers(const Node& op) const {
    return !op.regions.empty() &&
           std::ranges::any_of(model_.descendants(op), [](const Node* inner) {
             return inner->isOp() && hasTrait(*inner, Trait::Quantises);
           });
  }

  const Node* soleUserOf(const Node& op, std::string_view kind) const {
    const std::vector<NodeId>& users = uses_.users(op.id);
    return users.size() == 1 && model_.node(users[0]).is(kind) ? &model_.node(users[0]) : nullptr;
  }

  bool addWeights(PartForm form, const Node& layer, std::vector<NodeId> anchors) try {
    QuantisedPart part{form, layer.id, std::move(anchors)};
    const Tensor stored = storedWeightsOf(model_, part);
    if (form != PartForm::PackedWeights && form != PartForm::Table &&
        form != PartForm::StaticConstant)
      part.channelAxis = channelAxisOf(layer, stored.rank());
    // One number lies on its own grid.
    if (stored.size() <= 1) return true;
    if (originals_.find(stored, part))
      found_.parts.push_back(std::move(part));
    else
      found_.unranked.push_back(layer.id);
    return true;
  } catch (const Unsupported&) {
    return false;
  }

  bool hasConstantGrid(const Node& quantiser) const {
    return model_.constant(quantiser.operand(1)) &&
           (!quantiser.operand(2) || model_.constant(quantiser.operand(2)));
  }

  bool addStatic(const Node& op) {
    if (op.is("QuantizeLinear")) return addActivations(op);
    if (!op.is("DequantizeLinear") || !hasConstantGrid(op) ||
        op.results[0].type.dtype != DType::F32)
      return false;
    const Node& source = model_.producer(op.operand(0));
    if (source.is("Gather") && model_.constant(source.operand(0)) && tensorGridOf(model_, op))
      return addWeights(PartForm::Table, source, {source.id, op.id});
    if (!source.data) return false;
    const std::vector<NodeId>& users = uses_.users(op.id);
    for (const NodeId user : users)
      if (const Node& layer = model_.node(user);
          isWeighted(layer) && layer.operand(1) == op.result())
        return addWeights(PartForm::StaticWeights, layer, {op.id});
    // A layer's bias goes with its weights.
    if (users.empty() ||
        (isWeighted(model_.node(users[0])) && model_.node(users[0]).operand(2) == op.result()))
      return true;
    return addWeights(PartForm::StaticConstant, model_.node(users[0]), {op.id});
  }

  bool addActivations(const Node& quantiser) {
    const auto grid = tensorGridOf(model_, quantiser);
    const auto isUndone = [&](NodeId user) {
      return tensorGridOf(model_, model_.node(user)) == grid;
    };
    if (!grid || !std::ranges::all_of(uses_.users(quantiser.id), isUndone)) return false;
    const Node* source = &model_.producer(quantiser.operand(0));
    while (keepsGrid(*source)) source = &model_.producer(source->operand(0));
    if (source->is("DequantizeLinear") && tensorGridOf(model_, *source) == grid) {
      if (const auto earlier = partOf_.find(source->operand(0).node); earlier != partOf_.end()) {
        found_.parts[earlier->second].anchors.push_back(quantiser.id);
        partOf_[quantiser.id] = earlier->second;
        return true;
      }
    }
    const Node& producer = model_.producer(quantiser.operand(0));
    QuantisedPart part{.form = PartForm::StaticActivations,
                       .node = producer.isOp() ? producer.id : quantiser.id,
                       .anchors = {quantiser.id},
                       .reals = quantiser.operand(0)};
    // ONNX Runtime drops a Relu or a Clip whose work the quantiser's limits do.
    const bool mayBeNegative = isWeighted(producer) || producer.is("Add") || producer.is("Mul") ||
                               producer.is("BatchNormalization");
    if (originals_.hasFloors && mayBeNegative && grid->zero == grid->lowest()) {
      part.floor = 0;
      const float top = grid->scale * static_cast<float>(grid->highest() - grid->zero);
      for (const float ceiling : originals_.ceilings)
        if (std::abs(ceiling - top) < grid->scale) part.ceiling = ceiling;
    }
    partOf_[quantiser.id] = found_.parts.size();
    found_.parts.push_back(std::move(part));
    return true;
  }

  bool addDynamic(const Node& op) {
    if (!op.is("MatMulInteger") && !op.is("ConvInteger")) return false;
    const Node& quantiser = model_.producer(op.operand(0));
    const Node* cast = soleUserOf(op, "Cast");
    const Node* scaling = cast ? soleUserOf(*cast, "Mul") : nullptr;
    if (!scaling || !quantiser.is("DynamicQuantizeLinear") || !model_.constant(op.operand(1)) ||
        (op.operand(3) && !model_.constant(op.operand(3))))
      return false;
    const Node& scales =
        model_.producer(scaling->operand(scaling->operand(0).node == cast->id ? 1 : 0));
    if (!scales.is("Mul") || scales.operand(0) != quantiser.result(1) ||
        !model_.constant(scales.operand(1)) || uses_.users(scales.id).size() != 1)
      return false;
    const std::vector anchors{op.id, scaling->id, scales.id};
    found_.parts.push_back({.form = PartForm::DynamicActivations,
                            .node = op.id,
                            .anchors = anchors,
                            .reals = quantiser.operand(0)});
    return addWeights(PartForm::DynamicWeights, op, anchors);
  }

  bool addPacked(const Node& op) {
    return op.op == "MatMulNBits" && model_.constant(op.operand(1)) &&
           model_.constant(op.operand(2)) && (!op.operand(3) || model_.constant(op.operand(3))) &&
           !op.operand(4) && op.results[0].type.dtype == DType::F32 &&
           addWeights(PartForm::PackedWeights, op, {op.id});
  }

  bool addHalf(const Node& op) {
    if (!op.def || op.results.size() != 1 || op.results[0].type.dtype != DType::F16 ||
        !op.regions.empty() || hasTrait(op, Trait::Quantiser))
      return false;
    if (isWeighted(op) && model_.constant(op.operand(1)))
      addWeights(PartForm::HalfWeights, op, {op.id});
    if (op.is("Cast") ? model_.type(op.operand(0)).dtype == DType::F32
                      : op.def->arithmetic != Arithmetic::Exact)
      found_.parts.push_back({.form = PartForm::HalfActivations,
                              .node = op.id,
                              .anchors = {op.id},
                              .reals = op.result()});
    return true;
  }

  const Module& model_;
  UseIndex uses_;
  Originals originals_;
  QuantisedParts found_;
  /// By QuantizeLinear.
  std::map<NodeId, size_t> partOf_;
};

/// A move between a model's quantisers becomes one between a pair of its own.
bool moveOnReals(const Match& match) {
  const Node& op = match.root();
  const Node* quantiser = keepsGrid(op) && op.results.size() == 1
                              ? match.producer(op.operand(0), "QuantizeLinear")
                              : nullptr;
  const auto grid = quantiser ? tensorGridOf(match.rewriter(), *quantiser) : std::nullopt;
  return grid && match.replace({}, [&] {
    const auto [scale, zero] = constantsOf(match, *grid);
    std::vector<Value> operands = op.operands;
    operands[0] = match.op("DequantizeLinear", "/dequantise", {op.operand(0), scale, zero});
    return match.op("QuantizeLinear", "/quantise",
                    {match.op(op.op, "", operands, op.attributes), scale, zero});
  });
}

}  // namespace

ModulePtr withQuantisersApart(const ModulePtr& model, const Progress& progress) {
  ModulePtr module = model;
  for (const Pattern& pattern : {spellOutScaledOp(true), Pattern{"move-on-reals", "", moveOnReals}})
    module = runPass(patternPass("quantisers-apart", "", {pattern}), module, progress).module;
  return module;
}

QuantisedParts findParts(const Module& model, std::span<const ModulePtr> references,
                         const Progress& progress) {
  return PartFinder(model, references).find(progress);
}

DType storedTypeOf(const Module& model, const QuantisedPart& part) {
  const Node& first = model.node(part.anchors[0]);
  if (part.form == PartForm::DynamicActivations) return DType::U8;
  if (!part.isWeights()) return first.results[0].type.dtype;
  return model.type(first.operand(part.form <= PartForm::Table ? 0 : 1)).dtype;
}

Tensor storedWeightsOf(const Module& model, const QuantisedPart& part) {
  const Node& first = model.node(part.anchors[0]);
  const auto at = [&](const Node& node, size_t operand) {
    return dataAt(model, node.operand(operand));
  };
  const Node& last = model.node(part.anchors.back());
  if (part.form == PartForm::HalfWeights) return at(first, 1).castTo(DType::F32);
  if (part.form == PartForm::PackedWeights)
    return PackedColumns(first.attributes, at(first, 1), at(first, 2), at(first, 3)).reals();
  if (part.form != PartForm::DynamicWeights)
    return realsOf(at(first, 0), at(last, 1), at(last, 2), last.attributes);
  const Tensor scales = at(last, 1);
  const Tensor zeros = at(first, 3);
  return realsOf(at(first, 1), scales.reshaped({scales.size()}),
                 zeros ? broadcastTo(zeros, {scales.size()}) : zeros,
                 {{"axis", int64_t{first.is("ConvInteger") ? 0 : -1}}});
}

}  // namespace irscope
