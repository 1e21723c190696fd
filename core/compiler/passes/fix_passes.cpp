#include "core/compiler/passes/fix_passes.h"

#include <algorithm>

#include "core/compiler/ops/channels_last.h"
#include "core/compiler/support/error.h"

namespace irscope {
namespace {

enum class Fidelity : uint8_t { Exact, Approximate };

FixPass patternFix(const char* id, const char* title, Fidelity fidelity, const char* summary,
                   std::vector<std::string_view> removedKinds, const Pattern& pattern) {
  return {id, title, fidelity == Fidelity::Exact, patternPass(cat("fix:", id), summary, {pattern}),
          std::move(removedKinds)};
}

}  // namespace

bool FixPass::removes(const Node& node) const {
  return std::ranges::count(removedKinds, standardKind(node)) > 0;
}

const std::vector<FixPass>& fixPasses() {
  using enum Fidelity;
  static const std::vector<FixPass> fixes{
      patternFix("stem-as-conv", "Rewrite the strided-slice stem as a convolution", Exact,
                 "Strided Slices that are joined along the channels pick pixels as a strided Conv "
                 "with one-hot weights does.",
                 {"Slice"}, {"slices-to-conv", "Concat", sliceStemToConv}),
      patternFix(
          "split-maxpool", "Split large MaxPools into chains of small ones", Exact,
          "At stride 1, the maximum over a large window is a maximum of maxima over 5×5 ones.",
          {"MaxPool"}, {"pool-to-chain", "MaxPool", splitMaxPool}),
      patternFix("pad-as-concat", "Rewrite reflect Pads as Slice and Concat", Exact,
                 "The mirrored border is sliced from the tensor and joined on.", {"Pad"},
                 {"pad-to-concat", "Pad", reflectPadToConcat}),
      patternFix("matmul-as-conv", "Rewrite Gemm and MatMul as 1×1 convolutions", Exact,
                 "A product with constant weights is a 1×1 Conv over an image of one pixel.",
                 {"Gemm", "MatMul"}, {"matmul-to-conv", "", matMulToConv}),
      patternFix("silu-to-hardswish", "Replace SiLU by HardSwish", Approximate,
                 "HardSwish is within 0.15 of x·Sigmoid(x), but the errors add up: fine-tune the "
                 "model afterwards.",
                 {"Sigmoid"},
                 {"silu-to-hardswish", "Mul",
                  [](const Match& match) { return replaceSilu(match, "HardSwish"); }}),
      patternFix(
          "silu-to-relu", "Replace SiLU by ReLU", Approximate,
          "ReLU is within 0.28 of x·Sigmoid(x), but the errors add up: retrain the model "
          "afterwards.",
          {"Sigmoid"},
          {"silu-to-relu", "Mul", [](const Match& match) { return replaceSilu(match, "Relu"); }}),
      {"cut-tail",
       "Cut the model before its data-dependent tail",
       false,
       {"fix:cut-tail",
        "The tensors that feed the tail become the outputs. They keep their values; the "
        "application must do the rest.",
        cutDataDependentTail}},
  };
  return fixes;
}

const FixPass& fixPassNamed(const std::string& id) {
  const auto found = std::ranges::find(fixPasses(), id, &FixPass::id);
  if (found == fixPasses().end())
    fail("there is no fix '", id, "'; the fixes that rewrite the graph are: ",
         join(fixPasses(), ", ", [](const FixPass& fix) { return fix.id; }));
  return *found;
}

}  // namespace irscope
