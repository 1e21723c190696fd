#include <algorithm>

#include "core/compiler/sources/reports/readers.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::reports {
namespace {

using namespace dumps;

void noteTarget(ToolReport& report, std::string_view target) {
  if (target.starts_with("DPUCZDX8G")) report.profile = "vitis-dpu";
}

/// "['a', 'b']".
std::vector<ReportedTensor> tensorsNamedIn(std::string_view list) {
  std::vector<ReportedTensor> tensors;
  for (const std::string_view name : splitList(list.substr(1, list.size() - 2)))
    tensors.push_back({std::string(name.substr(1, name.size() - 2))});
  return tensors;
}

}  // namespace

Reading readVitisCompilerLog(const Lines& lines) {
  ToolReport report = reportOfProvider("VitisAI");
  report.rest = ToolReport::Rest::Offloaded;
  int64_t compilations = 0;
  for (const std::string_view line : lines) {
    if (contains(line, "Target architecture: ")) {
      report.layers.clear();
      report.profile.clear();
      noteTarget(report, after(line, "Target architecture: "));
      ++compilations;
    }
    if (const auto count = parseInteger(leading(after(line, "DPU subgraph number "), isDigit)))
      report.partitionCount = *count;
    const bool isAssigned = contains(line, "} has been assigned to CPU");
    if (!contains(line, "xir::Op{name = ") ||
        (!isAssigned && !contains(line, "} is partitioned to CPU")))
      continue;
    const std::string_view op = after(line, "xir::Op{name = ");
    std::string_view reason = trim(after(after(op, " to CPU"), ":"));
    if (reason.starts_with('(') || reason.starts_with('['))
      reason = enclosed(reason, reason.front());
    report.layers.push_back({.name = std::string(before(op, ", type = ")),
                             .op = std::string(before(after(op, ", type = "), "}")),
                             .device = std::string(kCpu),
                             .reason = std::string(reason)});
  }
  if (report.layers.empty() && !report.partitionCount) return std::nullopt;
  if (compilations > 1)
    report.notes.push_back(cat("The log holds ", compilations, " compilations; this is the last."));
  return report;
}

Reading readVitisInspection(const Lines& lines) {
  ToolReport report = reportOfProvider("VitisAI");
  std::vector<ReportedLayer>& layers = report.layers;
  for (const std::string_view line : lines) {
    const std::string_view key = before(line, ": ");
    const std::string_view value = after(line, ": ");
    if (key == "name") noteTarget(report, unquote(value));
    if (key == "node name")
      layers.push_back({.name = std::string(value), .outputs = {{std::string(value)}}});
    if (layers.empty()) continue;
    ReportedLayer& layer = layers.back();
    if (key == "op type") layer.op = value;
    if (key == "input nodes" && value.size() >= 2) layer.inputs = tensorsNamedIn(value);
    if (key == "outputs shape" && contains(value, "("))
      layer.outputs[0].type = tensorType(DType::Unknown, before(value, ")"));
    if (key == "hardware constraints") layer.reason = value;
    if (key == "assigned device") {
      layer.isOffloaded = lowercase(value) == "dpu";
      layer.device = layer.isOffloaded ? "DPU" : kCpu;
    }
    layer.isBorder = isAnyOf(layer.op, {"input", "return"});
  }
  if (std::ranges::any_of(layers, [](const ReportedLayer& layer) { return !layer.device.empty(); }))
    return report;

  // On the console it prints only a table of the ops that it leaves to the CPU.
  layers.clear();
  report.rest = ToolReport::Rest::Offloaded;
  const auto header = std::ranges::find_if(lines, [](std::string_view line) {
    return line.starts_with("node name ") && line.ends_with("hardware constraints");
  });
  if (header == lines.end()) return std::nullopt;
  for (const std::string_view row : std::span(header + 1, lines.end())) {
    const std::string_view rest = trimLeft(after(row, "  "));
    if (row.starts_with("--")) continue;
    if (rest.empty()) break;
    layers.push_back({.name = std::string(before(row, "  ")),
                      .op = std::string(before(rest, "  ")),
                      .device = std::string(kCpu),
                      .reason = std::string(trimLeft(after(rest, "  ")))});
  }
  return report;
}

}  // namespace irscope::reports
