#include "core/compiler/passes/canonical/composites.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/support/text.h"

namespace irscope {

/// Writes the formula that a composite stands for.
class Formula {
 public:
  explicit Formula(const Match& match) : match_(match) {}

  const Attributes& attributes() const { return match_.root().attributes; }
  Value operand(size_t index) const { return match_.root().operand(index); }
  int64_t rank() const { return std::ssize(*match_.dims(operand(0))); }
  DType dtype() const { return match_.rewriter().type(operand(0)).dtype; }

  Value op(std::string_view kind, std::vector<Value> operands, Attributes attributes = {}) {
    return match_.op(kind, cat('.', kind, ++count_), std::move(operands), std::move(attributes));
  }
  Value constant(Tensor data) {
    return match_.constant(cat(".constant", ++count_), std::move(data));
  }
  Value number(double value) { return constant(Tensor::scalar(dtype(), value)); }
  Value epsilon() { return number(attributes().real("epsilon", 1e-5F)); }

  /// A vector as one value for each channel.
  Value perChannel(Value vector) {
    std::vector<int64_t> shape(std::max<int64_t>(rank() - 1, 1), 1);
    shape[0] = -1;
    return op("Reshape", {vector, constant(Tensor::ofInts(shape))});
  }

  Value meanFrom(int64_t firstAxis, Value x) {
    std::vector<int64_t> axes(rank() - firstAxis);
    std::iota(axes.begin(), axes.end(), firstAxis);
    return op("ReduceMean", {x, constant(Tensor::ofInts(axes))});
  }
  Value overRms(int64_t firstAxis, Value x) {
    const Value square = meanFrom(firstAxis, op("Mul", {x, x}));
    return op("Div", {x, op("Sqrt", {op("Add", {square, epsilon()})})});
  }
  Value standardized(int64_t firstAxis) {
    return overRms(firstAxis, op("Sub", {operand(0), meanFrom(firstAxis, operand(0))}));
  }
  int64_t axis() const { return (attributes().integer("axis", -1) + rank()) % rank(); }

 private:
  const Match& match_;
  int count_ = 0;
};

namespace {

Value batchNorm(Formula& f) {
  const Value deviation = f.op("Sqrt", {f.op("Add", {f.operand(4), f.epsilon()})});
  const Value factor = f.op("Div", {f.operand(1), deviation});
  const Value shift = f.op("Sub", {f.operand(2), f.op("Mul", {f.operand(3), factor})});
  return f.op("Add", {f.op("Mul", {f.operand(0), f.perChannel(factor)}), f.perChannel(shift)});
}

Value instanceNorm(Formula& f) {
  const Value scaled = f.op("Mul", {f.standardized(2), f.perChannel(f.operand(1))});
  return f.op("Add", {scaled, f.perChannel(f.operand(2))});
}

Value layerNorm(Formula& f) {
  const Value scaled = f.op("Mul", {f.standardized(f.axis()), f.operand(1)});
  return f.operand(2) ? f.op("Add", {scaled, f.operand(2)}) : scaled;
}

Value rmsNorm(Formula& f) { return f.op("Mul", {f.overRms(f.axis(), f.operand(0)), f.operand(1)}); }

Value gelu(Formula& f) {
  const Value x = f.operand(0);
  Value step;
  if (f.attributes().text("approximate") == "tanh") {
    const Value cube = f.op("Mul", {f.op("Mul", {x, x}), x});
    const Value inner = f.op("Add", {x, f.op("Mul", {cube, f.number(0.044715)})});
    step = f.op("Tanh", {f.op("Mul", {inner, f.number(std::sqrt(2 / std::numbers::pi))})});
  } else {
    step = f.op("Erf", {f.op("Mul", {x, f.number(1 / std::numbers::sqrt2)})});
  }
  return f.op("Mul", {f.op("Mul", {x, f.number(0.5)}), f.op("Add", {step, f.number(1)})});
}

Value hardSwish(Formula& f) {
  const Value gate = f.op("HardSigmoid", {f.operand(0)}, {{"alpha", 1.0 / 6}, {"beta", 0.5}});
  return f.op("Mul", {f.operand(0), gate});
}

Value swish(Formula& f) {
  const double alpha = f.attributes().real("alpha", 1);
  const Value scaled = alpha == 1 ? f.operand(0) : f.op("Mul", {f.operand(0), f.number(alpha)});
  return f.op("Mul", {f.operand(0), f.op("Sigmoid", {scaled})});
}

Value mish(Formula& f) {
  return f.op("Mul", {f.operand(0), f.op("Tanh", {f.op("Softplus", {f.operand(0)})})});
}

Value sum(Formula& f) {
  Value total = f.operand(0);
  for (size_t i = 1; f.operand(i); ++i) total = f.op("Add", {total, f.operand(i)});
  return total;
}

}  // namespace

const std::vector<Composite>& composites() {
  const std::vector<std::string> moments{"ReduceMean", "Sub", "Mul", "Add", "Sqrt", "Div"};
  static const std::vector<Composite> all{
      {"BatchNormalization", "decompose-batchnorm", batchNorm, {"Mul", "Add"}},
      {"InstanceNormalization", "decompose-instancenorm", instanceNorm, moments},
      {"LayerNormalization", "decompose-layernorm", layerNorm, moments},
      {"RMSNormalization", "decompose-rmsnorm", rmsNorm, moments},
      {"Gelu", "decompose-gelu", gelu, {"Mul", "Add", "Erf", "Tanh"}},
      {"HardSwish", "decompose-hardswish", hardSwish, {"Mul", "HardSigmoid"}},
      {"Swish", "decompose-swish", swish, {"Mul", "Sigmoid"}},
      {"Mish", "decompose-mish", mish, {"Mul", "Tanh", "Softplus"}},
      {"Sum", "decompose-sum", sum, {"Add"}},
  };
  return all;
}

bool writeOut(const Match& match, const Composite& composite) {
  const Node& node = match.root();
  const Dims* dims = match.dims(node.operand(0));
  if (!dims || dims->empty()) return match.decline("the rank of its input is unknown");
  const DType dtype = match.rewriter().type(node.operand(0)).dtype;
  const bool needsRange = composite.kind.ends_with("Normalization") && composite.parts.size() > 2;
  if (!isFloat(dtype) || (needsRange && bitWidth(dtype) < 32))
    return match.decline(cat("its parts would lose precision in ", nameOf(dtype)));
  if (std::ranges::any_of(node.operands,
                          [&](Value v) { return v && match.rewriter().type(v).dtype != dtype; }))
    return match.decline("its operands differ in type");
  for (uint32_t i = 1; i < node.results.size(); ++i)
    if (match.rewriter().useCount(node.result(i)) > 0)
      return match.decline("its statistics are used too");
  if (node.attributes.integer("training_mode") != 0) return match.decline("it is in training mode");
  return match.replace({}, [&] {
    Formula formula(match);
    return composite.formula(formula);
  });
}

}  // namespace irscope
