#include "core/compiler/sources/logs/log_source.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/sources/logs/dump_timeline.h"
#include "core/compiler/sources/source.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/foreign_files.h"

namespace irscope::dumps {
namespace {

constexpr std::string_view kNoIr =
    "no IR found; tried TVM Relay, TVMScript (Relax and TIR), MLIR, LLVM IR, XLA HLO, "
    "PyTorch FX and TorchScript";

/// Orders "2_cse" ahead of "10_dce".
bool naturallyBefore(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const std::string_view x = leading(a, isDigit);
    const std::string_view y = leading(b, isDigit);
    const bool areNumbers = !x.empty() && !y.empty();
    // XLA gives the module that it starts from no number.
    const bool isFirst = a.starts_with("before_optimizations");
    if (isFirst != b.starts_with("before_optimizations")) return isFirst;
    if (!areNumbers && a[0] != b[0]) return a[0] < b[0];
    if (areNumbers && parseReal(x) != parseReal(y)) return parseReal(x) < parseReal(y);
    a.remove_prefix(areNumbers ? x.size() : 1);
    b.remove_prefix(areNumbers ? y.size() : 1);
  }
  return a.size() < b.size();
}

std::string_view fileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// At any depth. MLIR's `--mlir-print-ir-tree-dir` numbers its files across its folders.
std::vector<std::string> filesIn(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> found;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    std::error_code ignored;
    if (entry->path().filename().native().starts_with('.'))
      entry.disable_recursion_pending();
    else if (entry->is_regular_file(ignored))
      found.push_back(entry->path());
  }
  if (error) fail(folder, ": cannot list: ", error.message());
  std::ranges::sort(found, naturallyBefore);
  const auto isNumbered = [](const std::string& path) { return isDigit(fileName(path)[0]); };
  if (std::ranges::all_of(found, isNumbered))
    std::ranges::stable_sort(found, naturallyBefore, fileName);
  return found;
}

/// Numbered files go by their numbers, which a shell's wildcard does not. Others stay as given.
std::vector<std::string> inOrder(std::vector<std::string> paths) {
  const auto isNumbered = [](const std::string& path) {
    return std::ranges::any_of(fileName(path), isDigit);
  };
  if (std::ranges::all_of(paths, isNumbered)) std::ranges::stable_sort(paths, naturallyBefore);
  return paths;
}

bool isFolder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Confidence recognisesLog(const FileHead& file) {
  return looksBinary(file.start) ? Confidence::No : Confidence::Plausible;
}

Loaded loadLogs(const std::vector<std::string>& paths, const PipelineOptions& options,
                const Progress& progress) {
  std::vector<LogFilePtr> files;
  for (const std::string& path : inOrder(paths)) {
    const bool isListed = isFolder(path);
    for (const std::string& member : isListed ? filesIn(path) : std::vector{path}) {
      LogFilePtr file = LogFile::open(member);
      if (file->isBinary() && !isListed)
        fail(path, ": is not text; only dumps can be opened several at a time");
      if (!file->isBinary()) files.push_back(std::move(file));
    }
  }
  if (TimelinePtr timeline = makeDumpTimeline(files, paths, options, progress))
    return {.stages = std::move(timeline)};
  const bool isOneFile = paths.size() == 1 && !isFolder(paths[0]);
  const std::string foreign = isOneFile ? explainForeignFile(files[0]->start()) : "";
  throw NotThisFormat(cat(join(paths, ", "), ": ",
                          foreign.empty() ? std::string(kNoIr) : cat(foreign, " (", kNoIr, ')')));
}

const SourceRegistration kLogSource{{"log", recognisesLog, loadLogs, true}};

}  // namespace

TimelinePtr loadText(std::string text, PipelineOptions options, const Progress& progress) {
  TimelinePtr timeline =
      makeDumpTimeline({LogFile::ofText(std::move(text))}, {}, std::move(options), progress);
  if (!timeline) fail("the pasted text: ", kNoIr);
  return timeline;
}

}  // namespace irscope::dumps
