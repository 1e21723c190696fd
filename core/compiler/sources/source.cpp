#include "core/compiler/sources/source.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/syntax/scanning.h"
#include "core/platform/files.h"
#include "core/support/encodings.h"

namespace irscope {
namespace {

std::vector<Source>& sources() {
  static std::vector<Source> all;
  return all;
}

}  // namespace

FileHead::FileHead(std::string file) : path(std::move(file)) {
  constexpr size_t kRead = 16 << 10;
  constexpr size_t kKept = 4096;
  bytes = MappedFile::open(path)->bytes().substr(0, kRead);
  if (isGzip(bytes)) bytes = blaming(path, [&] { return gunzip(bytes); }).substr(0, kRead);
  start = decodeText(bytes).substr(0, kKept);
}

bool looksBinary(std::string_view start) {
  // A model starts with the tag of its IR version, and may go on with pages of documentation.
  if (start.starts_with('\x08')) return true;
  const auto isControl = [](char c) {
    return c >= 0 && c < ' ' && !dumps::isSpace(c) && c != '\x1B';
  };
  return std::ranges::count_if(start, isControl) * 20 > std::ssize(start);
}

SourceRegistration::SourceRegistration(const Source& source) noexcept {
  sources().push_back(source);
}

Loaded loadFiles(const std::vector<std::string>& paths, const PipelineOptions& options,
                 const Progress& progress) {
  if (paths.empty()) fail("no file was given");
  std::error_code ignored;
  if (paths.size() > 1 || std::filesystem::is_directory(paths[0], ignored))
    return std::ranges::find_if(sources(), &Source::takesMany)->load(paths, options, progress);

  const FileHead head(paths[0]);
  std::multimap<Confidence, const Source*, std::greater<>> ranked;
  for (const Source& source : sources()) ranked.emplace(source.recognises(head), &source);
  std::string refusal = paths[0] + ": it is in no format that irscope reads";
  for (const auto& [confidence, source] : ranked) {
    if (confidence == Confidence::No) break;
    try {
      Loaded loaded = source->load(paths, options, progress);
      loaded.format = source->name;
      return loaded;
    } catch (const NotThisFormat& error) {
      if (*error.what() != '\0') refusal = error.what();
    }
  }
  fail(refusal);
}

}  // namespace irscope
