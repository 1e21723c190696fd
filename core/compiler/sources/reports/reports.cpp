#include "core/compiler/sources/reports/reports.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

#include "core/compiler/sources/reports/readers.h"
#include "core/compiler/sources/source.h"
#include "core/compiler/syntax/scanning.h"
#include "core/platform/files.h"
#include "core/support/encodings.h"

namespace irscope::reports {
namespace {

using namespace dumps;

constexpr size_t kMaxReportBytes = size_t{512} << 20;
constexpr int kMaxJsonDepth = 64;

bool startsLikeJsonReport(std::string_view text) {
  const std::string_view start = trimLeft(text);
  if (!startsWithAny(start, {"{", "["}) || !startsWithAny(trimLeft(start.substr(1)), {"\"", "{"}))
    return false;
  return std::ranges::any_of(Words{"\"Layers\"", "\"averageMs\"", "\"metaDef\"", "\"nodeStat\"",
                                   "\"deviceStat\"", "\"unsupported_nodes\"", "\"subgraph_traces\"",
                                   "\"subgraphs\"", "\"openvino\"", "\"litert\""},
                             [&](std::string_view key) { return contains(text, key); });
}

Reading parseJson(std::string_view text) try {
  const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxJsonDepth) fail("its JSON is nested more than ", kMaxJsonDepth, " deep");
    return true;
  });
  for (const auto read : {readOrtAssignment, readQnnTrace, readVitisJson, readTrtLayers,
                          readTrtProfile, readOpenVinoLayers, readLiteRtOps})
    if (Reading report = read(json)) return report;
  return std::nullopt;
} catch (const Json::exception& error) {
  fail("the report is damaged: ", after(error.what(), "] "));
}

Reading parseLog(std::string_view text) {
  const std::string plain = withoutColours(text);
  Lines lines;
  for (Cursor cursor(plain); !cursor.atEnd();) lines.push_back(trimRight(cursor.takeLine()));
  // The Vitis provider's compiler writes into ONNX Runtime's log, and ONNX Runtime into RKNN's.
  for (const auto read :
       {readRknnLog, readVitisInspection, readOrtLog, readVitisCompilerLog, readVela})
    if (Reading report = read(lines)) return report;
  return std::nullopt;
}

/// How much a report knows of where ops are; the one that knows most is the base of a merge.
auto authorityOf(const ToolReport& report) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(report.layers, holds); };
  return std::tuple(any([](const ReportedLayer& layer) { return layer.partition.has_value(); }),
                    any([](const ReportedLayer& layer) { return !layer.outputs.empty(); }),
                    report.rest == ToolReport::Rest::Absorbed, !report.isPartial);
}

template <typename T>
void fillGap(T& known, const T& other) {
  if (known == T{}) known = other;
}

void mergeInto(ToolReport& whole, ToolReport part) {
  // A log in which every node is on the CPU does not show which provider was tried.
  if (whole.toolchain == "ort")
    std::tie(whole.toolchain, whole.title) = std::tie(part.toolchain, part.title);
  if (whole.toolchain != part.toolchain && part.toolchain != "ort")
    fail(join(part.paths, ", "), ": it is a report of ", part.title, ", but ",
         join(whole.paths, ", "), " is one of ", whole.title,
         "; give the reports of one compilation");
  fillGap(whole.version, part.version);
  fillGap(whole.profile, part.profile);
  fillGap(whole.refusal, part.refusal);
  fillGap(whole.generalReason, part.generalReason);
  fillGap(whole.partitionCount, part.partitionCount);
  whole.replaced.merge(part.replaced);
  std::ranges::copy(part.paths, std::back_inserter(whole.paths));
  for (const std::string& note : part.notes)
    if (!part.isPartial && std::ranges::count(whole.notes, note) == 0) whole.notes.push_back(note);

  const bool isComplete =
      !whole.isPartial && (whole.rest == ToolReport::Rest::Absorbed || part.isPartial);
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < whole.layers.size(); ++i) places.emplace(whole.layers[i].name, i);
  for (ReportedLayer& layer : part.layers) {
    const auto found = places.find(layer.name);
    if (found == places.end()) {
      // The other's names for what it has placed already must not place anything again.
      if (!isComplete || layer.milliseconds || layer.cycles)
        whole.layers.push_back(std::move(layer));
      continue;
    }
    ReportedLayer& known = whole.layers[found->second];
    if (known.isOffloaded != layer.isOffloaded && !known.device.empty()) continue;
    fillGap(known.reason, layer.reason);
    fillGap(known.sources, layer.sources);
    fillGap(known.precision, layer.precision);
    fillGap(known.milliseconds, layer.milliseconds);
    fillGap(known.cycles, layer.cycles);
  }
}

}  // namespace

Type tensorType(DType dtype, std::string_view shape) {
  Dims dims;
  for (size_t at = 0; (at = shape.find_first_of("-?0123456789", at)) != kNowhere;) {
    int64_t size = -1;
    const auto parsed = std::from_chars(shape.data() + at, shape.data() + shape.size(), size);
    at = std::max<size_t>(parsed.ptr - shape.data(), at + 1);
    if (shape.substr(at).starts_with("..")) std::tie(size, at) = std::pair(-1, shape.find(',', at));
    dims.push_back(size < 0 ? Dim::unknown() : Dim(size));
  }
  return Type::tensor(dtype, std::move(dims));
}

Reading parseReport(std::string_view text) {
  return startsLikeJsonReport(text) ? parseJson(text) : parseLog(text);
}

Reading readIfReport(const std::string& path) {
  if (looksBinary(FileHead(path).start)) return std::nullopt;
  const auto file = MappedFile::open(path);
  Reading report = blaming(path, [&] {
    const std::string_view bytes = file->bytes();
    if (bytes.size() > kMaxReportBytes) fail("a report may have up to ", byteSize(kMaxReportBytes));
    return parseReport(decodeText(isGzip(bytes) ? gunzip(bytes) : std::string(bytes)));
  });
  if (report) report->paths = {path};
  return report;
}

bool isReport(const std::string& path) try {
  return readIfReport(path).has_value();
} catch (const Error& error) {
  return contains(error.what(), "the report is damaged");
}

ToolReport mergeReports(std::vector<ToolReport> reports) {
  std::ranges::stable_sort(reports, std::greater<>(), authorityOf);
  ToolReport whole = std::move(reports.at(0));
  for (ToolReport& part : std::span(reports).subspan(1)) mergeInto(whole, std::move(part));
  return whole;
}

ToolReport readReports(const std::vector<std::string>& paths) {
  std::vector<ToolReport> reports;
  for (const std::string& path : paths) {
    Reading report = readIfReport(path);
    if (!report)
      fail(path,
           ": it says nothing of where ops run, in any form that irscope reads: ONNX Runtime's "
           "verbose log (log_severity_level = 0), QNN's op trace, RKNN's verbose log, Vitis AI's "
           "context, provider report, compiler log or inspection, trtexec's layer info or profile, "
           "or Vela's log or CSV of layers");
    reports.push_back(std::move(*report));
  }
  return mergeReports(std::move(reports));
}

}  // namespace irscope::reports
