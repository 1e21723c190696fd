#include "core/session/export.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/opset/in_opset.h"
#include "core/platform/files.h"
#include "core/session/open.h"
#include "core/session/sizes.h"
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
    return fix.fidelity == Fidelity::Exact || fix.changesSizes ||
           without.skipped.contains(fix.pass.name);
  });
  if (!claimsExact || !check.failure.empty() || check.matches) return {.check = check};
  return {.check = check,
          .refusal = cat("the fixes should keep the values, but ", describe(check),
                         "; nothing was written")};
}

std::string caveatOfOpaqueOps(const Module& module) {
  std::set<std::string> ops;
  for (const Node* node : module.allNodes())
    if (node->attributes.has(kWhyOpaque)) ops.insert(node->op);
  return ops.empty() ? ""
                     : cat("no ONNX runtime will load it, as these ops are not converted: ",
                           join(ops, ", "));
}

}  // namespace

ExportReport exportStage(const ExportRequest& request, const Progress& progress) {
  const Timeline& timeline = *request.timeline;
  checkIsNotOpen(request.path, timeline.paths());
  checkIsNotOpen(request.path, timeline.options().reports);
  const bool isOnnx = lowercase(request.path).ends_with(".onnx");
  if (isOnnx && !timeline.can(Can::Export))
    fail(request.path, ": only a model can be exported as ONNX, not a dump; export it as .txt");
  if (!isOnnx && request.opset) fail(request.path, ": only an .onnx file has an opset");
  requireStage(timeline, request.stage, progress);
  if (isOnnx && !timeline.can(Can::Export, request.stage))
    fail(timeline.headers()[request.stage].name,
         " is no graph, so it cannot be ONNX; export it as .txt");

  ExportReport report = request.checksFixes ? checkFixes(timeline, progress) : ExportReport{};
  if (!report.refusal.empty()) return report;
  if (!isOnnx) {
    writeFileAtomically(request.path, request.draw
                                          ? request.draw()
                                          : timeline.listing(request.stage, progress)->text());
    return report;
  }
  std::vector<std::string> caveats{caveatOf(timeline, request.stage, progress)};
  if (request.bindsDefaults && timeline.can(Can::Fix) && !timeline.can(Can::Edit))
    fail("with a vendor's toolchain, the fix constant-initializers binds the defaults");
  const TimelinePtr source = request.bindsDefaults
                                 ? request.timeline
                                 : keepingDefaults(request.timeline, caveats, progress);
  SaveOptions saving = request.saving;
  if (timeline.format() == "onnx") saving.original = timeline.paths().front();
  try {
    report.model =
        saveForUser(requireStage(*source, source->inOurOps(request.stage), progress)->module,
                    request.path, request.opset, saving);
  } catch (const Error& error) {
    const SymbolSizes& pins = timeline.options().pins.dims;
    const std::string objection =
        pins.empty() ? "" : objectionTo(pins, reportUnpinnedSizes(timeline, progress));
    if (objection.empty()) throw;
    fail("the pinned sizes do not suit the model. ", objection, ' ', error.what());
  }
  caveats.push_back(
      caveatOfOpaqueOps(*timeline.stage(timeline.inOurOps(request.stage), progress)->module));
  caveats.insert(caveats.end(), report.model->caveats.begin(), report.model->caveats.end());
  std::erase(caveats, "");
  report.caveat = join(caveats, "; ");
  return report;
}

SavedModel saveForUser(const ModulePtr& module, const std::string& path,
                       std::optional<int64_t> opset, SaveOptions options) {
  const InOpset spelled = inOpset(module, opset);
  options.opset = spelled.opset;
  return {spelled.opset, saveOnnx(spelled.module, path, options), spelled.caveats};
}

TimelinePtr keepingDefaults(const TimelinePtr& timeline, std::vector<std::string>& caveats,
                            const Progress& progress) {
  const size_t count = timeline->stage(0, progress)->module->info().defaults.size();
  if (count == 0 || !timeline->can(Can::Edit)) return timeline;
  PipelineOptions options = timeline->options();
  options.keepsDefaults = true;
  TimelinePtr keeping = timeline->withOptions(options, progress);
  const auto rewritesAt = [&](const TimelinePtr& in, const std::string& fix) {
    const auto& rewrites = in->stage(in->findStage("fix:" + fix), progress)->history.rewrites;
    return std::ranges::count_if(rewrites,
                                 [](const Rewrite& rewrite) { return !rewrite.matched.empty(); });
  };
  const std::string inputs = cat(counted(static_cast<int64_t>(count), "input"), " with a default");
  for (const std::string& fix : options.fixes) {
    if (rewritesAt(keeping, fix) >= rewritesAt(timeline, fix)) continue;
    caveats.push_back(cat("the model's ", inputs, " can no longer be fed, because the fix ", fix,
                          " needs the values"));
    return timeline;
  }
  const auto countsIn = [&](const TimelinePtr& in) {
    return in->stage(in->defaultStage(), progress)->counts;
  };
  if (countsIn(keeping).byOp != countsIn(timeline).byOp ||
      countsIn(keeping).dynamic != countsIn(timeline).dynamic)
    caveats.push_back(cat("the model's ", inputs,
                          " can still be fed, so less is folded than in the stage on show; export "
                          "with --bind-defaults to fold it all"));
  return keeping;
}

}  // namespace irscope
