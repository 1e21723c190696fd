#include "core/compiler/sources/logs/log_index.h"

#include "core/compiler/sources/logs/bare_dumps.h"
#include "core/compiler/sources/logs/text/excerpt.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// Splits a log at its "IR Dump" headers.
class PassDumps {
 public:
  bool empty() const { return entries_.empty(); }
  /// Whether the lines that follow can matter even if they are no header.
  bool wantsEveryLine() const { return empty() || !isClassified_; }

  void add(const LogLine& line) {
    if (const auto header = findHeader(line.text))
      begin(line, *header);
    else if (!empty())
      inspect(trimLeft(line.text.substr(repeatedPrefix(line.text, entries_.back().prefix))));
  }

  std::vector<DumpEntry> finish(uint64_t end) {
    entries_.back().end = end;
    return std::move(entries_);
  }

 private:
  void begin(const LogLine& line, const DumpHeader& header) {
    if (!empty()) entries_.back().end = line.begin;
    entries_.push_back({.begin = line.end,
                        .firstLine = line.number + 1,
                        .prefix = std::string(line.text.substr(0, header.column)),
                        .format = header.format,
                        .name = header.name,
                        .header = std::string(trim(line.text.substr(header.column))),
                        .failed = header.failed,
                        .isPassDump = true,
                        .mayBePart = true});
    isClassified_ = false;
    isModule_ = false;
  }

  void inspect(std::string_view code) {
    DumpEntry& entry = entries_.back();
    if (isClassified_) {
      if (isModule_ && code.starts_with("builtin.module")) {
        modulesNest_ = true;
        entry.mayBePart = false;
      }
      return;
    }
    const auto landmark = findLandmark(code);
    if (!landmark) return;
    entry.format = landmark->format;
    if (landmark->kind == Landmark::Kind::Preamble) return;
    isClassified_ = true;
    isModule_ = landmark->kind == Landmark::Kind::Module &&
                startsWithAny(code, {"module", "builtin.", "\""});
    // Once modules nest, as IREE's executables do, an unnamed one may be an inner one.
    if (isModule_) entry.mayBePart = modulesNest_ && landmark->symbol.empty();
    if (landmark->kind == Landmark::Kind::Opening) entry.mayBePart = false;
  }

  std::vector<DumpEntry> entries_;
  bool isClassified_ = false;
  bool isModule_ = false;
  bool modulesNest_ = false;
};

/// Most lines of a log are indented ops, and can be passed over at a glance.
bool isPlainlyCode(std::string_view line) {
  if (!line.starts_with(' ')) return line.starts_with('%');
  const size_t at = line.find_first_not_of(' ');
  return at == kNowhere || line[at] == '%' || line[at] == '}' || line[at] == '^';
}

}  // namespace

std::vector<DumpEntry> indexLog(const LogFile& file, const Progress& progress) {
  PassDumps passDumps;
  BareDumps bareDumps;
  uint32_t number = 0;
  std::string storage;
  const auto visit = [&](std::string_view piece, uint64_t offset) {
    for (size_t begin = 0, end = 0; begin < piece.size(); begin = end) {
      end = std::min(piece.find('\n', begin), piece.size() - 1) + 1;
      const std::string_view raw = piece.substr(begin, end - begin);
      ++number;
      if (!passDumps.wantsEveryLine() && isPlainlyCode(raw)) continue;
      const LogLine line{trimRight(plainLine(raw, storage)), offset + begin, offset + end, number};
      passDumps.add(line);
      if (passDumps.empty()) bareDumps.add(line);
    }
  };
  file.scan(visit, progress);
  return passDumps.empty() ? bareDumps.finish(file.size()) : passDumps.finish(file.size());
}

}  // namespace irscope::dumps
