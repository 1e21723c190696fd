#include "core/compiler/sources/logs/dump_log.h"

#include <algorithm>

#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// A module takes about ten times the memory of its text.
constexpr size_t kCachedText = 8 << 20;
constexpr size_t kFewestCached = 3;
constexpr size_t kMostCached = 64;
/// How far ahead of a failed dump its error is looked for.
constexpr uint64_t kErrorReach = 1 << 20;

ParsedDump parse(const StageText& text, Format format, const Progress& progress) {
  DumpBuilder builder(text.excerpt, format, progress);
  if (format == Format::Relay) readRelay(builder);
  if (format == Format::Relax) readTvmScript(builder);
  if (format == Format::Mlir) readMlir(builder);
  if (format == Format::Llvm) readLlvm(builder);
  if (format == Format::Hlo) readHlo(builder);
  return builder.finish(text.focus);
}

}  // namespace

DumpLog::ReadingPtr DumpLog::read(size_t index, const Progress& progress) {
  if (ReadingPtr cached = findCached(index)) return cached;
  ParsedDump parsed = parse(compose(index, progress), dumps_[index].entry.format, progress);
  const uint64_t fingerprint = fingerprintOf(*parsed.module);
  auto reading = std::make_shared<const Reading>(Reading{std::move(parsed), fingerprint});
  cache(index, reading);
  return reading;
}

StageText DumpLog::compose(size_t index, const Progress& progress) {
  size_t first = index;
  while (first > 0 && dumps_[first].entry.mayBePart) --first;

  const std::scoped_lock lock(splicerMutex_);
  if (spliced_ <= first || spliced_ > index + 1) {
    splicer_ = {};
    spliced_ = first;
  }
  for (; spliced_ <= index; ++spliced_) {
    progress.report(static_cast<double>(spliced_ - first) / (index + 1 - first), "Reading the log");
    const auto& [file, entry] = dumps_[spliced_];
    splicer_.add(makeExcerpt(file->read(entry.begin, entry.end), entry.firstLine, entry.prefix),
                 entry);
  }
  return splicer_.text();
}

DumpLog::ReadingPtr DumpLog::findCached(size_t index) {
  const std::scoped_lock lock(cacheMutex_);
  const auto found = std::ranges::find(cache_, index, &decltype(cache_)::value_type::first);
  if (found == cache_.end()) return nullptr;
  cache_.splice(cache_.begin(), cache_, found);
  return found->second;
}

void DumpLog::cache(size_t index, ReadingPtr reading) {
  const std::scoped_lock lock(cacheMutex_);
  cache_.emplace_front(index, std::move(reading));
  size_t kept = 0;
  size_t bytes = 0;
  cache_.remove_if([&](const auto& cached) {
    bytes += cached.second->listing->text().size();
    ++kept;
    return kept > kFewestCached && (bytes > kCachedText || kept > kMostCached);
  });
}

std::string DumpLog::errorAhead(size_t index) const {
  const auto& [file, entry] = dumps_[index];
  uint64_t begin = entry.begin - std::min(entry.begin, kErrorReach);
  if (index > 0 && dumps_[index - 1].file == file)
    begin = std::max(begin, dumps_[index - 1].entry.begin);
  const std::string text = file->read(begin, entry.begin);
  std::string storage;
  for (Cursor cursor(text); !cursor.atEnd();)
    if (const auto line = plainLine(cursor.takeLine(), storage); contains(line, "error: "))
      return std::string(trim(after(line, "error: ")));
  return {};
}

}  // namespace irscope::dumps
