#include "core/compiler/partition/facts.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/window.h"
#include "core/compiler/partition/context_facts.h"

namespace irscope {
namespace {

template <typename Range>
Fact numbers(const Range& values) {
  return Numbers(values.begin(), values.end());
}

Fact size(Dim dim) {
  return dim.isStatic() ? number(static_cast<double>(dim.value())) : std::nullopt;
}

Fact sizes(const Dims& dims) {
  Numbers values;
  for (const Dim dim : dims) {
    if (!dim.isStatic()) return std::nullopt;
    values.push_back(static_cast<double>(dim.value()));
  }
  return values;
}

const Dims* inputDims(const Subject& s) { return s.module.dims(s.node.operand(0)); }
const Dims* outputDims(const Subject& s) {
  return s.node.results.empty() ? nullptr : s.module.dims(s.node.result());
}

bool isChannelsLast(const Subject& s) {
  return s.node.attributes.text("layout") == "NHWC" ||
         s.node.attributes.integer("channels_last") != 0;
}

std::optional<Dims> spatialDims(const Subject& s, const Dims* dims) {
  if (!dims || dims->size() < 3) return std::nullopt;
  return isChannelsLast(s) ? Dims(dims->begin() + 1, dims->end() - 1) : spatial(*dims);
}

/// Only a model's weights have a layout that we can rely on.
const Dims* weightDims(const Subject& s) {
  if (familyOf(s.node) != Family::Convolution || s.module.isDump()) return nullptr;
  const Dims* dims = s.module.dims(s.node.operand(namesakeOf(s.node).layer.weights));
  return dims && dims->size() >= 3 ? dims : nullptr;
}

Fact kernel(const Subject& s, size_t /*operand*/ = 0) {
  if (s.node.attributes.has("kernel_shape"))
    return numbers(s.node.attributes.integers("kernel_shape"));
  if (const Dims* weights = weightDims(s)) return sizes(spatial(*weights));
  const auto input = spatialDims(s, inputDims(s));
  return input && hasTrait(s.node, Trait::PoolsGlobally) ? sizes(*input) : std::nullopt;
}

/// One entry for each spatial axis. A single one stands for all.
Fact perAxis(const Subject& s, const char* attribute) {
  const auto values = s.node.attributes.integers(attribute);
  return values.empty() ? number(1) : numbers(values);
}

/// With SAME padding and a symbolic size, the most that it can come to.
Fact windowPads(const Subject& s, bool atEnd) {
  const Attributes& attributes = s.node.attributes;
  if (!attributes.text("auto_pad").starts_with("SAME")) {
    const Shape pads = attributes.integers("pads", {0, 0});
    return numbers(std::span(pads).subspan(atEnd ? pads.size() / 2 : 0, pads.size() / 2));
  }
  const Fact extents = kernel(s);
  if (!extents) return std::nullopt;
  const auto& given = std::get<Numbers>(*extents);
  if (std::ranges::any_of(given, [](double extent) { return std::abs(extent) > INT32_MAX; }))
    return std::nullopt;  // No real kernel, and its pads would overflow.
  const Dims input = spatialDims(s, inputDims(s)).value_or(Dims{});
  Shape shape(given.size(), 1);
  for (size_t i = 0; i < shape.size() && input.size() == shape.size(); ++i)
    if (input[i].isStatic()) shape[i] = input[i].value();
  const Window window = resolveWindow(attributes, shape, {given.begin(), given.end()});
  return numbers(atEnd ? window.padsEnd : window.padsBegin);
}

Fact channels(const Subject& s, bool ofResult) {
  if (const char* name = ofResult ? "channels_out" : "channels_in"; s.node.attributes.has(name))
    return number(s.node.attributes.real(name));
  if (const Dims* weights = weightDims(s)) {
    const bool isFirstAxis = ofResult != (standardKind(s.node) == "ConvTranspose");
    return size(isFirstAxis ? (*weights)[0]
                            : (*weights)[1] * s.node.attributes.integer("group", 1));
  }
  const Dims* dims = ofResult ? outputDims(s) : inputDims(s);
  if (!dims || dims->size() < 2) return dims ? number(1) : std::nullopt;
  return size(isChannelsLast(s) ? dims->back() : (*dims)[1]);
}

Fact operandValues(const Subject& s, size_t operand) {
  const Value value = s.node.operand(operand);
  const Tensor* data = s.module.constant(value);
  if (!data && value && s.module.type(value).contents) data = &s.module.type(value).contents->exact;
  if (value && s.intake.of(value.node).replacement) data = &s.intake.of(value.node).replacement;
  if (data && !*data) return std::nullopt;
  if (!data || !isNumeric(data->dtype()) || data->size() > 65536) return std::nullopt;
  return data->toDoubles();
}

/// ONNX passes as an operand what a dump writes as an attribute.
Fact operandOrAttribute(const Subject& s, size_t operand, const char* name, const Fact& fallback) {
  if (s.node.attributes.has(name)) return attributeFact(s, name);
  return s.node.operand(operand) ? operandValues(s, operand) : fallback;
}

Fact axes(const Subject& s, size_t /*operand*/) {
  Fact named =
      operandOrAttribute(s, s.node.is("Slice") || s.node.is("Pad") ? 3 : 1, "axes", Numbers{});
  const Dims* dims = inputDims(s);
  if (auto* values = named ? std::get_if<Numbers>(&*named) : nullptr; values && dims)
    for (double& axis : *values) axis += axis < 0 ? static_cast<double>(dims->size()) : 0;
  return named;
}

Fact axisSize(const Subject& s, size_t /*operand*/) {
  const Dims* dims = s.node.is("Concat") ? outputDims(s) : inputDims(s);
  if (!s.node.attributes.has("axis") && !s.node.is("Split")) return channels(s, true);
  if (!dims) return std::nullopt;
  const int64_t axis = s.node.attributes.integer("axis");
  const int64_t index = axis < 0 ? axis + std::ssize(*dims) : axis;
  return index >= 0 && index < std::ssize(*dims) ? size((*dims)[index]) : std::nullopt;
}

Fact scale(const Subject& s, size_t /*operand*/) {
  const auto from = spatialDims(s, inputDims(s));
  const auto to = spatialDims(s, outputDims(s));
  if (!from || !to || from->size() != to->size()) return std::nullopt;
  Numbers ratios;
  for (size_t i = 0; i < from->size(); ++i) {
    const Dim a = (*from)[i];
    const Dim b = (*to)[i];
    if (a.isStatic() && b.isStatic())
      ratios.push_back(static_cast<double>(b.value()) / static_cast<double>(a.value()));
    else if (const Dim ratio = floorDiv(b, a); ratio.isStatic())
      ratios.push_back(static_cast<double>(ratio.value()));
    else
      return std::nullopt;
  }
  return ratios;
}

/// Of a Pad: the larger amount on each axis, or with `Sign` -1 the smaller.
template <int Sign>
Fact padAmounts(const Subject& s, size_t /*operand*/) {
  const Fact pads = operandOrAttribute(s, 1, "pads", std::nullopt);
  const auto* values = pads ? std::get_if<Numbers>(&*pads) : nullptr;
  if (!values) return std::nullopt;
  Numbers amounts(values->size() / 2);
  for (size_t i = 0; i < amounts.size(); ++i)
    amounts[i] = Sign * std::max(Sign * (*values)[i], Sign * (*values)[i + amounts.size()]);
  return amounts;
}

/// How many of the last axes it takes to cover all that a Pad changes.
Fact paddedAxes(const Subject& s, size_t /*operand*/) {
  const Dims* from = inputDims(s);
  const Dims* to = outputDims(s);
  if (!from || !to) return std::nullopt;
  return number(static_cast<double>(from->end() - std::ranges::mismatch(*from, *to).in1));
}

/// Sizes that are not static are left out; whether they are allowed is asked apart.
Fact staticSizes(const Subject& s, std::span<const Value> tensors) {
  Numbers values;
  for (const Value tensor : tensors)
    for (const Dim dim : s.module.dims(tensor) ? *s.module.dims(tensor) : Dims{})
      if (dim.isStatic()) values.push_back(static_cast<double>(dim.value()));
  return values;
}

Fact operandSizes(const Subject& s, size_t /*operand*/) {
  // A Resize's other operands may be empty placeholders.
  return staticSizes(
      s, (standardKind(s.node) == "Resize") ? std::vector{s.node.operand(0)} : s.node.operands);
}

Fact resultSizes(const Subject& s, size_t /*operand*/) {
  return s.node.results.empty() ? Fact() : staticSizes(s, std::vector{s.node.result()});
}

Fact operandRanks(const Subject& s, size_t /*operand*/) {
  Numbers ranks;
  for (const Value operand : s.node.operands)
    if (const Dims* dims = s.module.dims(operand))
      ranks.push_back(static_cast<double>(dims->size()));
  return ranks;
}

/// Of the operands that are not weights.
template <Fact (*Read)(const Dims&)>
Fact ofInputs(const Subject& s, size_t /*operand*/) {
  Numbers values;
  for (size_t i = 0; i < s.node.operands.size(); ++i) {
    const Dims* dims = s.module.dims(s.node.operand(i));
    if (dims && !isConstantOperand(s, i))
      std::ranges::copy(std::get<Numbers>(*Read(*dims)), std::back_inserter(values));
  }
  return values;
}

Fact rankOfDims(const Dims& dims) { return number(static_cast<double>(dims.size())); }

/// With -1 for a size that is not static.
Fact extents(const Dims& dims) {
  Numbers values;
  values.reserve(dims.size());
  for (const Dim dim : dims)
    values.push_back(dim.isStatic() ? static_cast<double>(dim.value()) : -1);
  return values;
}

Fact axis(const Subject& s, size_t /*operand*/) {
  static const std::map<std::string, int64_t> defaults{
      {"Softmax", -1},         {"LogSoftmax", -1},         {"Hardmax", -1},          {"TopK", -1},
      {"LpNormalization", -1}, {"LayerNormalization", -1}, {"RMSNormalization", -1}, {"OneHot", -1},
      {"Flatten", 1},          {"QuantizeLinear", 1},      {"DequantizeLinear", 1}};
  const auto usual = defaults.find(standardKind(s.node));
  const int64_t named =
      s.node.attributes.integer("axis", usual == defaults.end() ? 0 : usual->second);
  const Dims* dims = inputDims(s);
  if (named < 0 && !dims) return std::nullopt;
  return number(static_cast<double>(named < 0 ? named + std::ssize(*dims) : named));
}

Fact rankOf(const Dims* dims) {
  return dims ? number(static_cast<double>(dims->size())) : std::nullopt;
}

const std::map<std::string_view, FactReader>& facts() {
  using S = const Subject&;
  static const std::map<std::string_view, FactReader> table{
      {"kernel", kernel},
      {"stride", [](S s, size_t) { return perAxis(s, "strides"); }},
      {"dilation", [](S s, size_t) { return perAxis(s, "dilations"); }},
      {"pad_begin", [](S s, size_t) { return windowPads(s, false); }},
      {"pad_end", [](S s, size_t) { return windowPads(s, true); }},
      {"group", [](S s, size_t) { return number(s.node.attributes.real("group", 1)); }},
      {"channels_in", [](S s, size_t) { return channels(s, false); }},
      {"channels_out", [](S s, size_t) { return channels(s, true); }},
      {"axes", axes},
      {"axis", axis},
      {"axis_size", axisSize},
      {"input_ranks", ofInputs<rankOfDims>},
      {"input_sizes", ofInputs<extents>},
      {"operands", [](S s, size_t) { return number(static_cast<double>(s.node.operands.size())); }},
      {"result_dims", [](S s, size_t) { return outputDims(s) ? extents(*outputDims(s)) : Fact(); }},
      {"dims",
       [](S s, size_t i) {
         const Dims* dims = s.module.dims(s.node.operand(i));
         return dims ? extents(*dims) : Fact();
       }},
      {"scale", scale},
      {"pad", padAmounts<+1>},
      {"least_pad", padAmounts<-1>},
      {"padded_axes", paddedAxes},
      {"pad_value", [](S s, size_t) { return operandOrAttribute(s, 2, "value", number(0)); }},
      {"clip_min", [](S s, size_t) { return operandOrAttribute(s, 1, "min", number(-HUGE_VAL)); }},
      {"clip_max", [](S s, size_t) { return operandOrAttribute(s, 2, "max", number(HUGE_VAL)); }},
      {"sizes", operandSizes},
      {"ranks", operandRanks},
      {"results",
       [](S s, size_t) {
         const auto isUsed = [](const Result& result) { return result.type.isTyped(); };
         return number(std::max<double>(
             1, static_cast<double>(std::ranges::count_if(s.node.results, isUsed))));
       }},
      {"result_rank", [](S s, size_t) { return rankOf(outputDims(s)); }},
      {"result_sizes", resultSizes},
      {"result_dtype",
       [](S s, size_t) {
         return s.node.results.empty() ? Fact() : dtypeFact(s.node.results[0].type.dtype);
       }},
      {"rank", [](S s, size_t i) { return rankOf(s.module.dims(s.node.operand(i))); }},
      {"shape",
       [](S s, size_t i) {
         const Dims* dims = s.module.dims(s.node.operand(i));
         return dims ? sizes(*dims) : Fact();
       }},
      {"dtype",
       [](S s, size_t i) {
         return s.node.operand(i) ? dtypeFact(s.module.type(s.node.operand(i)).dtype) : Fact();
       }},
      {"value", operandValues},
      {"has", [](S s, size_t i) { return number(s.node.operand(i) ? 1 : 0); }},
      {"constant", [](S s, size_t i) { return number(isConstantOperand(s, i) ? 1 : 0); }},
  };
  return table;
}

/// ONNX's defaults, by "Op.attribute" or for any op by "attribute". All others are 0.
Fact defaultOf(const Node& node, const std::string& name) {
  static const std::map<std::string, Fact> defaults{
      {"Resize.mode", "nearest"},
      {"Resize.coordinate_transformation_mode", "half_pixel"},
      {"Resize.nearest_mode", "round_prefer_floor"},
      {"Pad.mode", "constant"},
      {"DepthToSpace.mode", "DCR"},
      {"GridSample.mode", "linear"},
      {"GridSample.padding_mode", "zeros"},
      {"Resize.keep_aspect_ratio_policy", "stretch"},
      {"Resize.cubic_coeff_a", number(-0.75)},
      {"Gelu.approximate", "none"},
      {"RoiAlign.mode", "avg"},
      {"RoiAlign.coordinate_transformation_mode", "half_pixel"},
      {"LpNormalization.p", number(2)},
      {"Trilu.upper", number(1)},
      {"LeakyRelu.alpha", number(0.01)},
      {"HardSigmoid.alpha", number(0.2)},
      {"HardSigmoid.beta", number(0.5)},
      {"alpha", number(1)},
      {"beta", number(1)},
      {"auto_pad", "NOTSET"},
      {"reduction", "none"},
      {"direction", "forward"},
      {"keepdims", number(1)},
      {"sorted", number(1)},
      {"largest", number(1)},
  };
  for (const std::string& key : {standardKind(node) + '.' + name, name})
    if (const auto found = defaults.find(key); found != defaults.end()) return found->second;
  return number(0);
}

}  // namespace

Fact number(double value) { return Numbers{value}; }
Fact dtypeFact(DType dtype) {
  return dtype == DType::Unknown ? Fact() : Fact(std::string(nameOf(dtype)));
}

FactReader findFact(std::string_view name) {
  for (const auto* table : {&facts(), &contextFacts()})
    if (const auto found = table->find(name); found != table->end()) return found->second;
  return nullptr;
}

std::vector<std::string_view> factNames() {
  std::vector<std::string_view> names;
  for (const auto* table : {&facts(), &contextFacts()})
    for (const auto& [name, reader] : *table) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

Fact attributeFact(const Subject& subject, const std::string& name) {
  const Attribute* attribute = subject.node.attributes.find(name);
  if (!attribute) return defaultOf(subject.node, name);
  if (const auto* text = std::get_if<std::string>(attribute)) return *text;
  if (const auto* whole = std::get_if<int64_t>(attribute))
    return number(static_cast<double>(*whole));
  if (const auto* real = std::get_if<double>(attribute)) return number(*real);
  if (const auto* wholes = std::get_if<std::vector<int64_t>>(attribute)) return numbers(*wholes);
  if (const auto* reals = std::get_if<Numbers>(attribute)) return *reals;
  return std::nullopt;
}

bool isConstantOperand(const Subject& subject, size_t operand) {
  const Module& module = subject.module;
  Value value = module.throughGroups(subject.node.operand(operand));
  // To ONNX Runtime, they are constant only within a QDQ group.
  const bool looksThrough =
      subject.intake.bindsDefaults || subject.intake.of(subject.node.id).isQdqGroup;
  if (looksThrough && value && module.producer(value).is("DequantizeLinear"))
    value = module.producer(value).operand(0);
  return value && subject.intake.isConstant(module, value);
}

}  // namespace irscope
