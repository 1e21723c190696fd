#include "core/compiler/sources/logs/readers/torch_syntax.h"

#include <algorithm>

#include "core/compiler/sources/logs/readers/tvmscript.h"
#include "core/compiler/syntax/literals.h"
#include "core/support/text.h"

namespace irscope::dumps::torch {
namespace {

/// Splits at a separator outside strings and brackets. Python has no angle brackets.
std::vector<std::string_view> splitAt(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  size_t begin = 0;
  int64_t depth = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = charAt(text, at);
    const bool isEnd = at == text.size() || c == '#';
    if (isEnd || (c == separator && depth <= 0)) {
      if (const auto piece = trim(text.substr(begin, at - begin)); !piece.empty())
        pieces.push_back(piece);
      begin = at + 1;
    }
    if (isEnd) break;
    if (const size_t end = isQuote(c) ? stringEnd(text, at) : kNowhere; end != kNowhere)
      at = end - 1;
    depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
  }
  return pieces;
}

}  // namespace

Dims parseExtents(std::string_view tuple) {
  Dims dims;
  for (const std::string_view extent : splitAt(enclosed(tuple, charAt(tuple, 0)), ',')) {
    try {
      dims.push_back(tvmscript::dimOf(python::parse(extent)));
    } catch (const Unreadable&) {
      dims.push_back(Dim::unknown());
    }
  }
  return dims;
}

Type parseFxType(std::string_view annotation) {
  annotation = unquote(trim(annotation));
  const std::string_view element = leading(annotation, isWordChar);
  if (charAt(annotation, element.size()) == '[' && isLower(charAt(element, 0)))
    return Type::tensor(element == "b8" ? DType::Bool : parseElementType(element),
                        parseExtents(annotation.substr(element.size())));
  return annotation.starts_with("Sym(") ? otherType(annotation) : Type();
}

std::vector<std::string_view> statementsOf(std::string_view line) { return splitAt(line, ';'); }

bool addOperands(DumpBuilder& builder, Node& node, std::string_view text) {
  const size_t count = node.operands.size();
  for (size_t at = 0; at < text.size();) {
    if (isQuote(text[at])) {
      at = stringEnd(text, at);
      continue;
    }
    const std::string_view word = leading(text.substr(at), isWordChar);
    const std::string_view rest = trimLeft(text.substr(at + word.size()));
    const bool isKeyword = rest.starts_with('=') && !rest.starts_with("==");
    if (!word.empty() && charAt(text, at - 1) != '.' && !isKeyword && !rest.starts_with('(') &&
        builder.find(word))
      node.operands.push_back(builder.use(word));
    at += std::max<size_t>(word.size(), 1);
  }
  return node.operands.size() > count;
}

void addArguments(DumpBuilder& builder, Node& node, std::string_view arguments, size_t first) {
  for (size_t position = first; std::string_view argument : splitAt(arguments, ',')) {
    std::string key = cat("arg", position++);
    const std::string_view word = leading(argument, isWordChar);
    const std::string_view rest = trimLeft(argument.substr(word.size()));
    if (!word.empty() && startsWithAny(rest, {"=", ":"}) && !rest.starts_with("==")) {
      key = word;
      argument = trimLeft(rest.substr(1));
    }
    // A list of nodes leaves its strings unquoted.
    const bool isProse = !word.empty() && isLetter(charAt(rest, 0)) && rest.data() != word.end();
    if ((!isProse || key == word) && addOperands(builder, node, argument)) continue;
    node.attributes.set(key, argument.starts_with('\'') ? Attribute(abridged(unquote(argument)))
                                                        : parseAttribute(argument));
  }
}

AuthorshipPtr authorshipAt(std::string_view place, std::string_view function,
                           std::string_view code) {
  const size_t colon = place.rfind(':');
  const int64_t line = parseInteger(place.substr(colon + 1)).value_or(0);
  if (colon == kNowhere || line <= 0 || line > UINT32_MAX) return nullptr;
  return std::make_shared<const Authorship>(
      Authorship{.calls = std::make_shared<const std::vector<SourceLine>>(
                     1, SourceLine{std::string(place.substr(0, colon)), static_cast<uint32_t>(line),
                                   std::string(function), std::string(code)})});
}

}  // namespace irscope::dumps::torch
