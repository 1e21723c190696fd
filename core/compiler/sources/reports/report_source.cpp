#include "core/compiler/ir/printer.h"
#include "core/compiler/partition/observation.h"
#include "core/compiler/sources/reports/report_graph.h"
#include "core/compiler/sources/reports/reports.h"
#include "core/compiler/sources/source.h"

namespace irscope::reports {
namespace {

/// A report without its model: one stage, whose ops are the toolchain's layers.
class ReportTimeline final : public Timeline {
 public:
  ReportTimeline(ToolReport first, PipelineOptions options)
      : first_(std::move(first)), options_(std::move(options)) {
    if (options_.toolchain != ToolchainChoice{})
      fail("a report shows the compiler that wrote it; a toolchain can be chosen only for a model");
    report_ =
        options_.reports.empty() ? first_ : mergeReports({first_, readReports(options_.reports)});
    const ReportGraph graph = blaming(first_.paths[0], [&] { return graphOf(report_); });
    stage_ = std::make_shared<const Stage>(
        Stage{.module = graph.module, .counts = countOps(*graph.module), .changed = true});
    headers_.push_back({.name = "layers",
                        .summary = cat("The layers that ", report_.title, " reports."),
                        .can = {Can::ShowShapes}});
    // Here each layer is the op of its own name.
    for (size_t i = 0; i < report_.layers.size(); ++i) {
      ReportedLayer& layer = report_.layers[i];
      layer.name = graph.module->node(graph.layers[i]).name;
      layer.sources.clear();
      layer.inputs.clear();
      layer.isHelper = false;
    }
    report_.isPartial |= report_.rest != ToolReport::Rest::Absorbed;
    report_.rest = ToolReport::Rest::Unknown;
    report_.replaced.clear();
    report_.profile.clear();
    report_.namesResults = false;
  }

  std::string_view format() const override { return "report"; }
  const std::vector<std::string>& paths() const override { return first_.paths; }
  const PipelineOptions& options() const override { return options_; }
  const std::vector<StageHeader>& headers() const override { return headers_; }
  size_t defaultStage() const override { return 0; }
  bool observesPlacement() const override { return true; }

  TimelinePtr withOptions(PipelineOptions options, const Progress& /*progress*/) const override {
    return std::make_shared<ReportTimeline>(first_, std::move(options));
  }
  StagePtr stage(size_t /*index*/, const Progress& /*progress*/) const override { return stage_; }
  ListingPtr listing(size_t /*index*/, const Progress& /*progress*/) const override {
    return std::make_shared<Listing>(print(*stage_->module));
  }
  StageDiff diff(size_t /*from*/, size_t /*to*/, const Progress& /*progress*/) const override {
    return {};
  }
  NodeId follow(NodeId node, size_t /*from*/, size_t /*to*/,
                const Progress& /*progress*/) const override {
    return node;
  }
  std::optional<Partitioning> placement(size_t /*index*/,
                                        const Progress& /*progress*/) const override {
    return observePartitions(*stage_->module, report_);
  }

 private:
  ToolReport first_;
  PipelineOptions options_;
  ToolReport report_;
  StagePtr stage_;
  std::vector<StageHeader> headers_;
};

/// A log's telling lines may be anywhere, so it is read only once it has proved to hold no IR.
Confidence recognisesReport(const FileHead& file) {
  return looksBinary(file.start) || file.path.ends_with(".onnx") ? Confidence::No
                                                                 : Confidence::ByNameOnly;
}

Loaded loadReport(const std::vector<std::string>& paths, const PipelineOptions& options,
                  const Progress& /*progress*/) {
  std::optional<ToolReport> report = readIfReport(paths[0]);
  if (!report) throw NotThisFormat("");
  if (report->layers.empty())
    fail(paths[0], ": this report of ", report->title, " lists no layers",
         report->refusal.empty() ? "" : cat(", as it refused the model (", report->refusal, ')'),
         "; open its model, and add it with --report or by dropping it there");
  return {.stages = std::make_shared<ReportTimeline>(std::move(*report), options)};
}

const SourceRegistration kReportSource{{"report", recognisesReport, loadReport}};

}  // namespace
}  // namespace irscope::reports
