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
  /// Adds lines of a log, indented by `indent` more. `prefix` is what stood ahead of the IR on the
  /// first line of their dump.
  void append(std::string_view raw, uint32_t firstLine, std::string_view prefix, size_t indent = 0);
  /// Adds lines of `TORCH_LOGS`, without the long prefix that each has.
  void appendRecords(std::string_view raw, uint32_t firstLine);

 private:
  void addLine(std::string_view line, uint32_t number, size_t hidden, size_t indent);
};

/// Whether `plainLine` would leave every line of it as it is.
bool isPlainText(std::string_view text);
/// Removes terminal escapes and a byte-order mark, and makes no-break spaces plain. The result is a
/// view of `line` or of `storage`.
std::string_view plainLine(std::string_view line, std::string& storage);

/// How much of `line` repeats the log prefix `prefix`, in whole fields. Numbers may differ, as
/// timestamps and process ids do.
size_t repeatedPrefix(std::string_view line, std::string_view prefix);

}  // namespace irscope::dumps
