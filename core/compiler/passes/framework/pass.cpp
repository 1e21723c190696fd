#include "core/compiler/passes/framework/pass.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/verifier.h"
#include "core/support/error.h"
#include "core/support/text.h"

namespace irscope {

namespace {

Rewriter::Outcome verifyAndRetype(Rewriter& rewriter) {
  const ModulePtr input = rewriter.base();
  Rewriter::Outcome outcome = rewriter.finish();
  if (outcome.module == input) return outcome;
  verify(*outcome.module);
  if (!input->info().inferred) return outcome;

  Rewriter retyper(outcome.module);
  inferTypes(retyper);
  Rewriter::Outcome retyped = retyper.finish();
  outcome.module = retyped.module;
  std::ranges::move(retyped.history.rewrites, std::back_inserter(outcome.history.rewrites));
  return outcome;
}

std::vector<Pass (*)(const PipelineOptions&)>& passMakers() {
  static std::vector<Pass (*)(const PipelineOptions&)> makers;
  return makers;
}

}  // namespace

Pass onlyIf(bool isChosen, std::string_view what, Pass pass) {
  if (isChosen) return pass;
  return {pass.name, cat("Idle until ", what, " is chosen. ", pass.summary), nullptr, pass.phase};
}

PassRegistration::PassRegistration(Pass (*make)(const PipelineOptions&)) noexcept {
  passMakers().push_back(make);
}

std::vector<Pass> registeredPasses(const PipelineOptions& options) {
  std::vector<Pass> passes;
  for (const auto make : passMakers()) passes.push_back(make(options));
  return passes;
}

const Pass& passNamed(const std::vector<Pass>& passes, std::string_view name) {
  const auto found = std::ranges::find(passes, name, &Pass::name);
  if (found == passes.end())
    fail("there is no pass '", name,
         "'; the passes are: ", join(passes, ", ", [](const Pass& pass) { return pass.name; }));
  return *found;
}

Rewriter::Outcome runPass(const Pass& pass, const ModulePtr& input, const Progress& progress) {
  if (!pass.run) return {input};
  Rewriter rewriter(input);
  pass.run(rewriter, progress);
  return verifyAndRetype(rewriter);
}

ModulePtr afterPass(std::string_view name, const ModulePtr& input, const Progress& progress) {
  return runPass(passNamed(registeredPasses({}), name), input, progress).module;
}

ModulePtr runPassPartly(const Pass& pass, const ModulePtr& input, size_t count,
                        const Progress& progress) {
  if (count == 0) return input;
  Rewriter rewriter(input);
  rewriter.runUpTo(count, [&] { pass.run(rewriter, progress); });
  return verifyAndRetype(rewriter).module;
}

}  // namespace irscope
