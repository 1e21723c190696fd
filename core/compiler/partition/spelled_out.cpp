#include "core/compiler/partition/spelled_out.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace irscope {
namespace {

/// Walks up from the end of a pattern, and gathers its parts.
class Speller {
 public:
  Speller(const Module& module, const UseIndex& uses, const Node& last)
      : module_(module), uses_(uses), last_(last) {}

  /// (x - mean) / Sqrt(mean((x - mean)²) + ε) · scale + bias.
  std::optional<SpelledOut> layerNorm() {
    const Node* scaled = above(&last_, "Mul");
    const Node* quotient = above(scaled, "Div");
    const Node* centred = above(quotient, "Sub");
    const Node* mean = above(centred, "ReduceMean");
    const Node* square = above(above(above(above(quotient, "Sqrt"), "Add"), "ReduceMean"), "Pow");
    const Node* centredAgain = above(square, "Sub");
    if (!mean || !centredAgain || centredAgain->operands != centred->operands ||
        centred->operand(0) != mean->operand(0))
      return std::nullopt;
    const Tensor* axes = module_.constant(mean->operand(1));
    if (!axes || axes->size() == 0) return std::nullopt;
    return fused("LayerNormalization",
                 {mean->operand(0), besides(*scaled, *quotient), besides(last_, *scaled)},
                 {{"axis", -axes->size()}});
  }

  /// x · (Erf(x / √2) + 1) · 0.5, with the half first or last.
  std::optional<SpelledOut> gelu() {
    if (!last_.is("Mul")) return std::nullopt;
    const Node* inner = above(&last_, "Mul");
    const Node* step = above(&last_, "Add");
    const Node* halving = step ? inner : &last_;
    if (!step) step = above(inner, "Add");
    const Node* quotient = above(above(step, "Erf"), "Div");
    if (!inner || !quotient || !hasNumber(*halving, 0.5) || !hasNumber(*step, 1) ||
        !hasNumber(*quotient, std::numbers::sqrt2) ||
        std::ranges::count(inner->operands, quotient->operand(0)) == 0)
      return std::nullopt;
    return fused("Gelu", {quotient->operand(0)}, {});
  }

 private:
  const Node* above(const Node* node, std::string_view kind) {
    for (const Value operand : node ? node->operands : std::vector<Value>{}) {
      if (!operand || !module_.producer(operand).is(kind)) continue;
      if (std::ranges::count(parts_, operand.node) == 0) parts_.push_back(operand.node);
      return &module_.producer(operand);
    }
    return nullptr;
  }

  static Value besides(const Node& binary, const Node& producer) {
    return binary.operand(binary.operand(0).node == producer.id ? 1 : 0);
  }

  bool hasNumber(const Node& node, double number) const {
    return std::ranges::any_of(node.operands, [&](Value operand) {
      const Tensor* data = module_.constant(operand);
      return data && data->size() == 1 && isFloat(data->dtype()) &&
             std::abs(data->at(0) - number) < 1e-3;
    });
  }

  std::optional<SpelledOut> fused(const char* kind, std::vector<Value> operands,
                                  Attributes attributes) const {
    for (const NodeId part : parts_)
      for (const NodeId user : uses_.users(part))
        if (user != last_.id && std::ranges::count(parts_, user) == 0) return std::nullopt;
    Node op = last_;
    op.op = op.kind = kind;
    op.def = nullptr;
    op.operands = std::move(operands);
    op.attributes = std::move(attributes);
    return SpelledOut{std::move(op), parts_};
  }

  const Module& module_;
  const UseIndex& uses_;
  const Node& last_;
  std::vector<NodeId> parts_;
};

}  // namespace

std::optional<SpelledOut> fusedByOrt(const Module& module, const UseIndex& uses, const Node& last) {
  const auto opset = module.info().opsets.find("");
  if (opset == module.info().opsets.end() || opset->second < 17) return std::nullopt;
  if (last.is("Add")) return Speller(module, uses, last).layerNorm();
  return opset->second < 20 ? std::nullopt : Speller(module, uses, last).gelu();
}

}  // namespace irscope
