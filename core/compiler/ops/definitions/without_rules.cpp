#include "core/compiler/ops/definitions/definitions.h"

// Ops of which we know only traits. Inference follows the regions of control flow itself, and asks
// ONNX or the file about the others.

namespace irscope {
namespace {

OpList opsWithoutRules() {
  return joined({
      allWith({{"If"}, {"Loop"}, {"Scan"}}, Family::Control, Trait::ControlFlow),
      allWith({{"RandomNormal"},
               {"RandomNormalLike"},
               {"RandomUniform"},
               {"RandomUniformLike"},
               {"Bernoulli"},
               {"Multinomial"}},
              Trait::Random),
      {
          OpDef{"SequenceMap"}.with(Family::Control),
          OpDef{"MaxRoiPool"}.with(Family::Pooling),
          OpDef{"com.microsoft.NhwcConv"}.with(Family::Convolution, convolutionMacs, Trait::Nhwc),
          onScaledIntegers({"com.microsoft.QLinearReduceMean"}, {"ReduceMean"}),
      },
  });
}

const OpRegistration kOpsWithoutRules{opsWithoutRules};

}  // namespace
}  // namespace irscope
