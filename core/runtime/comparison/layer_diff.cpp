#include "core/runtime/comparison/layer_diff.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/standard/defaults.h"
#include "core/compiler/ops/window.h"
#include "core/runtime/comparison/difference.h"
#include "core/runtime/comparison/ends.h"
#include "core/runtime/comparison/layer_matching.h"
#include "core/runtime/comparison/tolerance.h"
#include "core/runtime/comparison/weight_sketch.h"
#include "core/runtime/judge/estimate.h"

namespace irscope {
namespace {

/// A constant of a layer, and how far storing it may have moved an element.
struct StoredConstant {
  Tensor values;
  double step = 0;
  /// The same as a share of the largest, where it was folded after it was rounded.
  double share = 0;
};

/// A layer in terms that do not depend on how its format spells it.
class LayerView {
 public:
  LayerView(const Layers& layers, const Node& op)
      : layers_(layers), module_(layers.module()), op_(op) {}

  std::map<std::string, std::string> settings() const {
    std::map<std::string, std::string> all;
    const Attributes attributes = attributesWithoutDefaults(op_);
    for (const char* name : {"alpha", "beta", "approximate", "mode", "blocksize",
                             "coordinate_transformation_mode", "nearest_mode", "group"})
      all[name] = attributes.has(name) ? toString(*attributes.find(name)) : "the default";
    if (op_.attributes.text("mode", "nearest") != "nearest") all.erase("nearest_mode");
    if (familyOf(op_) == Family::Normalization)
      all["epsilon"] = cat(op_.attributes.real("epsilon", 1e-5));
    if (const Dims* dims = module_.dims(op_.result());
        dims && (op_.is("Softmax") || op_.is("LogSoftmax"))) {
      const int64_t axis = op_.attributes.integer("axis", -1);
      const Dim size = dims->at(axis < 0 ? axis + dims->size() : axis);
      if (size.isStatic()) all["axis"] = cat("of ", counted(size.value(), "element"));
      // Its number means the same only in the same layout, which the sizes must show.
      const bool mayBeTurned = dims->size() == 4 && (*dims)[1] == (*dims)[3];
      if (size.isStatic() && !mayBeTurned)
        all[cat("axis of ", size.value(), " elements in ", module_.type(op_.result()).toString())] =
            cat(axis < 0 ? axis + std::ssize(*dims) : axis);
    }
    addWindow(all);
    return all;
  }

  std::map<std::string, StoredConstant> constants() const {
    std::map<std::string, StoredConstant> all;
    if (isHeavy(op_) && op_.def && op_.def->layer.plain.empty() &&
        layers_.activationsOf(op_).size() == 1) {
      all["weights"] = {mainWeightsOf(module_, op_), stepOf(op_.operand(1)), coarseness()};
      if (const Node* adder = op_.operand(2) ? nullptr : biasAdder())
        all["bias"] = constantOf(*adder, layers_.isConstant(adder->operand(0)) ? 0 : 1);
      else
        all["bias"] = constantOf(op_, 2);
      return all;
    }
    const bool commutes = op_.is("Add") || op_.is("Mul");
    for (size_t i = 0; !op_.is("Resize") && i < op_.operands.size(); ++i)
      if (StoredConstant constant = constantOf(op_, i); isFloat(constant.values.dtype()))
        all[commutes ? "constant" : cat("operand ", i)] = std::move(constant);
    return all;
  }

  /// Null unless the Add of a constant is all that reads it.
  const Node* biasAdder() const {
    const std::vector<const Node*> users = layers_.users(op_.result());
    const bool isOne = users.size() == 1 && users[0] && users[0]->is("Add") &&
                       layers_.activationsOf(*users[0]).size() == 1;
    return isOne && op_.is("MatMul") ? users[0] : nullptr;
  }

 private:
  double coarseness() const {
    constexpr double kRoundings = 4;
    const DType dtype = module_.type(op_.result()).dtype;
    // Folding has made floats of a small quantised constant.
    const std::vector<const Node*>& readers = layers_.readers(op_.result());
    if (!isHeavy(op_) && !readers.empty() && readers[0]->is("QuantizeLinear"))
      return 1.0 / INT8_MAX;
    return dtype == DType::F16 || dtype == DType::BF16 ? kRoundings * unitRoundoff(dtype) : 0;
  }

  double stepOf(Value value) const {
    const Node* maker = module_.find(value.node);
    while (maker && (maker->is("Neg") || onlyMoves(*maker)))
      maker = module_.find(maker->operand(0).node);
    const Tensor* scales =
        maker && maker->is("DequantizeLinear") ? module_.constant(maker->operand(1)) : nullptr;
    return scales ? largestMagnitude(*scales) : 0;
  }

  StoredConstant constantOf(const Node& op, size_t operand) const {
    return {constantOperandOf(module_, op, operand), stepOf(op.operand(operand)), coarseness()};
  }

  /// What a Pad adds at the start of each axis of its image; empty if there is none.
  Shape padsBefore() const {
    const auto makerOf = [&](const Node& op) {
      return &module_.producer(layers_.origin(op.operand(0)));
    };
    const Node* turn = makerOf(op_)->is("Transpose") ? makerOf(op_) : nullptr;
    const Node& pad = *makerOf(turn ? *turn : op_);
    const Tensor* pads =
        pad.is("Pad") && pad.attributes.text("mode", "constant") == "constant" && !pad.operand(3)
            ? module_.constant(pad.operand(1))
            : nullptr;
    if (!pads) return {};
    Shape starts = pads->toInts();
    starts.resize(starts.size() / 2);
    if (!turn) return starts;
    Shape turned;
    for (const int64_t axis : turn->attributes.integers("perm"))
      if (axis >= 0 && axis < std::ssize(starts)) turned.push_back(starts[axis]);
    return turned;
  }

  void addWindow(std::map<std::string, std::string>& all) const {
    const Dims* weights = op_.is("Conv") ? module_.dims(op_.operand(1)) : nullptr;
    const Dims* image = module_.dims(op_.operand(0));
    if (!image || image->size() < 3 || !(weights || op_.is("MaxPool") || op_.is("AveragePool")))
      return;
    const auto staticSizes = [](const Dims& dims) {
      return Type::tensor(DType::F32, spatial(dims)).staticShape();
    };
    const auto kernel = weights ? staticSizes(*weights) : op_.attributes.integers("kernel_shape");
    const auto sizes = staticSizes(*image);
    if (!kernel || !sizes) return;
    Window window = resolveWindow(op_.attributes, *sizes, *kernel);
    const Shape pads = padsBefore();
    for (size_t i = 0; pads.size() == image->size() && i < sizes->size(); ++i)
      window.padsBegin[i] += pads[i + 2];
    // An axis of size 1 may have been added. The pads at the end show in the result's shape.
    for (size_t i = sizes->size(); i-- > 0;)
      if ((*sizes)[i] == 1 && (*kernel)[i] == 1 && window.kernel.size() > 1)
        for (Shape* list : {&window.kernel, &window.strides, &window.dilations, &window.padsBegin})
          list->erase(list->begin() + static_cast<ptrdiff_t>(i));
    all["kernel_shape"] = toString(window.kernel);
    all["strides"] = toString(window.strides);
    all["dilations"] = toString(window.dilations);
    all["pads at the start"] = toString(window.padsBegin);
    if (op_.is("AveragePool") && elementCount(window.padsBegin) > 0)
      all["count_include_pad"] =
          !pads.empty() ? "1" : cat(op_.attributes.integer("count_include_pad"));
  }

  const Layers& layers_;
  const Module& module_;
  const Node& op_;
};

bool fitsHalf(const Tensor& values) {
  return values.castTo(DType::F16).castTo(values.dtype()) == values;
}

/// Empty if they differ only by rounding, or are laid out differently.
std::optional<double> distanceBetween(StoredConstant a, StoredConstant b) {
  if (!a.values && !b.values) return std::nullopt;
  // A bias that is left out is one of zeros.
  for (auto [own, other] : {std::pair(&a, &b), {&b, &a}})
    if (!own->values) own->values = Tensor(DType::F32, other->values.shape());
  const auto isMask = [](const Tensor& values) {
    return values.size() == 1 && values.at(0) <= -kLargestHalf;
  };
  if (isMask(a.values) && isMask(b.values)) return std::nullopt;
  Shape ours = a.values.shape();
  Shape theirs = b.values.shape();
  std::erase(ours, 1);
  std::erase(theirs, 1);
  if (ours != theirs) return std::nullopt;
  const ErrorMeasures error = measureError(b.values.reshaped(ours).castTo(DType::F32),
                                           a.values.reshaped(ours).castTo(DType::F32));
  const auto isWithin = [&](double share) {
    return error.maxAbs <= a.step + b.step + (a.share + b.share + share) * error.referenceMagnitude;
  };
  if (isWithin(kFoldingInF32) || (isWithin(unitRoundoff(DType::F16) + kFoldingInF32) &&
                                  (fitsHalf(a.values) || fitsHalf(b.values))))
    return std::nullopt;
  return error.referenceRms > 0 ? error.relativeError : 1;
}

std::vector<NodeDifference> changedSettings(const LayerView& before, const LayerView& after) {
  std::vector<NodeDifference> found;
  const auto settings = after.settings();
  for (const auto& [name, value] : before.settings())
    if (const auto other = settings.find(name); other != settings.end() && other->second != value)
      found.push_back({"attribute", name, value, other->second});
  return found;
}

std::vector<NodeDifference> changedConstants(const LayerView& before, const LayerView& after) {
  std::vector<NodeDifference> found;
  const auto constants = after.constants();
  for (const auto& [name, constant] : before.constants()) {
    const auto other = constants.find(name);
    const auto distance =
        other == constants.end() ? std::nullopt : distanceBetween(constant, other->second);
    if (!distance) continue;
    if (constant.values.size() == 1 && other->second.values.size() == 1)
      found.push_back(
          {"values", name, cat(constant.values.at(0)), cat(other->second.values.at(0))});
    else
      found.push_back(
          {"values", name, "",
           *distance < 0.001 ? "off by less than 0.1%" : cat("off by ", percent(*distance))});
  }
  return found;
}

/// Whether its work is done by a quantiser of its partner, whose range starts at zero.
bool isInRangeOf(const Layers& layers, const Node& partner) {
  const auto grid =
      layers.readers(partner.result()).empty() ? nullptr : layers.readers(partner.result())[0];
  const Tensor* zero =
      grid && grid->is("QuantizeLinear") ? layers.module().constant(grid->operand(2)) : nullptr;
  return zero && zero->size() == 1 && zero->at(0) == (zero->dtype() == DType::I8 ? -128 : 0) &&
         bitWidth(zero->dtype()) == 8;
}

/// Each exporter has its own way to work out masks and indices.
bool keepsBooks(const Layers& layers, const Node& op) {
  return std::ranges::all_of(op.operands, [&](Value operand) {
    if (!operand || layers.isConstant(operand)) return true;
    const DType dtype = layers.module().type(operand).dtype;
    return dtype == DType::I64 || dtype == DType::I32 || dtype == DType::Bool;
  });
}

/// The Add of an attention's mask, if that is what a Softmax reads.
const Node* maskingOf(const Layers& layers, const Node& op) {
  if (!op.is("Softmax")) return nullptr;
  const Node& before = layers.module().producer(layers.origin(op.operand(0)));
  return before.is("Add") ? &before : nullptr;
}

/// `partners` is by the ops of `own`.
std::vector<NodeId> unpairedLayers(const Layers& own, const Layers& other,
                                   const std::map<NodeId, const Node*>& partners) {
  std::set<NodeId> absorbed;
  for (const auto& [id, partner] : partners) {
    const Node& op = own.module().node(id);
    if (const Node* adder = LayerView(own, op).biasAdder(); adder && partner->operand(2))
      absorbed.insert(adder->id);
    if (const Node* masking = maskingOf(own, op); masking && maskingOf(other, *partner))
      absorbed.insert(masking->id);
    const auto isGuarded = [](const Layers& layers, const Node& softmax) {
      return std::ranges::any_of(layers.users(softmax.result()),
                                 [](const Node* user) { return user && user->is("IsNaN"); });
    };
    if (op.is("Softmax") && isGuarded(own, op) && isGuarded(other, *partner))
      for (const Node* guard : own.users(op.result()))
        if (guard) absorbed.insert(guard->id);
    for (const Node* user :
         isInRangeOf(other, *partner) ? own.users(op.result()) : std::vector<const Node*>{})
      if (user && (user->is("Relu") || user->is("Clip"))) absorbed.insert(user->id);
  }
  // Not among these are the ops that work out a quantiser's scale.
  std::set<NodeId> onTheWay;
  for (const NamedValue& output : own.schedule().outputs)
    onTheWay.insert(own.origin(output.value).node);
  for (const Step& step : std::views::reverse(own.schedule().steps))
    for (const Value operand :
         onTheWay.contains(step.node->id) ? own.activationsOf(*step.node) : std::vector<Value>{})
      onTheWay.insert(operand.node);
  std::vector<NodeId> left;
  for (const Step& step : own.schedule().steps) {
    const Node& op = *step.node;
    const bool isLayer = onTheWay.contains(op.id) && !onlyConverts(op) && !onlyMoves(op) &&
                         familyOf(op) != Family::Movement && !own.isConstant(step.results[0]) &&
                         !own.module().type(step.results[0]).contents && !keepsBooks(own, op);
    if (isLayer && !partners.contains(op.id) && !absorbed.contains(op.id)) left.push_back(op.id);
  }
  return left;
}

/// Whether an op without a partner, which scales or shifts, stands next to a layer with weights.
bool mayHaveAbsorbed(const Layers& layers, const Node& op, const std::vector<NodeId>& unpaired) {
  if (!isHeavy(op)) return false;
  const Node* adder = LayerView(layers, op).biasAdder();
  std::vector<const Node*> neighbours = layers.users((adder ? *adder : op).result());
  while (neighbours.size() == 1 && neighbours[0] && onlyMoves(*neighbours[0]))
    neighbours = layers.users(neighbours[0]->result());
  for (const Node* before = &op; before == &op || onlyMoves(*before);)
    neighbours.push_back(before = &layers.module().producer(layers.origin(before->operand(0))));
  return std::ranges::any_of(neighbours, [&](const Node* other) {
    return other && std::ranges::count(unpaired, other->id) > 0 &&
           (familyOf(*other) == Family::Normalization || other->is("HardSigmoid") ||
            (layers.activationsOf(*other).size() == 1 &&
             (other->is("Add") || other->is("Sub") || other->is("Mul") || other->is("Div"))));
  });
}

}  // namespace

LayerDiff diffLayers(const Module& before, const Module& after) {
  const Layers a(before);
  const Layers b(after);
  std::vector<LayerMatch> known;
  for (const NamedValue& input : partnersOfInputs(before, after))
    known.emplace_back(input.value, b.schedule().inputs[known.size()].value);

  LayerDiff result{.diff = {.inferred = true}};
  std::map<NodeId, const Node*> forward;
  std::map<NodeId, const Node*> backward;
  const LayerMatches matches = matchLayers(a, b, known);
  for (const auto& [ours, theirs] : matches.ops) {
    if (onlyMoves(*ours)) continue;
    forward[ours->id] = theirs;
    backward[theirs->id] = ours;
    result.pairs.emplace_back(ours->id, theirs->id);
  }
  result.diff.removed = unpairedLayers(a, b, forward);
  result.diff.added = unpairedLayers(b, a, backward);
  for (const auto& [was, is] : result.pairs) {
    const Node& ours = before.node(was);
    const Node& theirs = after.node(is);
    std::vector<NodeDifference> differences = changedSettings({a, ours}, {b, theirs});
    const std::vector<NodeDifference> constants = changedConstants({a, ours}, {b, theirs});
    if (!constants.empty() && !haveOtherWeights(a, ours, b, theirs) &&
        (mayHaveAbsorbed(a, ours, result.diff.removed) ||
         mayHaveAbsorbed(b, theirs, result.diff.added)))
      result.perhapsFolded.push_back(is);
    else
      differences.insert(differences.end(), constants.begin(), constants.end());
    if (matches.reordered.contains(was))
      differences.push_back({"values", "operands", "", "in another order"});
    if (differences.empty()) continue;
    std::set<std::string> aspects;
    for (const NodeDifference& each : differences)
      aspects.insert(each.aspect == "values" ? "operands" : "attributes");
    result.diff.changed.push_back({was, is, join(aspects, ", ")});
    result.differences.push_back(std::move(differences));
  }
  return result;
}

}  // namespace irscope
