#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace irscope::dumps {

/// Lines of a log, ready for a reader.
struct Excerpt {
  /// The user's text, without colour codes and carriage returns.
  std::string text;
  /// The same with log prefixes turned into spaces, so that an offset means the same in both.
  std::string code;
  /// Of each line: where it starts, and its number in the user's file.
  std::vector<size_t> lineStarts;
  std::vector<uint32_t> lineNumbers;

  size_t lineCount() const { return lineStarts.size(); }
  size_t lineAt(size_t offset) const;
  std::string_view codeLine(size_t index) const;
  /// Adds lines [first, end) of another excerpt, indented by `indent` more.
  void append(const Excerpt& from, size_t first, size_t end, size_t indent = 0);
};

/// `prefix` is what stood ahead of the IR on the dump's first line.
Excerpt makeExcerpt(std::string_view raw, uint32_t firstLine, std::string_view prefix);

/// Removes terminal escapes and a byte-order mark, and makes no-break spaces plain. The result is a
/// view of `line` or of `storage`.
std::string_view plainLine(std::string_view line, std::string& storage);

/// How much of `line` repeats the log prefix `prefix`, in whole fields. Numbers may differ, as
/// timestamps and process ids do.
size_t repeatedPrefix(std::string_view line, std::string_view prefix);

}  // namespace irscope::dumps
