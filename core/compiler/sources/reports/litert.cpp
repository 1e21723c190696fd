#include <nlohmann/json.hpp>

#include "core/compiler/sources/reports/readers.h"

namespace irscope::reports {

/// What our driver writes from the interpreter's list of ops.
Reading readLiteRtOps(const Json& json) {
  if (!json.contains("litert") || !json.contains("ops")) return std::nullopt;
  ToolReport report{
      .toolchain = "litert",
      .title = "LiteRT",
      .version = json.at("litert"),
      .dialect = "tfl",
      .namesResults = true,
      .notes = {"Offloaded means that XNNPACK runs the op, on this machine's processor; "
                "the others run on LiteRT's own kernels."}};
  for (const Json& op : json.at("ops")) {
    ReportedLayer& layer =
        report.layers.emplace_back(op.at("name"), op.at("op"), std::string(kCpu));
    if (op.at("partition").is_null()) continue;
    layer.device = "XNNPACK";
    layer.isOffloaded = true;
    layer.partition = op.at("partition");
  }
  return report;
}

}  // namespace irscope::reports
