#include "core/runtime/judge/slice_diff.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

bool castsToFloat(const Node& op) {
  return op.is("Cast") && unitRoundoff(dtypeFromOnnx(op.attributes.integer("to"))) > 0;
}
bool onlyStores(const Node& op) {
  return hasTrait(op, Trait::Quantiser) || castsToFloat(op) || op.is("Identity");
}

bool isActivation(const Node& op) { return familyOf(op) == Family::Activation; }

struct Layer {
  const Node* node = nullptr;
  PlainOp plain;
  /// Where each operand comes from; empty for a constant.
  std::vector<std::string> sources;
  const Layer* partner = nullptr;
  bool differs = false;
};

/// A slice's ops without those on constants, and without casts between floats.
struct Outline {
  std::vector<Layer> layers;
  /// Where the result comes from, as in `Layer::sources`.
  std::string output;
  bool hasCasts = false;
  /// It has bodies or requantises, whose meaning only an evaluation shows.
  bool isOpaque = false;

  explicit Outline(const SliceOf& of) {
    const Module& module = of.model.module();
    std::unordered_map<Value, std::string> sources = of.inputNames;
    const auto operands = of.model.operandsOf(of.slice, {}, {.reading = Reading::AsMeant});
    for (size_t index = 0; const Node* op : of.model.opsOf(of.slice)) {
      const std::vector<Estimate>& known = operands[index++];
      const std::vector<Value> read = valuesReadBy(module, *op);
      const bool varies = isRandom(*op) || std::ranges::any_of(read, [&](Value value) {
                            return sources.contains(value);
                          });
      if (!varies) continue;
      if (op->is("Identity") || (castsToFloat(*op) && isFloat(module.type(read[0]).dtype))) {
        hasCasts |= !op->is("Identity");
        sources[op->result()] = sources.at(read[0]);
        continue;
      }
      Layer& layer = layers.emplace_back(op, plainOf(*op, known));
      for (const size_t place : layer.plain.places) {
        const auto source = sources.find(read.at(place));
        layer.sources.push_back(source == sources.end() ? "" : source->second);
      }
      for (const Value value : valuesDefinedBy(*op))
        sources[value] = cat(layers.size(), '.', value.index);
      isOpaque |= !op->regions.empty() || !op->callee.empty() || layer.plain.grid.has_value();
    }
    const auto end = sources.find(of.slice.output);
    isOpaque |= end == sources.end();
    output = end == sources.end() ? "" : end->second;
  }

  /// Whether a quantiser's range starts at zero, so that it can stand in for a Relu or a Clip.
  bool clipsAtZero() const {
    return std::ranges::any_of(layers, [](const Layer& layer) {
      const PlainOp& plain = layer.plain;
      const bool hasZero = plain.op.op == "QuantizeLinear" && plain.operands.size() > 2;
      const Tensor zero = plain.grid ? plain.grid->zero
                          : hasZero  ? plain.operands[2].value
                                     : Tensor();
      return zero.size() == 1 && zero.at(0) == rangeOf(zero.dtype()).first;
    });
  }

  static PlainOp plainOf(const Node& op, std::span<const Estimate> operands) {
    const Node standard = turnedChannelsFirst(op).value_or(op);
    try {
      PlainOp plain = plainFormOf(standard, operands, Reading::AsMeant);
      if (castsToFloat(op)) plain.op.attributes.erase("to");
      return plain;
    } catch (const Unsupported&) {
      return asItIs(standard, operands);
    }
  }
};

/// Two weights, in f32.
using Singles = std::array<Tensor, 2>;

/// In squares of what storage may do to an element. GPTQ and its like move single weights further
/// than rounding does, and a calibrated range clips a few, so it is each channel's mean that
/// counts.
bool isRoundingOf(const Estimate& ours, const Estimate& theirs, const Singles& singles) {
  if (ours.dtype == DType::F64 && theirs.dtype == DType::F64) return false;
  constexpr double kMostForOne = 25;
  const bool isQuantised = ours.error || theirs.error;
  const Estimate a = withStorageError(ours);
  const Estimate b = withStorageError(theirs);
  const float* x = singles[0].as<float>().data();
  const float* y = singles[1].as<float>().data();
  const double* ourError = a.error ? a.error.as<double>().data() : nullptr;
  const double* theirError = b.error ? b.error.as<double>().data() : nullptr;

  const Shape& shape = a.value.shape();
  const int64_t size = a.value.size();
  const int64_t columns = shape.empty() ? 1 : shape.back();
  std::vector<double> byFirst(shape.empty() ? 1 : shape.front());
  std::vector<double> byLast(columns);
  const int64_t run = size / std::ssize(byFirst);
  for (int64_t i = 0, column = 0, row = 0, left = run; i < size; ++i) {
    const double own = ourError != nullptr ? ourError[i] : 0;
    const double other = theirError != nullptr ? theirError[i] : 0;
    // On one grid, two roundings of a weight are a whole step apart half of the time at most.
    const bool isOneGrid = isQuantised && std::abs(own - other) < 1e-3 * own;
    const double allowed =
        0x1p-22 * std::abs(y[i]) + (isOneGrid ? std::numbers::sqrt2 * own : own + other);
    const double share = x[i] == y[i] || std::isinf(allowed) ? 0 : (double{x[i]} - y[i]) / allowed;
    const double square = isQuantised ? std::min(kMostForOne, share * share) : share * share;
    byFirst[row] += square;
    byLast[column] += square;
    if (++column == columns) column = 0;
    if (--left == 0) std::tie(row, left) = std::pair(row + 1, run);
  }
  const auto isWithin = [&](const std::vector<double>& sums) {
    return std::ranges::all_of(sums, [&](double sum) { return sum * sums.size() <= size; });
  };
  return isWithin(byFirst) && isWithin(byLast);
}

ConstantDifference measureWeights(const Singles& singles) {
  const float* x = singles[0].as<float>().data();
  const float* y = singles[1].as<float>().data();
  ConstantDifference difference;
  double error = 0;
  double scale = 0;
  double furthest = 0;
  for (int64_t i = 0; i < singles[0].size(); ++i) {
    const double apart = x[i] == y[i] ? 0 : std::abs(double{x[i]} - y[i]);
    error += apart * apart;
    scale += std::isfinite(y[i]) ? double{y[i]} * y[i] : 0;
    if (apart <= furthest) continue;
    furthest = apart;
    difference.value = x[i];
    difference.reference = y[i];
  }
  difference.relativeError = error == 0 ? 0 : scale == 0 ? 1 : std::sqrt(error / scale);
  return difference;
}

/// Whether the constant is dequantised from i32s of which one is at the end of their range.
bool isSaturatedBias(const Module& module, Value value) {
  const Node* producer = &module.producer(module.throughGroups(value));
  if (producer->op == "DequantizeLinear") {
    producer = &module.producer(module.throughGroups(producer->operand(0)));
  }
  return producer->data.dtype() == DType::I32 &&
         std::ranges::any_of(producer->data.as<int32_t>(),
                             [](int32_t q) { return q == INT32_MAX || q <= -INT32_MAX; });
}

class Differ {
 public:
  Differ(const SliceOf& ours, const SliceOf& theirs) : of_(ours), ours_(ours), theirs_(theirs) {}

  SliceDiff run() {
    pairLayers();
    for (Layer& layer : ours_.layers) {
      if (layer.partner != nullptr) compareLayer(layer);
    }
    diff_.areLayersAlike =
        ours_.output == theirs_.output &&
        std::ranges::equal(ours_.layers, theirs_.layers, [](const Layer& a, const Layer& b) {
          return a.partner == &b && !a.differs && a.sources == b.sources;
        });
    const bool isAlike = diff_.areLayersAlike && !ours_.isOpaque && !theirs_.isOpaque;
    diff_.hasSameMeaning = isAlike;
    diff_.isIdentical = isAlike && areWeightsEqual_ && !ours_.hasCasts && !theirs_.hasCasts &&
                        std::ranges::all_of(ours_.layers, [](const Layer& layer) {
                          const Node& other = *layer.partner->node;
                          return layer.node->op == other.op && layer.node->domain == other.domain &&
                                 layer.node->attributes == other.attributes;
                        });
    if (isAlike) {
      diff_.ourWeights.clear();
      diff_.theirWeights.clear();
    }
    findSuspects();
    return std::move(diff_);
  }

 private:
  void pairLayers() {
    for (Layer& layer : ours_.layers) {
      const auto other = std::ranges::find_if(theirs_.layers, [&](const Layer& candidate) {
        return candidate.partner == nullptr && candidate.plain.op.op == layer.plain.op.op;
      });
      if (other == theirs_.layers.end()) continue;
      layer.partner = &*other;
      other->partner = &layer;
    }
    for (const Outline* outline : {&ours_, &theirs_}) {
      for (const Layer& layer : outline->layers) {
        if (onlyStores(*layer.node) || isActivation(*layer.node)) continue;
        ++layerCount_;
        isWhole_ &= layer.partner != nullptr;
      }
    }
  }

  void compareLayer(Layer& layer) {
    const PlainOp& other = layer.partner->plain;
    layer.differs = layer.plain.op.attributes != other.op.attributes ||
                    layer.plain.op.domain != other.op.domain ||
                    takesChannelsLast(*layer.node) != takesChannelsLast(*layer.partner->node) ||
                    layer.plain.operands.size() != other.operands.size();
    // Their weights lie in different orders.
    if (layer.plain.op.attributes.integer("transB") != other.op.attributes.integer("transB") ||
        hasTrait(layer.plain.op, Trait::Blocked) != hasTrait(other.op, Trait::Blocked))
      return;
    std::vector<size_t> rounded;
    std::vector<size_t> wrong;
    for (size_t i = 0; i < std::min(layer.plain.operands.size(), other.operands.size()); ++i) {
      const Estimate& a = layer.plain.operands[i];
      const Estimate& b = other.operands[i];
      if (a.value == b.value) {
        if (a.isReal() && (a.error || isNarrow(a.dtype))) rounded.push_back(i);
      } else if (a.isReal() && b.isReal() && a.value.shape() == b.value.shape()) {
        (compareWeights(layer, i) ? rounded : wrong).push_back(i);
      } else {
        layer.differs = true;
      }
    }
    layer.differs |= !wrong.empty();
    const auto fix = [&](size_t i, const Tensor& ourValue) {
      diff_.ourWeights[{layer.node->id, i}] = ourValue;
      diff_.theirWeights[{layer.partner->node->id, i}] = other.operands[i].value;
    };
    for (const size_t i : rounded) {
      // A bias may have been corrected for the rounding of its weights, which then has to stay.
      if (wrong.empty()) fix(i, other.operands[i].value);
    }
    for (const size_t i : wrong) {
      if (isWhole_ && layerCount_ == 2 && i <= 1) fix(i, layer.plain.operands[i].value);
    }
  }

  /// Whether they differ only by rounding.
  bool compareWeights(const Layer& layer, size_t i) {
    const Estimate& a = layer.plain.operands[i];
    const Estimate& b = layer.partner->plain.operands[i];
    areWeightsEqual_ = false;
    const Singles singles{a.value.castTo(DType::F32), b.value.castTo(DType::F32)};
    ConstantDifference difference = measureWeights(singles);
    if (difference.relativeError == 0 && a.dtype != DType::F64) return true;
    const bool isRounding = isRoundingOf(a, b, singles);
    // With a normalisation folded into them, weights are no partners of the plain ones.
    if (!isRounding && !isWhole_) return false;
    const Module& module = of_.model.module();
    difference.node = NodeName::of(*layer.node);
    difference.operand = layer.plain.places[i];
    const Value value = valuesReadBy(module, *layer.node).at(difference.operand);
    difference.name = module.name(value);
    difference.isRounding = isRounding;
    difference.isSaturated = !isRounding && isSaturatedBias(module, value);
    diff_.constants.push_back(std::move(difference));
    return isRounding;
  }

  static bool readsInOtherOrder(const Layer& layer) {
    const std::vector<std::string>& theirs = layer.partner->sources;
    return !layer.node->is("Add") && !layer.node->is("Mul") && layer.sources != theirs &&
           std::ranges::is_permutation(layer.sources, theirs);
  }

  void findSuspects() {
    const auto pick = [](const Outline& outline, const auto& isPicked) {
      std::vector<NodeName> names;
      for (const Layer& layer : outline.layers) {
        if (isPicked(layer)) names.push_back(NodeName::of(*layer.node));
      }
      return names;
    };
    const auto isOdd = [&](const Layer& layer) {
      return layer.partner == nullptr || layer.differs || readsInOtherOrder(layer);
    };
    diff_.missing = pick(theirs_, [&](const Layer& layer) {
      const bool isFolded =
          (layer.node->is("Relu") || layer.node->is("Clip")) && ours_.clipsAtZero();
      return layer.partner == nullptr && !onlyStores(*layer.node) && !isFolded;
    });
    diff_.suspects =
        pick(ours_, [&](const Layer& layer) { return isOdd(layer) && !onlyStores(*layer.node); });
    diff_.isOmission = diff_.suspects.empty() && !diff_.missing.empty();
    if (diff_.suspects.empty() && diff_.missing.empty()) diff_.suspects = pick(ours_, isOdd);
    if (diff_.suspects.empty()) diff_.suspects = layersOf(of_.model, of_.slice);
  }

  const SliceOf& of_;
  Outline ours_;
  Outline theirs_;
  SliceDiff diff_;
  /// Each layer has a partner, apart from those that cannot have been folded into weights.
  bool isWhole_ = true;
  int layerCount_ = 0;
  bool areWeightsEqual_ = true;
};

}  // namespace

SliceDiff diffSlices(const SliceOf& ours, const SliceOf& theirs) {
  return Differ(ours, theirs).run();
}

std::vector<NodeName> layersOf(const Evaluator& model, const Slice& slice) {
  std::unordered_set<Value> varying(slice.inputs.begin(), slice.inputs.end());
  std::vector<NodeName> layers;
  std::vector<NodeName> conversions;
  for (const Node* op : model.opsOf(slice)) {
    const auto varies = [&](Value value) { return varying.contains(value); };
    if (!isRandom(*op) && std::ranges::none_of(valuesReadBy(model.module(), *op), varies)) continue;
    for (const Value value : valuesDefinedBy(*op)) varying.insert(value);
    (onlyStores(*op) ? conversions : layers).push_back(NodeName::of(*op));
  }
  return layers.empty() ? conversions : layers;
}

}  // namespace irscope
