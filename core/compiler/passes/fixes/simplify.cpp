#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

FixPass simplify() {
  return {.id = std::string(kSimplifyFix),
          .title = "Simplify the model first",
          .pass = {.summary = "The toolchain is given what irscope's own passes leave, as it is "
                              "after any other fix.",
                   .run = [](Rewriter&, const Progress&) {}},
          .needsTarget = true};
}

const FixRegistration kSimplify{simplify};

}  // namespace
}  // namespace irscope
