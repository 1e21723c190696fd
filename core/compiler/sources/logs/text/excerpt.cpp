#include "core/compiler/sources/logs/text/excerpt.h"

#include <algorithm>

#include "core/compiler/sources/logs/text/landmarks.h"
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

void Excerpt::addLine(std::string_view line, uint32_t number, size_t hidden, size_t indent) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  hidden = std::min(hidden, line.size());
  lineNumbers.push_back(number);
  lineStarts.push_back(text.size());
  text.append(indent, ' ').append(line) += '\n';
  code.append(indent + hidden, ' ').append(line.substr(hidden)) += '\n';
}

void Excerpt::append(std::string_view raw, uint32_t firstLine, std::string_view prefix,
                     size_t indent) {
  if (text.empty()) {
    text.reserve(raw.size() + 1);
    code.reserve(raw.size() + 1);
  }
  const bool isPlain = isPlainText(raw);
  std::string storage;
  for (Cursor cursor(raw); !cursor.atEnd();) {
    const std::string_view line =
        isPlain ? cursor.takeLine() : plainLine(cursor.takeLine(), storage);
    addLine(line, firstLine++,
            repeatedPrefix(line.substr(0, line.find_last_not_of('\r') + 1), prefix), indent);
  }
}

void Excerpt::appendRecords(std::string_view raw, uint32_t firstLine) {
  std::string storage;
  for (Cursor cursor(raw); !cursor.atEnd(); ++firstLine)
    if (const auto record = findTorchRecord(plainLine(cursor.takeLine(), storage)))
      addLine(record->text, firstLine, 0, 0);
}

bool isPlainText(std::string_view text) {
  return !contains(text, "\x1B") && !contains(text, kNoBreakSpace) &&
         !contains(text, kByteOrderMark);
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
