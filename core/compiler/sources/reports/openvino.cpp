#include <nlohmann/json.hpp>

#include "core/compiler/sources/reports/readers.h"

namespace irscope::reports {

/// What our driver writes from the runtime model.
Reading readOpenVinoLayers(const Json& json) {
  if (!json.contains("openvino") || !json.contains("layers")) return std::nullopt;
  ToolReport report{.toolchain = "openvino", .title = "OpenVINO", .version = json.at("openvino")};
  const std::string device = json.at("device");
  for (const Json& entry : json.at("layers")) {
    ReportedLayer layer{.name = entry.at("name"),
                        .op = entry.at("op"),
                        .device = device,
                        .isOffloaded = true,
                        .sources = entry.at("sources"),
                        .precision = entry.at("precision")};
    for (const Json& name : entry.at("inputs")) layer.inputs.push_back({name});
    for (const Json& output : entry.at("outputs"))
      layer.outputs.push_back(
          {output.at("name"),
           tensorType(parseDType(output.at("type").get<std::string>()).value_or(DType::Unknown),
                      output.at("shape").get<std::string>())});
    if (entry.contains("milliseconds")) layer.milliseconds = entry.at("milliseconds");
    layer.isBorder = layer.op == "Input" || layer.op == "Output";
    // A change of layout is named after its neighbours.
    layer.isHelper = layer.sources.empty() || layer.op == "Reorder";
    report.layers.push_back(std::move(layer));
  }
  for (const Json& node : json.at("unsupported"))
    report.layers.push_back({.name = node.at(0), .op = node.at(1), .device = std::string(kCpu)});
  if (json.at("unsupported").empty())
    report.partitionCount = 1;
  else
    report.rest = ToolReport::Rest::Offloaded;
  if (device == kCpu)
    report.notes.emplace_back(
        "The device is this machine's processor: offloaded means that OpenVINO runs the op, and "
        "the times are of one run on zeros.");
  return report;
}

}  // namespace irscope::reports
