#include "core/runtime/inputs/trials.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/compiler/analysis/inquiry.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/traits.h"

namespace irscope {
namespace {

/// So few elements are a setting, and not data.
constexpr int64_t kFewElements = 4;

bool mentions(const Node& input, std::string_view word) {
  return lowercase(input.results[0].name).find(word) != std::string::npos;
}

/// Empty unless it is a constant of one number.
std::optional<double> numberAt(const Module& module, Value value) {
  if (!value) return std::nullopt;
  const Tensor& data = module.producer(module.throughGroups(value)).data;
  return data.size() == 1 && isNumeric(data.dtype()) ? std::optional(data.at(0)) : std::nullopt;
}

/// The extent that a Gather indexes, if it is known without inference.
std::optional<int64_t> gatheredExtent(const Module& module, const Node& gather) {
  const Value data = module.throughGroups(gather.operand(0));
  const Node& producer = module.producer(data);
  const auto dims = holdsData(producer) && producer.data ? Type::shapedLike(producer.data).dims
                                                         : module.type(data).dims;
  if (!dims) return std::nullopt;
  int64_t axis = gather.attributes.integer("axis");
  if (axis < 0) axis += std::ssize(*dims);
  if (axis < 0 || axis >= std::ssize(*dims) || !(*dims)[axis].isStatic()) return std::nullopt;
  return (*dims)[axis].value();
}

/// What a model does with the elements of an integer input.
struct Uses {
  /// The size of the smallest table that they are looked up in.
  std::optional<int64_t> table;
  std::optional<int64_t> rotaryRows;
  bool becomeFloats = false;
  /// Values other than 1 that make the model do something else.
  std::vector<int64_t> cases;
  bool areAxes = false;
  /// A Slice whose starts and ends both come from them.
  const Node* sliced = nullptr;

  Uses(const Module& module, const Node& input) {
    std::set<Value> carriers{input.result()};
    std::set<Value> sifted;
    for (const Node* node : module.descendants(*module.entry())) {
      if (!node->isOp()) continue;
      const auto carries = [&](size_t i) {
        return carriers.contains(module.throughGroups(node->operand(i)));
      };
      if ((node->is("Gather") || node->is("GatherElements")) && carries(1)) {
        const auto extent = gatheredExtent(module, *node);
        if (extent && *extent > 0) table = std::min(*extent, table.value_or(*extent));
      }
      // Its positions pick rows of its caches, and ONNX Runtime does not check them.
      const bool isContrib = !node->domain.empty();
      if (node->op == "RotaryEmbedding" && carries(isContrib ? 1 : 3)) {
        const Tensor& cache = module.producer(module.throughGroups(node->operand(2))).data;
        rotaryRows = cache.rank() == 2 ? cache.shape()[0] : 2;
      }
      areAxes |=
          (node->is("Slice") && carries(3)) ||
          ((node->is("Unsqueeze") || node->is("Squeeze") || hasTrait(*node, Trait::ReducesAxes)) &&
           carries(1));
      const auto holdsSome = [&](size_t i) {
        return carries(i) || sifted.contains(module.throughGroups(node->operand(i)));
      };
      if (node->is("Slice") && holdsSome(1) && holdsSome(2) && node->operand(1) != node->operand(2))
        sliced = node;
      if (holdsSome(0) && (node->is("Compress") || node->is("Gather") || node->is("Cast") ||
                           hasTrait(*node, Trait::PicksElements)))
        sifted.insert(node->result());
      if (carries(0) || carries(1)) noteCases(module, *node, carries(0));
      const bool keepsValues = hasTrait(*node, Trait::PicksElements) || node->is("Cast");
      if (keepsValues && carries(0)) carriers.insert(node->result());
    }
  }

  void noteCases(const Module& module, const Node& node, bool isFirst) {
    const auto add = [&](double value) {
      const bool isNew =
          std::abs(value) < 0x1p31 && value != 1 && std::ranges::count(cases, value) == 0;
      if (isNew) cases.push_back(static_cast<int64_t>(value));
    };
    const DType to =
        node.is("Cast") ? dtypeFromOnnx(node.attributes.integer("to")) : DType::Unknown;
    becomeFloats |= isFloat(to);
    if (to == DType::Bool) add(0);
    if (node.is("Loop") && isFirst) add(kFewElements);
    const auto other = numberAt(module, node.operand(isFirst ? 1 : 0));
    if (other && node.is("Equal")) {
      add(*other == 1 ? 0 : *other);
    } else if (other && (node.kind.starts_with("Less") || node.kind.starts_with("Greater"))) {
      add(*other >= 1 ? *other + 1 : *other - 1);
      add(*other);
    }
  }
};

template <typename Element>
Tensor alongLastAxis(DType dtype, const Shape& shape, const Element& element) {
  const int64_t length = shape.empty() ? 1 : shape.back();
  std::vector<int64_t> values(elementCount(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = element(i % length, length);
  return Tensor::fromInts(dtype, shape, values);
}

class Generator {
 public:
  Generator(const Module& module, const Node& input, const Shape& shape, const SymbolSizes& sizes,
            Trial trial)
      : module_(module),
        input_(input),
        shape_(shape),
        sizes_(sizes),
        trial_(trial),
        dtype_(typeOfInput(input).dtype) {}

  Generated run(uint64_t seed, double reach) const {
    // Seeded by name too, so that giving one input does not change the others.
    std::vector<uint32_t> key{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)};
    for (const unsigned char character : input_.results[0].name) key.push_back(character);
    std::seed_seq sequence(key.begin(), key.end());
    std::mt19937 random(sequence);

    if (trial_ == Trial::Masked && mentions(input_, "mask")) {
      // Padding at the end leaves every row of a causal mask something to see.
      return {alongLastAxis(dtype_, shape_, [](int64_t i, int64_t length) {
        return i < length - (length + 1) / 3 ? 1 : 0;
      })};
    }
    // A scale of either sign can make a size, such as a duration, come out as nothing.
    if (isFloat(dtype_) && mentions(input_, "scales") && elementCount(shape_) <= kFewElements)
      return {alongLastAxis(dtype_, shape_, [](int64_t, int64_t) { return 1; })};
    return isFloat(dtype_) ? Generated{floats(random, reach)} : integers(random);
  }

 private:
  Tensor floats(std::mt19937& random, double reach) const {
    Tensor values(DType::F32, shape_);
    std::normal_distribution<float> normal;
    for (float& value : values.mutableAs<float>()) {
      if (trial_ == Trial::Zero) break;
      value = normal(random);
      if (trial_ == Trial::Positive) value = std::abs(value);
      if (trial_ == Trial::Negative) value = -std::abs(value);
      if (trial_ == Trial::Wide) value *= static_cast<float>(reach);
    }
    return values.castTo(dtype_);
  }

  /// The first of several switches changes with every trial, the second with every other.
  int64_t turnOfSwitch() const {
    int earlier = 0;
    for (const NodeId id : module_.entry()->body().arguments) {
      if (id == input_.id) break;
      const Type& type = typeOfInput(module_.node(id));
      const auto shape = type.staticShape();
      earlier += !isFloat(type.dtype) && shape && elementCount(*shape) <= kFewElements ? 1 : 0;
    }
    return static_cast<int64_t>(trial_) >> earlier % 3;
  }

  std::optional<int64_t> slicedExtent(const Node& slice) const {
    const Inquiry inquiry = inquire(module_, {}, false);
    const std::vector<Type>& types = inquiry.types[indexOf(slice.operand(0).node)];
    const auto axis = static_cast<int64_t>(numberAt(module_, slice.operand(3)).value_or(0));
    const auto dims =
        slice.operand(0).index < types.size() ? types[slice.operand(0).index].dims : std::nullopt;
    if (!dims || axis < -std::ssize(*dims) || axis >= std::ssize(*dims)) return std::nullopt;
    const Dim extent = (*dims)[axis < 0 ? axis + std::ssize(*dims) : axis].substitute(sizes_);
    return extent.isStatic() ? std::optional(extent.value()) : std::nullopt;
  }

  /// Of the input that this one is named after, as "tokens_lengths" is after "tokens".
  std::optional<int64_t> sequenceLength() const {
    for (const NodeId id : module_.entry()->body().arguments) {
      const Node& other = module_.node(id);
      const auto& dims = typeOfInput(other).dims;
      if (&other == &input_ || !dims || dims->size() < 2 || !input_.name.starts_with(other.name))
        continue;
      if (const Dim length = (*dims)[1].substitute(sizes_); length.isStatic())
        return length.value();
    }
    return std::nullopt;
  }

  Generated integers(std::mt19937& random) const {
    const Uses uses(module_, input_);
    const bool isMask = mentions(input_, "mask");
    const bool isFew = elementCount(shape_) <= kFewElements;
    const bool isPosition =
        bitWidth(dtype_) >= 32 && !isMask &&
        (mentions(input_, "pos") || (uses.becomeFloats && !uses.table && !isFew));
    if (trial_ == Trial::Far && isPosition) {
      // Beyond 2048, f16 cannot hold an odd number.
      constexpr int64_t kFarPosition = 4001;
      const auto position = [&](int64_t i, int64_t length) {
        const auto rows = uses.table ? uses.table : uses.rotaryRows;
        return rows ? std::max<int64_t>(*rows - length + i, 0) : kFarPosition + i;
      };
      return {alongLastAxis(dtype_, shape_, position), true};
    }
    const auto between = [&](int64_t low, int64_t high) {
      std::uniform_int_distribution<int64_t> uniform(low, high);
      return alongLastAxis(dtype_, shape_, [&](int64_t, int64_t) { return uniform(random); });
    };
    if (uses.areAxes && shape_.size() < 2)
      return {alongLastAxis(dtype_, shape_, [](int64_t i, int64_t) { return i; })};
    if (const auto extent =
            uses.sliced && shape_.size() == 1 ? slicedExtent(*uses.sliced) : std::nullopt)
      return {alongLastAxis(dtype_, shape_, [&](int64_t i, int64_t length) {
        return *extent * i / std::max<int64_t>(length - 1, 1);
      })};
    if (const auto length = isFew && mentions(input_, "length") ? sequenceLength() : std::nullopt)
      return {between(*length, *length)};
    if (uses.table) return {between(0, *uses.table - 1)};
    if (isMask) return {between(1, 1)};
    if (isFew) {
      // A lone zero is a poor size, step or divisor, so it is tried only where the model asks.
      std::vector<int64_t> cases = dtype_ == DType::Bool ? std::vector<int64_t>{0} : uses.cases;
      cases.insert(cases.begin(), 1);
      const int64_t value = cases[turnOfSwitch() % std::ssize(cases)];
      return {between(value, value), value != 1 && dtype_ != DType::Bool};
    }
    if (dtype_ == DType::U8) return {between(0, 255)};
    return {dtype_ == DType::I8 ? between(-128, 127) : between(0, 1)};
  }

  const Module& module_;
  const Node& input_;
  const Shape& shape_;
  const SymbolSizes& sizes_;
  Trial trial_;
  DType dtype_;
};

}  // namespace

Generated generateInput(const Module& module, const Node& input, const Shape& shape,
                        const SymbolSizes& sizes, uint64_t seed, Trial trial, double reach) {
  return Generator(module, input, shape, sizes, trial).run(seed, reach);
}

bool holdsOffsets(const Module& module, const Node& input) {
  return isInteger(typeOfInput(input).dtype) && Uses(module, input).sliced != nullptr;
}

std::pair<std::optional<double>, std::optional<double>> boundsOfClip(const Module& module,
                                                                     const Node& clip) {
  // Exporters write the end of the type's range for a bound that is not there.
  const auto reachable = [&](size_t operand) {
    const auto bound = numberAt(module, clip.operand(operand));
    return bound && std::abs(*bound) < 1e9 && std::abs(*bound) != 65504 ? bound : std::nullopt;
  };
  return {reachable(1), reachable(2)};
}

double reachOfClips(const Module& one, const Module& other) {
  constexpr double kLeast = 16;
  double reach = kLeast;
  for (const Module* module : {&one, &other}) {
    for (const Node* node : module->allNodes()) {
      // More would overflow, which would be no finding about the model.
      if (node->data.dtype() == DType::F16) return kLeast;
      if (!node->is("Clip")) continue;
      const auto [lower, upper] = boundsOfClip(*module, *node);
      reach = std::max({reach, 2 * std::abs(lower.value_or(0)), 2 * std::abs(upper.value_or(0))});
    }
  }
  return reach;
}

}  // namespace irscope
