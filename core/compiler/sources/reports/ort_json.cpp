#include <nlohmann/json.hpp>

#include "core/compiler/sources/reports/readers.h"

namespace irscope::reports {

/// What our driver writes from `get_provider_graph_assignment_info`.
Reading readOrtAssignment(const Json& json) {
  if (!json.contains("subgraphs") || !json.contains("onnxruntime")) return std::nullopt;
  std::vector<ReportedLayer> layers;
  std::string accelerator = deviceOfProvider(json.value("provider", ""));
  size_t count = 0;
  bool isCompiled = false;
  for (const Json& subgraph : json.at("subgraphs")) {
    const std::string device = deviceOfProvider(subgraph.at("ep").get<std::string>());
    const bool isOffloaded = device != kCpu;
    for (const Json& node : subgraph.at("nodes"))
      layers.push_back({.name = node.at(0),
                        .op = node.at(1),
                        .device = device,
                        .isOffloaded = isOffloaded,
                        .partition = isOffloaded ? std::optional(count) : std::nullopt});
    if (!isOffloaded) continue;
    accelerator = device;
    isCompiled |= subgraph.at("nodes").size() > 1 || device == "QNN";
    ++count;
  }
  ToolReport report = reportOfProvider(accelerator);
  report.version = json.value(report.toolchain == "qnn" ? "plugin" : "onnxruntime", "");
  // A provider that has a kernel for each op lists every node as a subgraph.
  for (ReportedLayer& layer : layers)
    if (!isCompiled) layer.partition.reset();
  if (isCompiled) report.partitionCount = count;
  report.layers = std::move(layers);
  return report;
}

Reading readQnnTrace(const Json& json) {
  if (!json.contains("unsupported_nodes") && !json.contains("subgraph_traces")) return std::nullopt;
  ToolReport report = reportOfProvider("QNN");
  size_t number = 0;
  for (const Json& subgraph : json.value("subgraph_traces", Json::array())) {
    for (const Json& op : subgraph.at("op_mappings")) {
      ReportedLayer& layer =
          report.layers.emplace_back(ReportedLayer{.name = op.at("dst_name"),
                                                   .op = op.at("dst_qnn_op_type"),
                                                   .device = "QNN",
                                                   .isOffloaded = true,
                                                   .partition = number});
      for (const Json& source : op.at("sources"))
        if (source.value("type", "OP") == "OP") layer.sources.push_back(source.at("name"));
    }
    ++number;
  }
  for (const Json& node : json.value("unsupported_nodes", Json::array()))
    report.layers.push_back({.name = node.at("node_name"),
                             .op = node.at("op_type"),
                             .device = std::string(kCpu),
                             .position = node.contains("node_index")
                                             ? std::optional(node.at("node_index").get<size_t>())
                                             : std::nullopt,
                             .reason = node.value("reason", "")});
  if (const Json summary = json.value("summary", Json::object()); summary.contains("qnn_subgraphs"))
    report.partitionCount = summary.at("qnn_subgraphs");
  if (number == 0 && report.partitionCount != 0) report.rest = ToolReport::Rest::Offloaded;
  return report;
}

}  // namespace irscope::reports
