#pragma once

#include <string>
#include <vector>

#include "core/compiler/partition/tool_report.h"

namespace irscope::reports {

/// Empty if the text is no report. Throws an `Error` with the place and the cause for a damaged
/// one.
std::optional<ToolReport> parseReport(std::string_view text);

/// The same for a file, which may be gzipped or in UTF-16; the `Error` names it too.
std::optional<ToolReport> readIfReport(const std::string& path);

/// False too for what cannot be read.
bool isReport(const std::string& path);

/// Reports of one compilation as one. Throws an `Error` if they are of different toolchains.
ToolReport mergeReports(std::vector<ToolReport> reports);

/// Throws an `Error` that names a file which is no report.
ToolReport readReports(const std::vector<std::string>& paths);

}  // namespace irscope::reports
