#include <algorithm>
#include <numeric>

#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/definitions/definitions.h"

// ONNX Runtime's convolutions and matrix products with a tail.

namespace irscope {
namespace {

/// The activations of a convolution take their numbers from one list.
Slot activatedByList(Expansion& e, Slot sum) {
  const std::string name = e.attributes().text("activation");
  const std::vector<double> numbers = e.attributes().reals("activation_params");
  const auto number = [&](size_t i) {
    if (i >= numbers.size()) fail("its activation_params are too few for ", name);
    return numbers[i];
  };
  if (name.empty()) return sum;
  if (name == "Clip") return e.apply(name, {sum, e.number(number(0)), e.number(number(1))});
  if (name == "LeakyRelu") return e.apply(name, {sum}, {{"alpha", number(0)}});
  if (name == "HardSigmoid")
    return e.apply(name, {sum}, {{"alpha", number(0)}, {"beta", number(1)}});
  if (name == "Silu") return e.apply("Swish", {sum});
  if (descriptionOf("", name).family != Family::Activation)
    throw Unsupported("the activation " + name);
  return e.apply(name, {sum});
}

/// Those of a matrix product have their own attributes, with a prefix.
Slot activatedByAttributes(Expansion& e, Slot sum) {
  constexpr std::string_view kPrefix = "activation_";
  const std::string name = e.attributes().text("activation");
  if (name.empty()) return sum;
  if (descriptionOf("", name).family != Family::Activation)
    throw Unsupported("the activation " + name);
  Attributes own;
  for (const auto& [key, value] : e.attributes())
    if (key.starts_with(kPrefix)) own.set(key.substr(kPrefix.size()), value);
  return e.apply(name, {sum}, std::move(own));
}

struct FusedConv {
  static void infer(InferContext& c) { inferFusedConv(c); }
  static void expand(Expansion& e) {
    e.set(fusedConv(e, e.operand(0), e.operand(1), e.operand(3)));
  }
};

struct NhwcFusedConv {
  static void infer(InferContext& c) { inferFusedConv(c); }
  static void expand(Expansion& e) {
    const Slot start = e.operand(3) ? channelsFirst(e, e.operand(3)) : Slot();
    e.set(channelsLast(e, fusedConv(e, channelsFirst(e, e.operand(0)), e.operand(1), start)));
  }
};

struct FusedGemm {
  static void infer(InferContext& c) { inferGemm(c, 1); }
  static void expand(Expansion& e) {
    e.set(activatedByAttributes(
        e, e.apply("Gemm", {e.operand(0), e.operand(1), e.operand(2)}, e.attributes())));
  }
};

struct FusedMatMul {
  /// `transBatch` moves the first axis behind the batch axes; `trans` then swaps the last two.
  static std::vector<int64_t> orderOf(const Attributes& attributes, size_t operand, size_t rank) {
    const char side = operand == 0 ? 'A' : 'B';
    std::vector<int64_t> order(rank);
    std::iota(order.begin(), order.end(), 0);
    if (rank < 2) return order;
    if (attributes.integer(cat("transBatch", side)) != 0)
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (attributes.integer(cat("trans", side)) != 0) std::swap(order[rank - 2], order[rank - 1]);
    return order;
  }
  static void infer(InferContext& c) {
    const auto factor = [&](size_t i) {
      const Type type = Type::tensor(c.dtype(i), c.dims(i));
      return *transposed(type, orderOf(c.attributes(), i, type.dims->size())).dims;
    };
    c.setDims(dimsOfProduct(c, factor(0), factor(1)));
  }
  static void expand(Expansion& e) {
    const auto factor = [&](size_t i) {
      return e.transposed(e.operand(i), orderOf(e.attributes(), i, e.shape(e.operand(i)).size()));
    };
    Slot product = e.apply("MatMul", {factor(0), factor(1)});
    if (const double alpha = e.attributes().real("alpha", 1); alpha != 1)
      product = e.apply("Mul", {product, e.number(alpha)});
    e.set(activatedByAttributes(e, product));
  }
};

OpList fusedLayerOps() {
  const OpList convolutions{
      defineFused<FusedConv>("com.microsoft.FusedConv", 2),
      defineFused<NhwcFusedConv>("com.microsoft.NhwcFusedConv", 2).with(Trait::Nhwc),
  };
  const OpList products{
      defineFused<FusedGemm>("com.microsoft.FusedGemm", 2).with(LayerForm{"Gemm", 1, 2}),
      defineFused<FusedMatMul>("com.microsoft.FusedMatMul", 2).with(LayerForm{"MatMul"}),
      defineFused<FusedMatMul>("com.microsoft.FusedMatMulActivation", 2).with(LayerForm{"MatMul"}),
  };
  return joined(
      {allWith(convolutions, Family::Convolution, convolutionMacs, LayerForm{"Conv", 1, 2}),
       allWith(products, Family::Matrix, matrixMacs)});
}

const OpRegistration kFusedLayerOps{fusedLayerOps};

/// Moves axis `from` of an image to `to`, where -1 is the last.
Slot withAxisMoved(Expansion& e, Slot image, int64_t from, int64_t to) {
  std::vector<int64_t> order(e.shape(image).size());
  std::iota(order.begin(), order.end(), 0);
  const auto source = static_cast<int64_t>(normalizeAxis(from, order.size()));
  const size_t target = normalizeAxis(to, order.size());
  std::erase(order, source);
  order.insert(order.begin() + target, source);
  return e.transposed(image, order);
}

}  // namespace

Slot channelsFirst(Expansion& e, Slot image) { return withAxisMoved(e, image, -1, 1); }

Slot channelsLast(Expansion& e, Slot image) { return withAxisMoved(e, image, 1, -1); }

void inferFusedConv(InferContext& c) {
  const Dims dims = dimsOfConvolution(c, 1);
  c.expect(2, {takesChannelsLast(c.node()) ? dims.back() : dims[1]});
  c.expect(3, dims);
  c.setDims(dims);
}

Slot fusedConv(Expansion& e, Slot image, Slot weights, Slot start) {
  Slot sum = e.apply("Conv", {image, weights, e.operand(2)}, e.attributes());
  if (start) {
    const int64_t terms = extentOf(e.shape(weights), 1);
    sum = e.apply("Add", {sum, start}, {{std::string(kAccumulatedTerms), terms}});
  }
  return activatedByList(e, sum);
}

}  // namespace irscope
