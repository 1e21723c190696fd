#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/compiler/partition/tool_report.h"

// Each gives nothing for what is not its own. docs/toolchains.md lists the formats.
namespace irscope::reports {

using Json = nlohmann::json;
using Lines = std::vector<std::string_view>;
using Reading = std::optional<ToolReport>;

Reading readOrtLog(const Lines& lines);
Reading readRknnLog(const Lines& lines);
Reading readVitisCompilerLog(const Lines& lines);
Reading readVitisInspection(const Lines& lines);
/// Its log, or its CSV of layers.
Reading readVela(const Lines& lines);

Reading readOrtAssignment(const Json& json);
Reading readQnnTrace(const Json& json);
Reading readVitisJson(const Json& json);
Reading readTrtLayers(const Json& json);
Reading readTrtProfile(const Json& json);
Reading readOpenVinoLayers(const Json& json);
Reading readLiteRtOps(const Json& json);

inline constexpr std::string_view kCpu = "CPU";

/// "QNN" for "QNNExecutionProvider".
std::string deviceOfProvider(std::string_view provider);
/// An empty report with the toolchain, title and profile that go with such a device.
ToolReport reportOfProvider(const std::string& device);

/// From numbers between any other characters: "(1,3,416,416)". A negative one, a "?" or a range
/// "1..4" is not static.
Type tensorType(DType dtype, std::string_view shape);

}  // namespace irscope::reports
