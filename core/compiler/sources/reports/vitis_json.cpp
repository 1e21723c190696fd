#include <nlohmann/json.hpp>

#include "core/compiler/sources/reports/readers.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::reports {
namespace {

/// A node's comment starts "@397 [1080:(ty=1,shape=[16])]", with ONNX's code for the type.
Type typeInComment(std::string_view comment) {
  using namespace dumps;
  const auto code = parseInteger(leading(after(comment, "(ty="), isDigit));
  const std::string_view type = before(after(comment, "(ty="), ")");
  if (!code || !contains(type, "shape=[")) return {};
  return tensorType(dtypeFromOnnx(*code), before(after(type, "shape=["), "]"));
}

std::string versionIn(const Json& json) {
  for (const Json& package :
       json.value(Json::json_pointer("/config/version/versionInfos"), Json::array()))
    if (package.value("packageName", "") == "vaip") return package.value("version", "");
  return {};
}

}  // namespace

/// The provider's cache has a context.json with its subgraphs, and its report has just the nodes.
Reading readVitisJson(const Json& json) {
  const Json& statistics = json.contains("stat") ? json.at("stat") : json;
  if (!statistics.contains("nodeStat") && !json.contains("metaDef")) return std::nullopt;
  ToolReport report = reportOfProvider("VitisAI");
  report.version = versionIn(json);
  report.namesResults = true;
  std::map<std::string, size_t> places;
  for (const Json& node : statistics.value("nodeStat", Json::array())) {
    ReportedLayer layer{
        .name = node.at("output").at(0), .op = node.at("opType"), .device = node.at("device")};
    // "VITIS_EP_CPU" is the provider's own code for the processor.
    layer.isOffloaded = !layer.device.ends_with(kCpu);
    for (const Json& name : node.value("input", Json::array())) layer.inputs.push_back({name});
    for (const Json& name : node.at("output")) layer.outputs.push_back({name});
    layer.outputs[0].type = typeInComment(node.value("comment", ""));
    places[layer.name] = report.layers.size();
    report.layers.push_back(std::move(layer));
  }
  if (report.layers.empty()) report.rest = ToolReport::Rest::OnCpu;

  size_t count = 0;
  for (const Json& subgraph : json.value("metaDef", Json::array())) {
    const std::string device = subgraph.at("device");
    if (device.ends_with(kCpu)) continue;
    for (const std::string name : subgraph.at("nodes")) {
      const auto [entry, isNew] = places.try_emplace(name, report.layers.size());
      if (isNew) report.layers.push_back({.name = name, .device = device, .isOffloaded = true});
      report.layers[entry->second].partition = count;
    }
    report.partitionCount = ++count;
  }
  return report;
}

}  // namespace irscope::reports
