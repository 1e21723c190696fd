#include "core/session/fix_check.h"

#include <algorithm>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/parts/parts.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/runtime/comparison/comparison.h"
#include "core/runtime/comparison/draws.h"
#include "core/runtime/inputs/inputs.h"
#include "core/session/outputs.h"
#include "core/support/error.h"

namespace irscope {
namespace {

FixCheck compareOutputs(const TimelinePtr& fixed, const TimelinePtr& original,
                        const Progress& progress) {
  const ModulePtr module = fixed->stage(fixed->defaultStage(), progress)->module;
  const std::vector<std::string> outputs = outputNamesOf(*module);
  const Comparison comparison = compareRuns({.a = {fixed, fixed->defaultStage()},
                                             .b = {original, original->defaultStage()},
                                             .threads = 1,
                                             .judgesNodes = false},
                                            progress);

  FixCheck check;
  size_t compared = 0;
  for (const TensorComparison& tensor : comparison.tensors) {
    if (std::ranges::count(outputs, tensor.name) == 0) continue;
    ++compared;
    check.matches &= tensor.isWithinTolerance;
    check.relativeError = std::max(check.relativeError, tensor.relativeError);
    check.maxAbs = std::max(check.maxAbs, tensor.maxAbs);
    check.cosine = std::min(check.cosine, tensor.cosine);
  }
  if (compared == 0) fail("the two models share no output");
  const ModulePtr whole = original->stage(original->defaultStage(), progress)->module;
  if (outputNamesOf(*whole) != outputs) {
    const NamedTensors inputs = completeInputs(*whole, {}, 0).tensors;
    const auto all = static_cast<double>(macsOfRun(whole, inputs, progress));
    check.droppedMacs =
        all > 0 ? 1 - static_cast<double>(macsOfRun(module, inputs, progress)) / all : 0;
  }
  return check;
}

/// Those that the original takes, and then others that the fixed model does.
std::vector<SymbolSizes> sizesToCheck(const Module& fixed, const Module& original,
                                      const SizeCondition& agreement) {
  std::vector<SymbolSizes> all;
  const ConstraintReport constraints = findConstraints(fixed);
  const auto add = [&](const SymbolSizes& wanted) {
    SymbolSizes sizes = guessSizes(fixed, 1);
    for (auto& [symbol, size] : sizes) size = wanted.at(symbol);
    sizes = nearestSizes(constraints, sizes);
    if (std::ranges::count(all, sizes) == 0) all.push_back(sizes);
  };
  ConstraintReport ofOriginal = findConstraints(original);
  for (const SizeCondition& part : agreement.joinedBy(SizeCondition::Kind::All))
    ofOriginal.constraints.push_back({.condition = part});
  add(nearestSizes(ofOriginal, guessSizes(original, 16)));
  for (const auto& [batch, length, side] : {std::tuple(2, 7, 96), {3, 12, 160}}) {
    SymbolSizes wanted = guessSizes(fixed, length, side);
    for (const std::string& symbol : batchSymbols(fixed)) wanted[symbol] = batch;
    add(wanted);
  }
  return all;
}

FixCheck compareAtSizes(const Timeline& fixed, const Timeline& original,
                        const std::vector<const FixPass*>& fixes, const Progress& progress) {
  const ModulePtr after = fixed.stage(fixed.defaultStage(), progress)->module;
  const ModulePtr before = original.stage(original.defaultStage(), progress)->module;
  SizeCondition agreement;
  for (const FixPass* fix : fixes)
    if (fix->agreement != nullptr)
      agreement = allOf(
          {agreement,
           fix->agreement(fixed.stage(fixed.findStage(fix->pass.name) - 1, progress)->module)});
  const bool keepsShapes =
      std::ranges::count(fixes, Fidelity::OtherOutputs, &FixPass::fidelity) == 0;
  FixCheck check;
  for (const SymbolSizes& sizes : sizesToCheck(*after, *before, agreement)) {
    const NamedTensors inputs = inputsOfSizes(*after, sizes);
    const bool mustAgree = agreement.holdsAt(
        [&](const std::string& symbol) { return sizes.contains(symbol) ? sizes.at(symbol) : 2; });
    std::optional<NamedTensors> expected;
    try {
      if (mustAgree) expected = outputsOfRun("ort", before, inputs, progress);
    } catch (const Error&) {
      expected.reset();  // That is what the fix is for.
    }
    NamedTensors found;
    try {
      found = blaming(describeDims(sizes),
                      [&] { return outputsOfRun("ort", after, inputs, progress); });
    } catch (const Error&) {
      if (!expected) throw;
    }
    if (expected && std::ranges::all_of(
                        *expected, [](const auto& output) { return output.second.size() == 0; }))
      continue;
    (expected ? check.comparedAt : check.onlyRunAt).push_back(sizes);
    for (const auto& [name, tensor] : expected.value_or(NamedTensors{})) {
      if (!found.empty() && !found.contains(name)) continue;
      const bool corresponds =
          found.contains(name) && (!keepsShapes || found.at(name).shape() == tensor.shape());
      const Discrepancy discrepancy =
          discrepancyOf(corresponds ? found.at(name) : Tensor(), tensor);
      check.matches &= discrepancy.isSlight;
      check.relativeError = std::max(check.relativeError, discrepancy.relativeError);
      check.maxAbs = std::max(check.maxAbs, discrepancy.maxAbs);
      check.cosine = std::min(check.cosine, discrepancy.cosine);
    }
  }
  if (check.comparedAt.empty()) fail("on generated inputs the original gave nothing to compare");
  if (!check.matches && hasDraws(*before)) fail("its random ops give other values in each run");
  return check;
}

std::string atSizes(const std::vector<SymbolSizes>& all) {
  return all.front().empty() ? "" : " at " + join(all, " and ", [](const SymbolSizes& sizes) {
                                      return cat('(',
                                                 listed(sizes, 3,
                                                        [](const auto& size) {
                                                          return cat(size.first, '=', size.second);
                                                        }),
                                                 ')');
                                    });
}

}  // namespace

FixCheck checkFix(const Timeline& timeline, const PipelineOptions& fixed,
                  const Progress& progress) {
  try {
    PipelineOptions original = timeline.options();
    original.pins = fixed.pins;
    // The fixes of sizes are checked by themselves, and the others then on top of them.
    PipelineOptions resized = original;
    std::vector<const FixPass*> ofSizes;
    for (const std::string& id : fixed.fixes) {
      if (!fixPassNamed(id).changesSizes || std::ranges::count(original.fixes, id) > 0) continue;
      ofSizes.push_back(&fixPassNamed(id));
      resized.fixes.push_back(id);
    }
    if (ofSizes.empty())
      return compareOutputs(timeline.withOptions(fixed), timeline.withOptions(original), progress);
    FixCheck check = compareAtSizes(*timeline.withOptions(resized), *timeline.withOptions(original),
                                    ofSizes, progress);
    if (!check.matches || resized.fixes.size() == fixed.fixes.size()) return check;
    return compareOutputs(timeline.withOptions(fixed), timeline.withOptions(resized), progress);
  } catch (const Error& error) {
    return {.failure = error.what(), .matches = false};
  }
}

std::string describe(const FixCheck& check) {
  if (!check.failure.empty()) return "not checked by a run: " + check.failure;
  if (check.matches && check.droppedMacs)
    return cat(
        "the new outputs have the values that they had inside the model; what is cut off did ",
        percent(*check.droppedMacs), " of the MACs");
  if (check.matches)
    return cat("the outputs match", check.comparedAt.empty() ? "" : atSizes(check.comparedAt),
               check.onlyRunAt.empty() ? ""
                                       : cat(", and it also runs", atSizes(check.onlyRunAt),
                                             ", where the two need not agree"));
  return cat("the outputs are off by ",
             check.relativeError < 1e-3 ? cat(check.relativeError) : percent(check.relativeError),
             " (cosine ", fixed(check.cosine, 4), ')');
}

}  // namespace irscope
