#include "core/compiler/syntax/scanning.h"

#include <algorithm>
#include <charconv>

namespace irscope::dumps {
namespace {

template <typename Number>
std::optional<Number> parseWhole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// 1 for a bracket that opens, -1 for one that closes. Arrows and comparisons are not brackets.
int bracketStep(std::string_view text, size_t at, bool angles) {
  switch (text[at]) {
    case '(':
    case '[':
    case '{':
      return 1;
    case ')':
    case ']':
    case '}':
      return -1;
    case '<':
      return angles && charAt(text, at + 1) != '=';
    case '>': {
      const char previous = charAt(text, at - 1);
      const bool compares = previous == ' ' && charAt(text, at + 1) == '=';
      return angles && previous != '-' && previous != '=' && !compares ? -1 : 0;
    }
    default:
      return 0;
  }
}

}  // namespace

std::string_view trimLeft(std::string_view text) {
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  return text;
}

std::string_view trimRight(std::string_view text) {
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view trim(std::string_view text) { return trimRight(trimLeft(text)); }

std::string_view unquote(std::string_view text) {
  const bool quoted = text.size() >= 2 && isQuote(text.front()) && text.back() == text[0];
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string_view withoutPrefix(std::string_view text, std::string_view prefix) {
  return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

std::string_view leading(std::string_view text, bool (*belongs)(char)) {
  return text.substr(0, std::ranges::find_if_not(text, belongs) - text.begin());
}

std::string_view before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

std::string_view after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return text.substr(at == kNowhere ? text.size() : at + marker.size());
}

std::string_view lastComponent(std::string_view name) { return name.substr(name.rfind('.') + 1); }

std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.begin(), last.end()};
}

std::string_view symbolAt(std::string_view text) {
  return text.starts_with('"') ? text.substr(0, stringEnd(text, 0)) : leading(text, isSymbolChar);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

bool isAnyOf(std::string_view text, Words words) {
  return std::ranges::find(words, text) != words.end();
}

bool startsWithAny(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.starts_with(word); });
}

bool endsWithAny(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.ends_with(word); });
}

std::optional<int64_t> parseInteger(std::string_view text) { return parseWhole<int64_t>(text); }

std::optional<double> parseReal(std::string_view text) { return parseWhole<double>(text); }

size_t stringEnd(std::string_view text, size_t quote) {
  for (size_t at = quote + 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text[quote]) return at + 1;
    if (text[at] == '\\') ++at;
  }
  return kNowhere;
}

size_t bracketEnd(std::string_view text, size_t open) {
  const bool angles = charAt(text, open) == '<';
  int64_t depth = 0;
  for (size_t at = open; at < text.size();) {
    if (text[at] == '"') {
      at = stringEnd(text, at);
      continue;
    }
    depth += bracketStep(text, at++, angles);
    if (depth <= 0) return at;
  }
  return kNowhere;
}

std::string_view enclosed(std::string_view text, char bracket) {
  const size_t open = text.find(bracket);
  if (open == kNowhere) return text.substr(text.size());
  const size_t end = bracketEnd(text, open);
  return text.substr(open + 1, end == kNowhere ? kNowhere : end - open - 2);
}

std::vector<std::string_view> splitList(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  size_t begin = 0;
  const auto cutAt = [&](size_t end) {
    if (const auto piece = trim(text.substr(begin, end - begin)); !piece.empty())
      pieces.push_back(piece);
    begin = end + 1;
  };
  int64_t depth = 0;
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '"') {
      at = stringEnd(text, at);
      continue;
    }
    if (text[at] == separator && depth == 0) cutAt(at);
    depth = std::max<int64_t>(0, depth + bracketStep(text, at++, true));
  }
  cutAt(text.size());
  return pieces;
}

void Cursor::skipBlanks() {
  while (peek() == ' ' || peek() == '\t') ++position_;
}

void Cursor::skipWhitespace() {
  while (isSpace(peek())) ++position_;
}

bool Cursor::eat(std::string_view token) {
  const std::string_view ahead = trimLeft(rest());
  if (!ahead.starts_with(token)) return false;
  position_ = text_.size() - ahead.size() + token.size();
  return true;
}

bool Cursor::eatWord(std::string_view word) {
  return !isNameChar(charAt(trimLeft(rest()), word.size())) && eat(word);
}

void Cursor::expect(std::string_view token) {
  if (!eat(token)) throw Unreadable{"its syntax is not as expected"};
}

std::string_view Cursor::take(size_t count) {
  const std::string_view taken = rest().substr(0, count);
  position_ += taken.size();
  return taken;
}

std::string_view Cursor::takeWhile(bool (*belongs)(char)) {
  return take(leading(rest(), belongs).size());
}

std::string_view Cursor::takeLine() {
  const std::string_view line = take(restOfLine().size());
  advance();
  return line;
}

std::string_view Cursor::takeGroup() {
  const size_t end = isQuote(peek()) ? stringEnd(rest(), 0) : bracketEnd(restOfLine(), 0);
  if (end == kNowhere) throw Unreadable{"a string or a bracket is not closed"};
  return take(end);
}

}  // namespace irscope::dumps
