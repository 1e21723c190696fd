#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/compiler/codegen/loop_nest.h"

namespace irscope {

struct LlvmPass {
  std::string_view name;
  std::string_view summary;
};

/// The loops arrive vectorised, so a few passes will do. Each would cost start-up time.
inline constexpr auto kLlvmPasses = std::to_array<LlvmPass>({
    {"mem2reg", "LLVM keeps the accumulators of reductions in registers."},
    {"instsimplify", "LLVM drops instructions that change nothing, such as a product with 1."},
    {"early-cse", "LLVM computes equal expressions once, and drops unused ones."},
    {"licm", "LLVM moves what a loop does not change out of that loop."},
    {"simplifycfg", "LLVM merges and removes basic blocks."},
});

/// The functions of some loop bodies on their way through LLVM, for this host. The compiled engine
/// and the timeline both go this way, so what is shown is what runs.
class LlvmProgram {
 public:
  explicit LlvmProgram(std::span<const LoopBody> bodies);
  ~LlvmProgram();

  /// One for each body.
  const std::vector<std::string>& functionNames() const { return names_; }

  void run(const LlvmPass& pass);
  /// The IR as it now stands.
  std::string text() const;

  // Code generation changes the IR, so either of these is the last thing to ask for.
  std::string assembly();
  std::string objectFile();

 private:
  struct State;

  std::unique_ptr<State> state_;
  std::vector<std::string> names_;
};

}  // namespace irscope
