#include "core/compiler/passes/opset/in_opset.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ops/interpolation.h"
#include "core/compiler/ops/standard/export_opset.h"
#include "core/compiler/passes/canonical/composites.h"
#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/opset/older_forms.h"
#include "core/compiler/sources/onnx/spelling.h"

namespace irscope {
namespace {

/// ONNX Runtime runs nothing older.
constexpr int kOldestOpset = 7;

bool writeOutMissingOp(const Match& match, int opset, int own) {
  const Node& node = match.root();
  const bool isMissing = !hasOp(node.op, opset) && !(opset == own && node.sources.empty());
  if (node.kind.empty() || !node.domain.empty() || !isMissing) return false;
  if (const DType to = node.results[0].type.dtype; node.is("CastLike") && to != DType::Unknown)
    return match.replace({}, [&] {
      return match.op("Cast", "", {node.operand(0)}, {{"to", static_cast<int64_t>(to)}});
    });
  const auto composite = std::ranges::find(composites(), node.kind, &Composite::kind);
  return (composite != composites().end() && writeOut(match, *composite)) ||
         writeOutAsSpecified(match);
}

InOpset exactlyIn(ModulePtr module, int opset) {
  const int own = ownOpsetOf(*module);
  if (opset != own) module = afterPass("inline-functions", module);

  std::set<std::string> caveats;
  std::vector<Pattern> patterns = olderForms(opset, caveats);
  patterns.push_back(
      {"write-out", "", [&](const Match& match) { return writeOutMissingOp(match, opset, own); }});
  // What a round makes has its types only in the next.
  for (Pattern& pattern : patterns)
    pattern.apply = [apply = pattern.apply](const Match& match) {
      return match.rewriter().base()->find(match.root().id) && apply(match);
    };
  const size_t firstNew = module->idLimit();
  patterns.push_back(
      {"fold-new", "", [firstNew, fold = foldConstantOp().apply](const Match& match) {
         return indexOf(match.root().id) >= firstNew && fold(match);
       }});
  const Pass pass = patternPass("older-forms", "", std::move(patterns));
  constexpr int kMostRounds = 8;
  for (int round = 0; round < kMostRounds; ++round)
    if (const ModulePtr before = std::exchange(module, runPass(pass, module).module);
        before == module)
      break;
  return {spelledIn(module, opset), opset, {caveats.begin(), caveats.end()}};
}

}  // namespace

int ownOpsetOf(const Module& module) {
  const auto& opsets = module.info().opsets;
  return opsets.contains("") ? static_cast<int>(std::clamp<int64_t>(opsets.at(""), 1, INT32_MAX))
                             : kOldestChosenOpset;
}

bool needsOwnOpset(const Module& module) {
  return std::ranges::any_of(module.allNodes(), [](const Node* node) {
    const Attribute* rounding = node->attributes.find("nearest_mode");
    return keepsOldMeaning(*node) ||
           (rounding && *rounding == Attribute(std::string(kRoundingByScale)));
  });
}

InOpset inOpset(const ModulePtr& module, std::optional<int64_t> opset) {
  if (module->isDump()) fail("only a model can be exported as ONNX, not a dump");
  const ModulePtr typed = withTypes(module);
  const int own = ownOpsetOf(*typed);
  const int newest = std::max(own, kExportOpset);
  if (opset && *opset != own && (*opset < kOldestChosenOpset || *opset > newest))
    fail("the opset must be from ", kOldestChosenOpset, " to ", newest, ", or the model's own, ",
         own);
  if (opset && *opset >= kOldestOpset) return exactlyIn(typed, static_cast<int>(*opset));

  std::string obstacle =
      own < kOldestOpset ? cat("ONNX Runtime runs none older than ", kOldestOpset) : "";
  std::string latest = obstacle;
  for (int next = std::max(own, kOldestOpset); next <= newest; ++next) {
    try {
      InOpset result = exactlyIn(typed, next);
      if (next != own)
        result.caveats.push_back(
            cat("it is in opset ", next, ", not the model's own ", own, ", because ", latest));
      return result;
    } catch (const Error& error) {
      latest = error.what();
      if (next == std::max(own, kOldestOpset)) obstacle = latest;
      if (next == newest) break;
    }
  }
  fail(obstacle);
}

}  // namespace irscope
