#include "core/compiler/timeline/open.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/dumps/dump_timeline.h"
#include "core/compiler/dumps/scanning.h"
#include "core/compiler/onnx/import.h"
#include "core/compiler/onnx/model_text.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/foreign_files.h"
#include "core/compiler/timeline/model_timeline.h"

namespace irscope {
namespace {

using dumps::LogFile;
using dumps::LogFilePtr;

constexpr std::string_view kNoIr =
    "no IR found; tried TVM Relay, TVMScript (Relax and TIR), MLIR, LLVM IR and XLA HLO";

/// Orders "2_cse" ahead of "10_dce".
bool naturallyBefore(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const std::string_view x = dumps::leading(a, dumps::isDigit);
    const std::string_view y = dumps::leading(b, dumps::isDigit);
    const bool areNumbers = !x.empty() && !y.empty();
    // XLA gives the module that it starts from no number.
    const bool isFirst = a.starts_with("before_optimizations");
    if (isFirst != b.starts_with("before_optimizations")) return isFirst;
    if (!areNumbers && a[0] != b[0]) return a[0] < b[0];
    if (areNumbers && dumps::parseReal(x) != dumps::parseReal(y))
      return dumps::parseReal(x) < dumps::parseReal(y);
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
  const auto isNumbered = [](const std::string& path) { return dumps::isDigit(fileName(path)[0]); };
  if (std::ranges::all_of(found, isNumbered))
    std::ranges::stable_sort(found, naturallyBefore, fileName);
  return found;
}

/// Numbered files go by their numbers, which a shell's wildcard does not. Others stay as given.
std::vector<std::string> inOrder(std::vector<std::string> paths) {
  const auto isNumbered = [](const std::string& path) {
    return std::ranges::any_of(fileName(path), dumps::isDigit);
  };
  if (std::ranges::all_of(paths, isNumbered)) std::ranges::stable_sort(paths, naturallyBefore);
  return paths;
}

bool isFolder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

TimelinePtr openModel(const std::string& path, PipelineOptions options) {
  const OutsideData outside =
      options.allowsOutsideData ? OutsideData::Allowed : OutsideData::Refused;
  return makeModelTimeline(importOnnx(path, outside), path, std::move(options));
}

/// Or a file that is meant to be one, so that the importer says what is wrong with it.
bool isModel(const LogFile& file) {
  return file.isBinary() || file.size() == 0 || isOnnxText(file.start()) ||
         (file.path().ends_with(".onnx") && !explainForeignFile(file.start()).empty());
}

}  // namespace

TimelinePtr openTimeline(const std::vector<std::string>& paths, PipelineOptions options,
                         const Progress& progress) {
  if (paths.empty()) fail("no file was given");
  const bool isOneFile = paths.size() == 1 && !isFolder(paths[0]);
  std::vector<LogFilePtr> files;
  for (const std::string& path : inOrder(paths)) {
    const bool isListed = isFolder(path);
    for (const std::string& member : isListed ? filesIn(path) : std::vector{path}) {
      LogFilePtr file = LogFile::open(member);
      if (isOneFile && isModel(*file)) {
        file.reset();
        return openModel(path, std::move(options));
      }
      if (file->isBinary() && !isListed)
        fail(path, ": is not text; only dumps can be opened several at a time");
      if (!file->isBinary()) files.push_back(std::move(file));
    }
  }
  if (TimelinePtr timeline = dumps::makeDumpTimeline(files, paths, options, progress))
    return timeline;
  if (isOneFile && paths[0].ends_with(".onnx")) return openModel(paths[0], std::move(options));
  const std::string foreign = isOneFile ? explainForeignFile(files[0]->start()) : "";
  fail(join(paths, ", "), ": ", foreign, foreign.empty() ? "" : " (", kNoIr,
       foreign.empty() ? "" : ")");
}

TimelinePtr openText(std::string text, PipelineOptions options, const Progress& progress) {
  if (isOnnxText(text))
    fail("the pasted text: it is a model in ONNX's text form; save it to a file, and open that");
  TimelinePtr timeline =
      dumps::makeDumpTimeline({LogFile::ofText(std::move(text))}, {}, std::move(options), progress);
  if (!timeline) fail("the pasted text: ", kNoIr);
  return timeline;
}

}  // namespace irscope
