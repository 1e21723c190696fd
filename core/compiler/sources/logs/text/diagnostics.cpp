#include "core/compiler/sources/logs/text/diagnostics.h"

#include <algorithm>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

constexpr size_t kLongestMessage = 1000;
constexpr size_t kMostExceptionLines = 6;

/// `model.py:3:8` of that, or of `loc("model.py":3:8)`. Empty if it names no place.
std::string placeIn(std::string_view text) {
  if (text.starts_with("loc(")) {
    const std::string_view quoted = text.substr(std::min(text.find('"'), text.size()));
    const std::string_view name = symbolAt(quoted);
    return cat(unquote(name),
               leading(quoted.substr(name.size()), [](char c) { return isDigit(c) || c == ':'; }));
  }
  const bool hasLine = contains(text, ":") && isDigit(text.back());
  return std::string(hasLine && !text.starts_with("<unknown>") ? text : "");
}

/// What may stand ahead of ": error: ", as opposed to IR or prose that holds those words.
bool isSpeaker(std::string_view text) {
  return text.starts_with("loc(") || text.find_first_of(" \"=") == kNowhere ||
         (isDigit(text.back()) && text.find_first_of("\"=") == kNowhere);
}

}  // namespace

std::string messageOf(std::string_view text) {
  text = trim(text);
  if (text.size() <= kLongestMessage) return std::string(text);
  return cat(text.substr(0, characterStart(text, kLongestMessage)), "…");
}

void DiagnosticReader::add(const LogLine& line, std::string_view code) {
  if (isInTraceback_ || (exceptionLine_ > 0 && line.number == exceptionLine_ + 1))
    return addException(line, code);
  if (code.empty() || isSpace(code[0]) || contains("#%}", code.substr(0, 1))) return;
  if (code.starts_with("Traceback (most recent call last)")) isInTraceback_ = true;

  const std::string_view head = code.substr(0, kLongestMessage);
  for (size_t colon = 0; (colon = head.find(": ", colon)) != kNowhere; colon += 2) {
    const size_t space = head.rfind(' ', colon);
    const size_t start = space == kNowhere ? 0 : space + 1;
    const std::string_view word = head.substr(start, colon - start);
    if (!isAnyOf(word, {"error", "warning", "remark", "note"})) continue;
    const std::string_view speaker = head.substr(0, std::max<size_t>(start, 2) - 2);
    if (start > 0 && (!head.substr(0, start).ends_with(": ") || !isSpeaker(speaker))) return;
    const std::string_view message = code.substr(colon + 2);
    if (word == "note") return addNote(placeIn(speaker), message);
    const Remark::Level level = word == "error"     ? Remark::Level::Error
                                : word == "warning" ? Remark::Level::Warning
                                                    : Remark::Level::Note;
    isFull_ = std::cmp_equal(std::ranges::count(remarks_, level, &Remark::level), kMostRemarks);
    if (!isFull_)
      remarks_.push_back({level, messageOf(message), placeIn(speaker), {}, line.number});
    return;
  }
}

void DiagnosticReader::addNote(std::string_view location, std::string_view message) {
  if (remarks_.empty() || isFull_ || remarks_.back().notes.size() == kMostRemarks) return;
  Remark& remark = remarks_.back();
  if (message.starts_with("see current operation:"))
    remark.operation = trim(after(message, ":")).substr(0, 16 * kLongestMessage);
  const bool isElsewhere = !location.empty() && location != remark.location;
  remark.notes.push_back(cat(isElsewhere ? cat(location, ": ") : "", messageOf(message)));
}

void DiagnosticReader::addException(const LogLine& line, std::string_view code) {
  if (!isInTraceback_) {
    const bool goesOn = !trim(code).empty() && !remarks_.empty() &&
                        remarks_.back().notes.size() < kMostExceptionLines;
    exceptionLine_ = goesOn ? line.number : 0;
    if (goesOn) remarks_.back().notes.push_back(messageOf(code));
    return;
  }
  if (code.empty() || isSpace(code[0])) return;
  isInTraceback_ = code.starts_with("Traceback");
  const std::string_view type = leading(code, isNameChar);
  if (isInTraceback_ || !isUpper(charAt(lastComponent(type), 0)) ||
      (type != code && code[type.size()] != ':') || remarks_.size() >= 4 * kMostRemarks)
    return;
  remarks_.push_back(
      {.level = Remark::Level::Error, .message = messageOf(code), .line = line.number});
  exceptionLine_ = line.number;
}

}  // namespace irscope::dumps
