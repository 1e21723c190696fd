#include "core/compiler/sources/logs/log_search.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// Whether the name at [begin, end) is that of the op of its line.
bool namesOp(std::string_view text, size_t begin, size_t end, std::string_view prefix) {
  if (isSymbolChar(charAt(text, end))) return false;
  const size_t lineStart = begin == 0 ? 0 : text.rfind('\n', begin - 1) + 1;
  std::string_view ahead = text.substr(lineStart, begin - lineStart);
  ahead = trimLeft(ahead.substr(repeatedPrefix(ahead, prefix)));
  if (ahead.starts_with('%'))
    ahead = ahead.substr(std::min(ahead.find("= "), ahead.size() - 2) + 2);
  return isAnyOf(ahead, {"", "\"", "torch.operator \""});
}

class LogSearch {
 public:
  LogSearch(DumpLog& log, const Query& query, const Timeline::CountListener& tell,
            const Progress& progress)
      : log_(log),
        dumps_(log.dumps()),
        query_(query),
        tell_(tell),
        progress_(progress),
        inPiece_(log.sectionCount()) {
    inStage_.reserve(dumps_.size());
  }

  void run() {
    while (inStage_.size() < dumps_.size()) {
      const LogFilePtr file = dumps_[inStage_.size()].file;
      hits_.clear();
      if (!query_.isOp || contains(query_.text, "."))
        file->scan(
            [&](std::string_view piece, uint64_t offset) {
              search(piece, offset);
              countUpTo(*file, offset + piece.size());
            },
            progress_);
      countUpTo(*file, UINT64_MAX);
    }
  }

 private:
  void search(std::string_view piece, uint64_t offset) {
    if (isPlainText(piece)) return searchPlain(piece, offset, 1);
    std::string storage;
    for (Cursor cursor(piece); !cursor.atEnd();) {
      const uint64_t lineStart = offset + cursor.position();
      searchPlain(plainLine(cursor.takeLine(), storage), lineStart, 0);
    }
  }

  /// With a `scale` of 0, every hit is put at `offset`.
  void searchPlain(std::string_view text, uint64_t offset, uint64_t scale) {
    const std::string& wanted = query_.text;
    const std::string_view prefix =
        dumps_[std::min(inStage_.size(), dumps_.size() - 1)].entry.prefix;
    for (size_t at = 0; !wanted.empty(); at += wanted.size()) {
      const void* hit = memmem(text.data() + at, text.size() - at, wanted.data(), wanted.size());
      if (!hit) return;
      at = static_cast<const char*>(hit) - text.data();
      if (!query_.isOp || namesOp(text, at, at + wanted.size(), prefix))
        hits_.push_back(offset + at * scale);
    }
  }

  int64_t countIn(const Section& piece) {
    const bool isByText = !query_.isOp || (dumps_[piece.dump].entry.format == Format::Mlir &&
                                           contains(query_.text, "."));
    int64_t count = 0;
    if (isByText) {
      for (const Stretch& stretch : hits_.empty() ? std::vector<Stretch>() : piece.ownText())
        count += std::ranges::lower_bound(hits_, stretch.end) -
                 std::ranges::lower_bound(hits_, stretch.begin);
      return count;
    }
    const auto census = log_.censusOf(piece, progress_);
    for (const auto& [op, number] : census->counts.byOp)
      if (query_.matchesOp(op)) count += number;
    const auto kind = census->kinds.find(query_.text);
    return kind == census->kinds.end() ? count : std::max(count, kind->second);
  }

  void countUpTo(const LogFile& file, uint64_t offset) {
    for (size_t stage = inStage_.size(); stage < dumps_.size(); ++stage) {
      const Dump& dump = dumps_[stage];
      if (dump.file.get() != &file || dump.entry.text.end > offset) return;
      int64_t count = dump.isWhole || !dump.facts.previous ? 0 : inStage_[*dump.facts.previous];
      for (const Section* piece : dump.entered) count += inPiece_[piece->number] = countIn(*piece);
      for (const Section* piece : dump.isWhole ? Pieces() : dump.left)
        count -= inPiece_[piece->number];
      hits_.erase(hits_.begin(), std::ranges::lower_bound(hits_, dump.entry.text.end));
      inStage_.push_back(count);
      tell_(stage, count);
    }
  }

  DumpLog& log_;
  const std::vector<Dump>& dumps_;
  const Query& query_;
  const Timeline::CountListener& tell_;
  const Progress& progress_;
  /// Offsets in the file at hand, from the dump on that is counted next.
  std::deque<uint64_t> hits_;
  std::vector<int64_t> inPiece_;
  std::vector<int64_t> inStage_;
};

}  // namespace

void countInLog(DumpLog& log, const Query& query, const Timeline::CountListener& tell,
                const Progress& progress) {
  LogSearch(log, query, tell, progress).run();
}

}  // namespace irscope::dumps
