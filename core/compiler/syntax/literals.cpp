#include "core/compiler/syntax/literals.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

/// Longer lists are weights, not attributes.
constexpr size_t kLongestList = 4096;
constexpr int64_t kLargestSplat = 64;

bool isListPunctuation(char c) { return isSpace(c) || contains("[](){},", {&c, 1}); }

struct Numbers {
  std::vector<int64_t> integers;
  std::vector<double> reals;
  bool areIntegers = true;

  bool add(std::string_view token) {
    if (isAnyOf(token, {"True", "true"})) token = "1";
    if (isAnyOf(token, {"False", "false"})) token = "0";
    // Relay's suffixes: 1i64, 0.5f, 2f16.
    const size_t suffix = token.find_last_of("iufh");
    const bool hasSuffix = suffix != kNowhere && isDigit(charAt(token, suffix - 1));
    const bool isFloat = hasSuffix && (token[suffix] == 'f' || token[suffix] == 'h');
    if (hasSuffix) token = token.substr(0, suffix);
    const auto real = parseReal(token);
    // Not-a-number would make an attribute differ from itself.
    if (!real || std::isnan(*real)) return false;
    const auto integer = isFloat ? std::nullopt : parseInteger(token);
    areIntegers &= integer.has_value();
    integers.push_back(integer.value_or(0));
    reals.push_back(*real);
    return true;
  }
};

std::optional<Numbers> parseNumbers(std::string_view text) {
  Numbers numbers;
  for (Cursor cursor(text); cursor.takeWhile(isListPunctuation), !cursor.atEnd();) {
    const auto token = cursor.takeWhile([](char c) { return !isListPunctuation(c); });
    // TVMScript wraps numbers: T.int64(4), R.prim_value(2).
    if (startsWithAny(token, {"T.int", "T.uint", "T.float", "T.bool", "R.prim_value"})) continue;
    if (!numbers.add(token)) return std::nullopt;
  }
  return numbers;
}

/// Of a small "tensor<2x2xi64>"; else 1.
int64_t elementsOf(std::string_view type) {
  int64_t count = 1;
  for (const std::string_view extent : splitList(enclosed(type, '<'), 'x')) {
    count *= std::clamp<int64_t>(parseInteger(extent).value_or(1), 0, kLargestSplat + 1);
    if (count > kLargestSplat) return 1;
  }
  return count;
}

}  // namespace

Attribute parseAttribute(std::string_view text) {
  text = trim(text);
  if (text.size() > kLongestList) return abridged(text);
  if (text.starts_with('"') && stringEnd(text, 0) == text.size()) return abridged(unquote(text));

  std::string_view list = before(text, " : ");
  const bool isWrapped = startsWithAny(text, {"dense<", "array<"});
  if (isWrapped) list = text[0] == 'd' ? enclosed(text, '<') : after(enclosed(text, '<'), ":");
  auto numbers = parseNumbers(list);
  if (!numbers || text.empty()) return abridged(text);
  if (!isWrapped && !isListPunctuation(text[0]) && numbers->reals.size() == 1)
    return numbers->areIntegers ? Attribute(numbers->integers[0]) : Attribute(numbers->reals[0]);
  if (text.starts_with("dense<") && numbers->reals.size() == 1) {
    const int64_t count = elementsOf(after(text, " : "));
    numbers->integers.assign(count, int64_t{numbers->integers[0]});
    numbers->reals.assign(count, double{numbers->reals[0]});
  }
  if (numbers->areIntegers) return std::move(numbers->integers);
  return std::move(numbers->reals);
}

std::string abridged(std::string_view text, size_t limit) {
  std::string result;
  for (const char c : trim(text)) {
    if (!isSpace(c))
      result += c;
    else if (result.back() != ' ')
      result += ' ';
  }
  if (result.size() <= limit) return result;
  const size_t digest = std::hash<std::string>()(result) % 1'000'000'000'000;
  const size_t kept = characterStart(result, limit / 2);
  return cat(std::string_view(result).substr(0, kept), "… (digest ", digest, ')');
}

DType parseElementType(std::string_view name) {
  if (isAnyOf(name, {"i1", "pred", "uint1"})) return DType::Bool;
  if (name == "index") return DType::I64;
  std::string ours(name);
  if (name.starts_with("si")) ours = name.substr(1);
  if (name.starts_with("ui") && isDigit(charAt(name, 2))) ours = cat('u', name.substr(2));
  if (name.starts_with('s') && isDigit(charAt(name, 1))) ours = cat('i', name.substr(1));
  if (name.starts_with("float8_")) ours = cat("f8", name.substr(7));
  return parseDType(lowercase(ours)).value_or(DType::Unknown);
}

Type otherType(std::string_view text) { return {.kind = TypeKind::Other, .text = abridged(text)}; }

Dim parseExtent(std::string_view text) {
  const auto extent = parseInteger(text);
  return extent && *extent >= 0 ? Dim(*extent) : Dim::unknown();
}

void setConstantValue(Node& constant, std::string_view text) {
  const Attribute value = parseAttribute(text);
  constant.attributes.set("value", value);
  if (constant.results.empty()) return;
  const Type& type = constant.results[0].type;
  const auto shape = type.staticShape();
  const auto bytes = type.byteSize();
  if (!bytes || !isNumeric(type.dtype)) return;
  const size_t count = *bytes / (bitWidth(type.dtype) / 8);

  if (const auto* integer = std::get_if<int64_t>(&value); integer && count == 1)
    constant.data = Tensor::fromInts(type.dtype, *shape, {integer, 1});
  if (const auto* real = std::get_if<double>(&value); real && count == 1)
    constant.data = Tensor::fromDoubles(type.dtype, *shape, {real, 1});
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value); list && list->size() == count)
    constant.data = Tensor::fromInts(type.dtype, *shape, *list);
  if (const auto* list = std::get_if<std::vector<double>>(&value); list && list->size() == count)
    constant.data = Tensor::fromDoubles(type.dtype, *shape, *list);
}

}  // namespace irscope::dumps
