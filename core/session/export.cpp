#include "core/session/export.h"

#include <algorithm>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/platform/files.h"
#include "core/session/open.h"
#include "core/support/error.h"

namespace irscope {
namespace {

ExportReport checkFixes(const Timeline& timeline, const Progress& progress) {
  const std::vector<std::string>& fixes = timeline.options().fixes;
  if (fixes.empty()) return {};
  PipelineOptions without = timeline.options();
  without.fixes.clear();
  const FixCheck check = checkFix(*timeline.withOptions(without), timeline.options(), progress);
  const bool claimsExact = std::ranges::all_of(fixes, [&](const std::string& id) {
    const FixPass& fix = fixPassNamed(id);
    return fix.fidelity == Fidelity::Exact || without.skipped.contains(fix.pass.name);
  });
  if (!claimsExact || !check.failure.empty() || check.matches) return {check};
  return {
      .check = check,
      .refusal = cat("the fixes should be exact, but ", describe(check), "; nothing was written")};
}

}  // namespace

ExportReport exportStage(const ExportRequest& request, const Progress& progress) {
  const Timeline& timeline = *request.timeline;
  checkIsNotOpen(request.path, timeline.paths());
  const bool isOnnx = lowercase(request.path).ends_with(".onnx");
  if (isOnnx && !timeline.can(Can::Export))
    fail(request.path, ": only a model can be exported as ONNX, not a dump; export it as .txt");
  const ModulePtr module = requireStage(timeline, request.stage, progress)->module;
  if (isOnnx && !timeline.can(Can::Export, request.stage))
    fail(timeline.headers()[request.stage].name,
         " is no graph, so it cannot be ONNX; export it as .txt");

  ExportReport report = request.checksFixes ? checkFixes(timeline, progress) : ExportReport{};
  if (!report.refusal.empty()) return report;
  if (isOnnx) report.caveat = caveatOf(timeline, request.stage, progress);
  if (isOnnx)
    saveOnnx(module, request.path, request.saving);
  else
    writeFileAtomically(request.path, request.draw
                                          ? request.draw()
                                          : timeline.listing(request.stage, progress)->text());
  return report;
}

}  // namespace irscope
