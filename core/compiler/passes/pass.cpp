#include "core/compiler/passes/pass.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/verifier.h"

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

}  // namespace

Rewriter::Outcome runPass(const Pass& pass, const ModulePtr& input, const Progress& progress) {
  if (!pass.run) return {input};
  Rewriter rewriter(input);
  pass.run(rewriter, progress);
  return verifyAndRetype(rewriter);
}

ModulePtr runPassPartly(const Pass& pass, const ModulePtr& input, size_t count,
                        const Progress& progress) {
  if (count == 0) return input;
  Rewriter rewriter(input);
  rewriter.runUpTo(count, [&] { pass.run(rewriter, progress); });
  return verifyAndRetype(rewriter).module;
}

}  // namespace irscope
