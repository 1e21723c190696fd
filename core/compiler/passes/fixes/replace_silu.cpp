#include "core/compiler/passes/fix_passes.h"

namespace irscope {

bool replaceSilu(const Match& match, std::string_view activation) {
  const Node& product = match.root();
  for (size_t side = 0; side < 2; ++side) {
    const Node* sigmoid = match.producer(product.operand(side), "Sigmoid");
    const Value x = product.operand(1 - side);
    if (sigmoid && sigmoid->operand(0) == x)
      return match.replace({sigmoid->id}, [&] { return match.op(activation, "", {x}); });
  }
  return false;
}

}  // namespace irscope
