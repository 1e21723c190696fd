#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/sizes/input_sizes.h"

namespace irscope {
namespace {

bool nameTheAxes(const Match& match) {
  const Node& squeeze = match.root();
  const Dims* dims = match.dims(squeeze.operand(0));
  if (squeeze.operand(1) || !dims || std::ranges::all_of(*dims, &Dim::isStatic)) return false;
  std::vector<int64_t> axes;
  for (int64_t axis = 0; axis < std::ssize(*dims); ++axis)
    if ((*dims)[axis] == Dim(1)) axes.push_back(axis);
  if (axes.empty())
    return match.decline("no axis is always 1, so the graph does not show which was meant");
  return match.rewrite({}, [&] {
    const Value named = match.constant(".axes", Tensor::ofInts(axes));
    match.rewriter().update(squeeze.id,
                            [&](Node& node) { node.operands = {node.operand(0), named}; });
  });
}

/// One Squeeze hides the rank from the next, so it takes rounds.
void nameAllAxes(Rewriter& rewriter, const Progress& progress) {
  const Pass round = patternPass("", "", {{"squeeze-axes", "Squeeze", nameTheAxes}});
  const ModulePtr start = withTypes(rewriter.base());
  ModulePtr module = start;
  for (ModulePtr before; before != module;)
    before = std::exchange(module, runPass(round, module, progress).module);
  for (const Node* node : start->allNodes()) {
    if (!node->is("Squeeze") || node->operand(1) || !module->node(node->id).operand(1)) continue;
    rewriter.transact("squeeze-axes", {node->id}, [&] {
      const Value axes = rewriter.insertConstant(
          node->id, *module->constant(module->node(node->id).operand(1)), node->name + ".axes");
      rewriter.update(node->id,
                      [&](Node& squeeze) { squeeze.operands = {squeeze.operand(0), axes}; });
    });
  }
}

SizeCondition noOpenSizeIsOne(const ModulePtr& before) {
  std::vector<SizeCondition> each;
  for (const std::string& symbol : inputSymbols(*before))
    each.push_back(atLeast(Dim::symbol(symbol), 2));
  return allOf(std::move(each));
}

FixPass squeezeAxes() {
  return {.id = "squeeze-axes",
          .title = "Give each Squeeze its axes",
          .fidelity = Fidelity::OtherSizes,
          .rank = 84,
          .pass = {.summary = "It drops only the axes that are always 1. A batch or a count that "
                              "happens to be 1 keeps its axis.",
                   .run = nameAllAxes},
          .changesSizes = true,
          .agreement = noOpenSizeIsOne};
}

const FixRegistration kSqueezeAxes{squeezeAxes};

}  // namespace
}  // namespace irscope
