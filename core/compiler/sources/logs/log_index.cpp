#include "core/compiler/sources/logs/log_index.h"

#include <algorithm>

#include "core/compiler/sources/logs/bare_dumps.h"
#include "core/compiler/sources/logs/text/diagnostics.h"
#include "core/compiler/sources/logs/text/excerpt.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/sources/logs/torch_dumps.h"
#include "core/compiler/sources/logs/torch_records.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// Most lines of a log are indented ops, and can be told at a glance.
bool isPlainlyCode(std::string_view line) {
  const size_t at = line.find_first_not_of(' ');
  return at != kNowhere && (line[at] == '%' || (at > 0 && (line[at] == '}' || line[at] == '^')));
}

/// Splits a log at its "IR Dump" headers.
class PassDumps {
 public:
  bool empty() const { return entries_.empty(); }

  /// Takes a line that can be nothing but a part of the open function.
  bool takesAtAGlance(const LogLine& line) {
    if (!isClassified_ || !outliner_.isInFunction() || !isPlainlyCode(line.text)) return false;
    outline(line, line.text);
    return true;
  }

  /// Gives the line without its log prefix.
  std::string_view add(const LogLine& line) {
    if (const auto header = findHeader(line.text)) {
      begin(line, *header);
      return {};
    }
    if (empty()) return line.text;
    const std::string_view code =
        line.text.substr(repeatedPrefix(line.text, entries_.back().prefix));
    inspect(trimLeft(code));
    outline(line, code);
    return code;
  }

  std::vector<DumpEntry> finish(uint64_t end) {
    close(end);
    return std::move(entries_);
  }

 private:
  void outline(const LogLine& line, std::string_view code) {
    if (entries_.back().format == Format::Mlir) outliner_.addMlir(line, code);
    if (entries_.back().format == Format::Llvm) outliner_.addLlvm(line, code);
  }

  void close(uint64_t end) {
    DumpEntry& entry = entries_.back();
    entry.text.end = end;
    entry.sections = outliner_.finish();
    if (!entry.sections.empty()) entry.aliases = outliner_.aliases();
    outliner_ = Outliner(true);
  }

  void begin(const LogLine& line, const DumpHeader& header) {
    if (!empty()) close(line.begin);
    entries_.push_back({.text = {line.end, line.end, line.number + 1},
                        .prefix = std::string(line.text.substr(0, header.column)),
                        .format = header.format,
                        .name = header.name,
                        .header = std::string(trim(line.text.substr(header.column))),
                        .function = header.function,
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
  Outliner outliner_{true};
  bool isClassified_ = false;
  bool isModule_ = false;
  bool modulesNest_ = false;
};

/// Calls `visit` with each line of a piece, and counts them in `number`.
template <typename Visit>
void forEachLine(std::string_view piece, uint64_t offset, uint32_t& number, const Visit& visit) {
  const bool isPlain = isPlainText(piece);
  std::string storage;
  for (size_t begin = 0, end = 0; begin < piece.size(); begin = end) {
    end = std::min(piece.find('\n', begin), piece.size() - 1) + 1;
    const std::string_view raw = piece.substr(begin, end - begin);
    visit(LogLine{trimRight(isPlain ? raw : plainLine(raw, storage)), offset + begin, offset + end,
                  number++});
  }
}

/// A pass speaks while it runs: ahead of the dump after it, or behind the dump before it.
void attach(std::vector<Remark> remarks, std::vector<DumpEntry>& entries) {
  for (Remark& remark : remarks) {
    auto entry = std::ranges::upper_bound(entries, remark.line, {},
                                          [](const DumpEntry& e) { return e.text.firstLine; });
    if (entry == entries.end() ||
        (entry != entries.begin() && !entry->failed && entry[-1].name.starts_with("before ")))
      --entry;
    entry->remarks.push_back(std::move(remark));
  }
}

/// Whether one of `some` lies outside all of `others`. Both are in order.
bool hasOneApart(const std::vector<DumpEntry>& some, const std::vector<DumpEntry>& others) {
  return std::ranges::any_of(some, [&](const DumpEntry& entry) {
    const auto next = std::ranges::upper_bound(others, entry.text.begin, {},
                                               [](const DumpEntry& e) { return e.text.end; });
    return next == others.end() || next->text.begin >= entry.text.end;
  });
}

class Indexer {
 public:
  void add(const LogLine& line) {
    if (passDumps_.takesAtAGlance(line)) return;
    std::string_view code = passDumps_.add(line);
    if (passDumps_.empty()) {
      if (records_.takes(line)) return;
      code = code.substr(repeatedPrefix(code, bareDumps_.prefix()));
      bareDumps_.add(line);
      torchDumps_.add(line);
    }
    diagnostics_.add(line, code);
    timing_.add(code);
    // The limit on remarks is one for each dump.
    if (code.empty() && !line.text.empty()) gatherRemarks();
  }

  LogIndex finish(uint64_t size) {
    LogIndex index{passDumps_.empty() ? records_.finish() : passDumps_.finish(size),
                   timing_.finish()};
    if (index.entries.empty()) {
      std::vector<DumpEntry> ofTorch = torchDumps_.finish();
      index.entries = bareDumps_.finish(size, ofTorch.empty());
      if (!hasOneApart(index.entries, ofTorch)) index.entries = std::move(ofTorch);
    }
    gatherRemarks();
    if (!index.entries.empty()) attach(std::move(remarks_), index.entries);
    return index;
  }

 private:
  void gatherRemarks() { std::ranges::move(diagnostics_.take(), std::back_inserter(remarks_)); }

  PassDumps passDumps_;
  BareDumps bareDumps_;
  TorchRecords records_;
  TorchDumps torchDumps_;
  DiagnosticReader diagnostics_;
  TimingReader timing_;
  std::vector<Remark> remarks_;
};

}  // namespace

LogIndex indexLog(const LogFile& file, const Progress& progress) {
  Indexer indexer;
  uint32_t number = 1;
  file.scan(
      [&](std::string_view piece, uint64_t offset) {
        forEachLine(piece, offset, number, [&](const LogLine& line) { indexer.add(line); });
      },
      progress);
  return indexer.finish(file.size());
}

void outlineBareDump(const LogFile& file, DumpEntry& entry) {
  Outliner outliner(false);
  uint32_t number = entry.text.firstLine;
  forEachLine(file.read(entry.text.begin, entry.text.end), entry.text.begin, number,
              [&](const LogLine& line) {
                outliner.addMlir(line, line.text.substr(repeatedPrefix(line.text, entry.prefix)));
              });
  entry.sections = outliner.finish();
}

}  // namespace irscope::dumps
