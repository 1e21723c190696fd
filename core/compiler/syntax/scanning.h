#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

/// What the readers share for taking text apart. Every piece that comes back is a view of the text
/// that went in, so its position is known.
namespace irscope::dumps {

inline constexpr size_t kNowhere = std::string_view::npos;

/// How deep regions, expressions and types may nest. The readers recurse that far.
inline constexpr size_t kMaxNesting = 100;

using Words = std::initializer_list<std::string_view>;

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool isUpper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool isLetter(char c) { return isLower(c) || isUpper(c) || c == '_'; }
constexpr bool isSpace(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
constexpr bool isQuote(char c) { return c == '"' || c == '\''; }
constexpr bool isWordChar(char c) { return isLetter(c) || isDigit(c); }
/// Of a dotted name, such as "nn.conv2d".
constexpr bool isNameChar(char c) { return isWordChar(c) || c == '.'; }
/// Of what follows `%`, `@` or `^` in MLIR, LLVM and HLO.
constexpr bool isSymbolChar(char c) { return isNameChar(c) || c == '-' || c == '$'; }

/// 0 beyond the end.
constexpr char charAt(std::string_view text, size_t index) {
  return index < text.size() ? text[index] : '\0';
}

std::string_view trimLeft(std::string_view text);
std::string_view trimRight(std::string_view text);
std::string_view trim(std::string_view text);
std::string_view unquote(std::string_view text);
std::string_view withoutPrefix(std::string_view text, std::string_view prefix);
std::string_view leading(std::string_view text, bool (*belongs)(char));
/// The text before the first `marker`, or all of it.
std::string_view before(std::string_view text, std::string_view marker);
/// The text after the first `marker`, or nothing.
std::string_view after(std::string_view text, std::string_view marker);
/// "conv2d" for "R.nn.conv2d".
std::string_view lastComponent(std::string_view name);
/// From the start of `first` to the end of `last`, which are views of one text.
std::string_view spanning(std::string_view first, std::string_view last);
/// The name at the start of `text`, which may be quoted.
std::string_view symbolAt(std::string_view text);

bool contains(std::string_view text, std::string_view part);
bool isAnyOf(std::string_view text, Words words);
bool startsWithAny(std::string_view text, Words words);
bool endsWithAny(std::string_view text, Words words);

/// Of the whole text.
std::optional<int64_t> parseInteger(std::string_view text);
std::optional<double> parseReal(std::string_view text);

/// Just past the string that opens at `quote`; `kNowhere` if its line ends first.
size_t stringEnd(std::string_view text, size_t quote);
/// Just past the bracket that closes the one at `open`; `kNowhere` if there is none. Angle brackets
/// count only when `open` is one.
size_t bracketEnd(std::string_view text, size_t open);
/// What the first bracket of `text` encloses; the rest of the text if it is not closed.
std::string_view enclosed(std::string_view text, char bracket);
/// Splits at separators outside strings and brackets. The pieces are trimmed, and none is empty.
std::vector<std::string_view> splitList(std::string_view text, char separator = ',');

/// Thrown by a reader at text that it cannot make sense of, and caught at the statement.
struct Unreadable {
  std::string_view reason;  ///< a literal: "a closing bracket is missing"
};

/// Counts one level of recursion for as long as it lives.
class Nesting {
 public:
  explicit Nesting(size_t& depth) : depth_(depth) {
    if (depth_ >= kMaxNesting) throw Unreadable{"it is nested too deeply"};
    ++depth_;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  size_t& depth_;
};

/// A position in a text.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  size_t position() const { return position_; }
  void seek(size_t position) { position_ = position < text_.size() ? position : text_.size(); }
  void advance(size_t count = 1) { seek(position_ + count); }
  bool atEnd() const { return position_ == text_.size(); }
  char peek(size_t ahead = 0) const { return charAt(text_, position_ + ahead); }
  std::string_view rest() const { return text_.substr(position_); }
  std::string_view restOfLine() const { return before(rest(), "\n"); }
  std::string_view since(size_t begin) const { return text_.substr(begin, position_ - begin); }

  /// Stays on the line.
  void skipBlanks();
  void skipWhitespace();
  /// These skip whitespace first, and move only if `token` follows.
  bool eat(std::string_view token);
  bool eatWord(std::string_view word);
  void expect(std::string_view token);

  std::string_view take(size_t count);
  std::string_view takeWhile(bool (*belongs)(char));
  /// Moves to the start of the next line.
  std::string_view takeLine();
  /// The string or the brackets that open here. Throws `Unreadable` if they are not closed.
  std::string_view takeGroup();

 private:
  std::string_view text_;
  size_t position_ = 0;
};

}  // namespace irscope::dumps
