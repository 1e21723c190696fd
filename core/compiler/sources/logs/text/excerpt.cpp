#include "core/compiler/sources/logs/text/excerpt.h"

#include <algorithm>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

/// A number with the spaces that pad it to a column.
size_t numberLength(std::string_view text) {
  const size_t padding = text.size() - trimLeft(text).size();
  const size_t digits = leading(text.substr(padding), isDigit).size();
  return digits == 0 ? 0 : padding + digits;
}

bool endsField(char c) { return contains(" \t:])|>", {&c, 1}); }

}  // namespace

size_t Excerpt::lineAt(size_t offset) const {
  return std::ranges::upper_bound(lineStarts, offset) - lineStarts.begin() - 1;
}

std::string_view Excerpt::codeLine(size_t index) const {
  const size_t end = index + 1 < lineCount() ? lineStarts[index + 1] : code.size();
  return std::string_view(code).substr(lineStarts[index], end - 1 - lineStarts[index]);
}

void Excerpt::append(const Excerpt& from, size_t first, size_t end, size_t indent) {
  for (size_t line = first; line < end; ++line) {
    const size_t length = from.codeLine(line).size() + 1;
    lineStarts.push_back(text.size());
    lineNumbers.push_back(from.lineNumbers[line]);
    text.append(indent, ' ').append(from.text, from.lineStarts[line], length);
    code.append(indent, ' ').append(from.code, from.lineStarts[line], length);
  }
}

Excerpt makeExcerpt(std::string_view raw, uint32_t firstLine, std::string_view prefix) {
  Excerpt excerpt;
  excerpt.text.reserve(raw.size() + 1);
  excerpt.code.reserve(raw.size() + 1);
  std::string storage;
  for (Cursor cursor(raw); !cursor.atEnd();) {
    std::string_view line = plainLine(cursor.takeLine(), storage);
    while (line.ends_with('\r')) line.remove_suffix(1);
    const size_t hidden = repeatedPrefix(line, prefix);
    excerpt.lineNumbers.push_back(firstLine + excerpt.lineCount());
    excerpt.lineStarts.push_back(excerpt.text.size());
    excerpt.text.append(line) += '\n';
    excerpt.code.append(hidden, ' ').append(line.substr(hidden)) += '\n';
  }
  return excerpt;
}

std::string_view plainLine(std::string_view line, std::string& storage) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (!contains(line, "\x1B") && !contains(line, kNoBreakSpace)) return line;
  storage.clear();
  for (Cursor cursor(line); !cursor.atEnd();) {
    if (cursor.peek() == '\x1B') {
      cursor.advance(escapeLength(cursor.rest()));
    } else if (cursor.rest().starts_with(kNoBreakSpace)) {
      cursor.advance(kNoBreakSpace.size());
      storage += ' ';
    } else {
      storage += cursor.take(1);
    }
  }
  return storage;
}

size_t repeatedPrefix(std::string_view line, std::string_view prefix) {
  size_t at = 0;
  size_t wholeFields = 0;
  while (!prefix.empty()) {
    const size_t number = numberLength(prefix);
    const size_t counterpart = number > 0 ? numberLength(line.substr(at)) : 0;
    if (counterpart > 0) {
      prefix.remove_prefix(number);
      at += counterpart;
      continue;
    }
    if (at == line.size()) return isSpace(prefix[0]) ? at : wholeFields;
    if (line[at] != prefix[0]) return wholeFields;
    prefix.remove_prefix(1);
    if (endsField(line[at++])) wholeFields = at;
  }
  return at;
}

}  // namespace irscope::dumps
