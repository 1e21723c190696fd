#include <algorithm>
#include <utility>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/sizes/input_sizes.h"

namespace irscope {
namespace {

void equateOnce(Rewriter& rewriter, const Progress& /*progress*/) {
  const Module& module = *rewriter.base();
  const std::vector<std::string> symbols = inputSymbols(module);
  if (symbols.size() < 2) return;
  std::map<std::string, std::string> renamed;
  const auto finalName = [&](std::string name) {
    while (renamed.contains(name)) name = renamed.at(name);
    return name;
  };
  // A name that the author chose stays in preference to one that import made up.
  const auto rankOf = [&](const std::string& name) {
    return std::pair(name.find("_dim") != std::string::npos,
                     std::ranges::find(symbols, name) - symbols.begin());
  };
  for (const Constraint& constraint : findConstraints(module).constraints) {
    for (const SizeCondition& way : constraint.condition.joinedBy(SizeCondition::Kind::Any)) {
      if (!way.isPlain(SizeCondition::Kind::Equal) || !symbolOf(way.left) || !symbolOf(way.right))
        continue;
      const std::string one = finalName(*symbolOf(way.left));
      const std::string other = finalName(*symbolOf(way.right));
      if (one != other)
        renamed[std::ranges::max(one, other, {}, rankOf)] =
            std::ranges::min(one, other, {}, rankOf);
    }
  }
  if (renamed.empty()) return;
  rewriter.transact("equate-sizes", {}, [&] {
    rewriter.mutableInfo().symbolRanges.clear();
    for (const NodeId input : module.entry()->body().arguments)
      rewriter.update(input, [&](Node& node) {
        auto& dims = node.results[0].type.dims;
        for (size_t axis = 0; dims && axis < dims->size(); ++axis)
          (*dims)[axis] = (*dims)[axis].substitute(
              [&](const std::string& name) { return Dim::symbol(finalName(name)); });
      });
  });
}

/// A third size meets the broadcast of two others, so its condition is plain only in a later round.
void equateSymbols(Rewriter& rewriter, const Progress& progress) {
  ModulePtr module = rewriter.base();
  for (ModulePtr before; before != module;)
    before = std::exchange(module, runPass({.run = equateOnce}, module, progress).module);
  if (module == rewriter.base()) return;
  rewriter.transact("equate-sizes", {}, [&] {
    rewriter.mutableInfo().symbolRanges.clear();
    for (const NodeId input : module->entry()->body().arguments)
      rewriter.update(input, [&](Node& node) { node.results[0].type = module->type({input, 0}); });
  });
}

FixPass equateSizes() {
  return {.id = "equate-sizes",
          .title = "Declare the sizes that must agree to be equal",
          .fidelity = Fidelity::OtherSizes,
          .rank = 82,
          .pass = {.summary = "Axes of the inputs that meet in an op get one name. A size of 1 can "
                              "then no longer stand in for the other.",
                   .run = equateSymbols},
          .changesSizes = true};
}

const FixRegistration kEquateSizes{equateSizes};

}  // namespace
}  // namespace irscope
