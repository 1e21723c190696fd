#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/compiler/codegen/select/selectors.h"

namespace irscope {
namespace {

using Kind = PostOp::Kind;

constexpr size_t kGeluOps = 5;

float realAttribute(const Node& op, std::string_view name, double fallback) {
  return static_cast<float>(op.attributes.real(name, fallback));
}

std::optional<PostOp> matchClip(const PlanBuilder& builder, const Node& op) {
  const auto bound = [&](size_t index, float fallback) {
    return op.operand(index) ? scalarConstant(builder, op.operand(index)) : fallback;
  };
  const auto low = bound(1, std::numeric_limits<float>::lowest());
  const auto high = bound(2, std::numeric_limits<float>::max());
  if (low && high && *low <= *high) return PostOp{Kind::Clip, *low, *high};
  return std::nullopt;
}

std::optional<PostOp> matchActivation(const PlanBuilder& builder, const Node& op) {
  if (op.is("Relu")) return PostOp{Kind::Relu};
  if (op.is("LeakyRelu")) return PostOp{Kind::Relu, realAttribute(op, "alpha", 0.01)};
  if (op.is("Clip")) return matchClip(builder, op);
  if (op.is("Sigmoid")) return PostOp{Kind::Sigmoid};
  if (op.is("Tanh")) return PostOp{Kind::Tanh};
  if (op.is("Gelu")) {
    return PostOp{op.attributes.text("approximate") == "tanh" ? Kind::GeluTanh : Kind::Gelu};
  }
  if (op.is("HardSwish")) return PostOp{Kind::HardSwish, 1.0F / 6, 0.5F};
  if (op.is("HardSigmoid")) {
    return PostOp{Kind::HardSigmoid, realAttribute(op, "alpha", 0.2),
                  realAttribute(op, "beta", 0.5)};
  }
  return std::nullopt;
}

/// The operand of a binary op that is not `value`; none if neither is.
Value otherOperand(const Node& op, Value value) {
  if (op.operand(0) == value) return op.operand(1);
  return op.operand(1) == value ? op.operand(0) : Value{};
}

bool startsWithSwish(Ops ops, Value x) {
  return ops.size() >= 2 && ops[0]->is("Sigmoid") && ops[0]->operand(0) == x && ops[1]->is("Mul") &&
         otherOperand(*ops[1], x) == ops[0]->result();
}

/// x (1 + erf(x / sqrt 2)) / 2 in five ops, with the three factors multiplied in any order.
bool startsWithGelu(const PlanBuilder& builder, Ops ops, Value x) {
  if (ops.size() < kGeluOps) return false;
  ops = ops.first(kGeluOps);
  // The other operand of the op of this kind that gives `value`, where one operand is `number`.
  const auto without = [&](Value value, std::string_view kind, double number) {
    const auto op = std::ranges::find(ops, value.node, &Node::id);
    if (op == ops.end() || !(*op)->is(kind)) return Value{};
    for (size_t i = kind == "Div" ? 1 : 0; i < 2; ++i) {
      const auto scalar = scalarConstant(builder, (*op)->operand(i));
      if (scalar && *scalar == static_cast<float>(number)) return (*op)->operand(1 - i);
    }
    return Value{};
  };
  const auto isGate = [&](Value value) {
    const auto erf = std::ranges::find(ops, without(value, "Add", 1).node, &Node::id);
    if (erf == ops.end() || !(*erf)->is("Erf")) return false;
    return without((*erf)->operand(0), "Div", std::numbers::sqrt2) == x ||
           without((*erf)->operand(0), "Mul", 1 / std::numbers::sqrt2) == x;
  };
  const auto isHalved = [&](Value a, Value b) {
    return (without(a, "Mul", 0.5) == x && isGate(b)) || (a == x && isGate(without(b, "Mul", 0.5)));
  };
  const Node& last = *ops.back();
  const auto product = std::ranges::find(ops, without(last.result(), "Mul", 0.5).node, &Node::id);
  if (product != ops.end()) return (*product)->is("Mul") && isGate(otherOperand(**product, x));
  return last.is("Mul") &&
         (isHalved(last.operand(0), last.operand(1)) || isHalved(last.operand(1), last.operand(0)));
}

std::optional<PostOp> matchOne(PlanBuilder& builder, const Accumulator& accumulator,
                               const Node& op) {
  if (op.is("Add") || op.is("Mul")) {
    return matchBinary(builder, accumulator, op.is("Add") ? Kind::Add : Kind::Mul,
                       otherOperand(op, accumulator.value));
  }
  return op.operand(0) == accumulator.value ? matchActivation(builder, op) : std::nullopt;
}

}  // namespace

std::optional<float> scalarConstant(const PlanBuilder& builder, Value value) {
  const Tensor data = builder.constant(value);
  if (!isNumeric(data.dtype()) || data.size() != 1) return std::nullopt;
  return static_cast<float>(data.at(0));
}

std::optional<PostOp> matchBinary(PlanBuilder& builder, const Accumulator& accumulator, Kind kind,
                                  Value operand) {
  // Values inside the group have no buffer.
  if (builder.bufferOf(operand) == kNoBuffer) return std::nullopt;
  if (const auto scalar = scalarConstant(builder, operand)) {
    return kind == Kind::Add ? PostOp{Kind::Linear, 1, *scalar} : PostOp{Kind::Linear, *scalar, 0};
  }
  const Shape& full = builder.shape(accumulator.value);
  const Shape shape = alignedTo(full.size(), builder.shape(operand));
  Shape channels(full.size(), 1);
  channels[accumulator.channelAxis] = full[accumulator.channelAxis];
  if (shape != full && shape != channels) return std::nullopt;
  return PostOp{.kind = kind,
                .operand = builder.broadcastable(operand, full.size(), accumulator.layout),
                .isPerChannel = shape != full};
}

std::optional<std::vector<PostOp>> matchPostOps(PlanBuilder& builder, Accumulator accumulator,
                                                Ops tail) {
  constexpr size_t kMaxPostOps = 16;  // oneDNN takes 32, and the producer may bring a few
  if (tail.size() > kMaxPostOps) return std::nullopt;
  std::vector<PostOp> postOps;
  while (!tail.empty()) {
    size_t length = 1;
    std::optional<PostOp> postOp;
    if (startsWithGelu(builder, tail, accumulator.value)) {
      length = kGeluOps;
      postOp = {Kind::Gelu};
    } else if (startsWithSwish(tail, accumulator.value)) {
      length = 2;
      postOp = {Kind::Swish, 1};
    } else {
      postOp = matchOne(builder, accumulator, *tail[0]);
    }
    const Value result = tail[length - 1]->result();
    if (builder.shape(result) != builder.shape(accumulator.value)) return std::nullopt;
    if (!postOp || !std::isfinite(postOp->alpha) || !std::isfinite(postOp->beta))
      return std::nullopt;
    postOps.push_back(*postOp);
    accumulator.value = result;
    tail = tail.subspan(length);
  }
  return postOps;
}

}  // namespace irscope
