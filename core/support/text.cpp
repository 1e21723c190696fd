#include "core/support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace irscope {

TextPiece::TextPiece(char character) {
  digits_[0] = character;
  text_ = {digits_, 1};
}

TextPiece::TextPiece(double number) {
  text_ = {digits_,
           std::to_chars(digits_, std::end(digits_), number, std::chars_format::general, 6).ptr};
}

void TextPiece::setInteger(int64_t number) {
  text_ = {digits_, std::to_chars(digits_, std::end(digits_), number).ptr};
}

std::string concatenate(std::initializer_list<TextPiece> pieces) {
  std::string result;
  for (const TextPiece& piece : pieces) result += piece.text();
  return result;
}

std::string asMarkup(std::string_view text) {
  std::string markup;
  for (const char character : text) {
    const bool isSpecial = std::string_view("&<>\"'").find(character) != std::string_view::npos;
    markup += isSpecial ? cat("&#", static_cast<int>(character), ';') : std::string(1, character);
  }
  return markup;
}

size_t escapeLength(std::string_view text) {
  if (!text.substr(1).starts_with('[')) return 1;
  const size_t letter = text.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_");
  return std::min(letter, text.size() - 1) + 1;
}

std::string withoutColours(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (size_t at = 0; (at = text.find("\x1B[")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at + escapeLength(text.substr(at)));
  }
  return plain += text;
}

std::string counted(int64_t count, std::string_view noun) {
  if (count == 1) return cat("1 ", noun);
  const bool sibilant = noun.ends_with('s') || noun.ends_with('x') || noun.ends_with("ch");
  return cat(count, ' ', noun, sibilant ? "es" : "s");
}

std::string fixed(double number, int decimals) {
  std::array<char, 400> digits{};
  const auto written =
      std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, decimals);
  return {digits.begin(), written.ptr};
}

std::string percent(double share) { return fixed(share * 100, 1) + "%"; }

namespace {

std::string scaled(double amount, double step, const std::array<const char*, 5>& units) {
  size_t unit = 0;
  for (; std::abs(amount) >= step && unit + 1 < units.size(); ++unit) amount /= step;
  return fixed(amount, unit == 0 ? 0 : 1) + units[unit];
}

}  // namespace

std::string byteSize(int64_t bytes) {
  return scaled(static_cast<double>(bytes), 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
}

std::string metric(double count) { return scaled(count, 1000, {"", " k", " M", " G", " T"}); }

size_t characterStart(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (text[at] & 0xC0) == 0x80) --at;
  return at;
}

int64_t occurrencesOf(std::string_view part, std::string_view text) {
  int64_t count = 0;
  for (size_t at = 0; !part.empty() && (at = text.find(part, at)) != std::string_view::npos;
       at += part.size())
    ++count;
  return count;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  return lower;
}

std::string oneLine(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

}  // namespace irscope
