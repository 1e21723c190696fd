#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace irscope {

/// One argument of `cat`. Numbers are written the same way in every locale.
class TextPiece {
 public:
  TextPiece(std::string_view text) : text_(text) {}
  TextPiece(const std::string& text) : text_(text) {}
  TextPiece(const char* text) : text_(text) {}
  TextPiece(char character);
  TextPiece(double number);  ///< six significant digits
  TextPiece(std::integral auto number) { setInteger(static_cast<int64_t>(number)); }
  TextPiece(const TextPiece&) = delete;
  TextPiece& operator=(const TextPiece&) = delete;

  std::string_view text() const { return text_; }

 private:
  void setInteger(int64_t number);

  std::string_view text_;
  char digits_[24];
};

std::string concatenate(std::initializer_list<TextPiece> pieces);

/// Concatenates strings and numbers. `<format>` would add seconds to every file's compile time.
template <typename... Parts>
std::string cat(const Parts&... parts) {
  return concatenate({parts...});
}

template <typename Range, typename ToText>
std::string join(const Range& items, std::string_view separator, const ToText& toText) {
  std::string result;
  bool first = true;
  for (const auto& item : items) {
    if (!first) result += separator;
    result += TextPiece(toText(item)).text();
    first = false;
  }
  return result;
}

template <typename Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return cat(item); });
}

/// The first few: "a, b and 7 more".
template <typename Range, typename ToText>
std::string listed(const Range& items, size_t most, const ToText& toText) {
  std::string result;
  size_t count = 0;
  for (const auto& item : items) {
    if (count == most) return cat(result, " and ", items.size() - most, " more");
    result += cat(count++ == 0 ? "" : ", ", toText(item));
  }
  return result;
}

template <typename Range>
std::string listed(const Range& items, size_t most = 8) {
  return listed(items, most, [](const auto& item) { return cat(item); });
}

/// Where the UTF-8 character that holds byte `at` begins, so that a cut there splits none.
size_t characterStart(std::string_view text, size_t at);
/// Those that do not overlap; none of an empty `part`.
int64_t occurrencesOf(std::string_view part, std::string_view text);
/// Of ASCII letters, in every locale.
std::string lowercase(std::string_view text);
/// A name from a file must not be able to start a line of its own.
std::string oneLine(std::string text);
/// Nor a tag, in HTML or XML.
std::string asMarkup(std::string_view text);

/// Of the terminal's escape that `text` starts with, such as ESC [ 1 ; 32 m.
size_t escapeLength(std::string_view text);
/// Without a terminal's escapes.
std::string withoutColours(std::string_view text);

/// "1 op", "3 ops".
std::string counted(int64_t count, std::string_view noun);
std::string fixed(double number, int decimals);
/// 0.125 gives "12.5%".
std::string percent(double share);
/// "13.2 MiB".
std::string byteSize(int64_t bytes);
/// "4.1 G", for counts such as MACs.
std::string metric(double count);

}  // namespace irscope
