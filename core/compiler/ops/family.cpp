#include "core/compiler/ops/family.h"

#include <array>

#include "core/compiler/ops/op_def.h"

namespace irscope {

std::string_view nameOf(Family family) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"convolution", "matrix", "activation", "normalization", "pooling", "elementwise",
       "reduction", "movement", "shape", "quantization", "control", "memory", "other"});
  static_assert(kNames.size() == static_cast<size_t>(Family::Other) + 1);
  return kNames[static_cast<size_t>(family)];
}

Family familyOf(const Node& node) {
  if (const Family family = namesakeOf(node).family; family != Family::Other) return family;
  if (node.op.find("alloc") != std::string::npos) return Family::Memory;
  return node.callee.empty() ? Family::Other : Family::Control;
}

bool isControlFlow(std::string_view kind) {
  return descriptionOf("", kind).has(Trait::ControlFlow);
}

bool isRandom(const Node& node) { return hasTrait(node, Trait::Random); }

}  // namespace irscope
