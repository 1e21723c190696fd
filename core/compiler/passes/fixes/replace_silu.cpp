#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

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

FixPass siluToHardSwish() {
  return {
      .id = "silu-to-hardswish",
      .title = "Replace SiLU by HardSwish",
      .fidelity = Fidelity::Approximate,
      .rank = 50,
      .pass = patternPass({},
                          "HardSwish is within 0.15 of x·Sigmoid(x), but the errors add up: "
                          "fine-tune the model afterwards.",
                          {{"silu-to-hardswish", "Mul",
                            [](const Match& match) { return replaceSilu(match, "HardSwish"); }}}),
      .removedKinds = {"Sigmoid"}};
}

const FixRegistration kSiluToHardSwish{siluToHardSwish};

FixPass siluToRelu() {
  return {.id = "silu-to-relu",
          .title = "Replace SiLU by ReLU",
          .fidelity = Fidelity::Approximate,
          .rank = 60,
          .pass = patternPass({},
                              "ReLU is within 0.28 of x·Sigmoid(x), but the errors add up: retrain "
                              "the model afterwards.",
                              {{"silu-to-relu", "Mul",
                                [](const Match& match) { return replaceSilu(match, "Relu"); }}}),
          .removedKinds = {"Sigmoid"}};
}

const FixRegistration kSiluToRelu{siluToRelu};

}  // namespace
}  // namespace irscope
