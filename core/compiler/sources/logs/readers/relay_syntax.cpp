#include "core/compiler/sources/logs/readers/relay_syntax.h"

#include "core/compiler/syntax/literals.h"

namespace irscope::dumps::relay {
namespace {

/// "224", "224i64", "?", or a symbol.
Dim parseDim(std::string_view text) {
  if (isLetter(text[0]) && leading(text, isWordChar) == text && text != "Any" &&
      !text.starts_with("any_dim"))
    return Dim::symbol(std::string(text));
  if (text.starts_with("int64(")) text = enclosed(text, '(');
  return parseExtent(text.ends_with("i64") ? text.substr(0, text.size() - 3) : text);
}

Type parseTensorType(std::string_view arguments) {
  Dims dims;
  for (const std::string_view extent : splitList(enclosed(arguments, '(')))
    dims.push_back(parseDim(extent));
  return Type::tensor(parseElementType(trim(arguments.substr(arguments.rfind(',') + 1))), dims);
}

Type readTypeAt(Cursor& cursor, size_t& depth) {
  const Nesting nesting(depth);
  cursor.skipWhitespace();
  const size_t begin = cursor.position();
  if (cursor.eat("(")) {
    Type tuple{.kind = TypeKind::Tuple};
    while (!cursor.eat(")")) {
      tuple.members.push_back(readTypeAt(cursor, depth));
      cursor.eat(",");
    }
    return tuple;
  }
  if (cursor.eat("?")) return {};
  const std::string_view name = cursor.takeWhile(isNameChar);
  if (name.empty()) throw Unreadable{"a type was expected"};
  if (name == "fn") cursor.skipBlanks();
  const size_t arguments = cursor.position();
  while (cursor.peek() == '[' || cursor.peek() == '(' || cursor.peek() == '<') cursor.takeGroup();
  if (name == "Tensor") return parseTensorType(enclosed(cursor.since(arguments), '['));
  if (name == "fn" && cursor.eat("->")) readTypeAt(cursor, depth);
  if (name == "IncompleteTypeNode") return {};
  const DType dtype = parseElementType(name);
  return dtype == DType::Unknown ? otherType(cursor.since(begin)) : Type::tensor(dtype, {});
}

/// What the comment that starts here says, moving past it; nothing if none starts.
std::optional<std::string_view> readComment(Cursor& cursor) {
  if (startsWithAny(cursor.rest(), {"//", "# "}))
    return after(cursor.take(cursor.restOfLine().size()), " ");
  if (!cursor.rest().starts_with("/*")) return std::nullopt;
  const size_t end = cursor.rest().find("*/", 2);
  if (end == kNowhere) {
    cursor.advance(cursor.rest().size());
    return std::nullopt;
  }
  return trim(cursor.take(end + 2).substr(2, end - 2));
}

}  // namespace

void Annotation::applyTo(Node& node) const {
  if (type.isTyped() && !node.results.empty()) node.results[0].type = type;
  if (span.empty() || !node.location.source.empty()) return;
  node.location.source = span.ends_with(":0:0") ? span.substr(0, span.size() - 4) : span;
}

Annotation readAnnotation(Cursor& cursor) {
  Annotation annotation;
  for (Cursor ahead = cursor;; cursor = ahead) {
    ahead.skipBlanks();
    const auto comment = readComment(ahead);
    if (!comment || contains(*comment, "\n")) return annotation;
    if (!comment->starts_with("ty=")) {
      annotation.span = comment->starts_with("span=") ? after(*comment, "=") : *comment;
      continue;
    }
    Cursor inside(after(*comment, "="));
    if (contains(*comment, " span=")) annotation.span = after(*comment, " span=");
    try {
      annotation.type = readType(inside);
    } catch (const Unreadable&) {
      annotation.type = {};  // The expression is still worth having.
    }
  }
}

Type readType(Cursor& cursor) {
  size_t depth = 0;
  return readTypeAt(cursor, depth);
}

void skipTrivia(Cursor& cursor) {
  do cursor.skipWhitespace();
  while (readComment(cursor));
}

std::string_view readName(Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  size_t length = 1;
  while (length < rest.size() && !isSpace(rest[length]) &&
         !contains(",;=()[]{}", rest.substr(length, 1)) && !rest.substr(length).starts_with("/*"))
    ++length;
  return cursor.take(charAt(rest, length - 1) == ':' ? length - 1 : length);
}

std::string_view readBindingName(Cursor& cursor) {
  if (cursor.peek() != '%') return {};
  Cursor ahead = cursor;
  const std::string_view name = readName(ahead);
  if (!ahead.eat("=") || ahead.peek() == '>') return {};
  cursor = ahead;
  return name;
}

bool readAttribute(Cursor& cursor, Attributes& attributes) {
  const std::string_view rest = cursor.rest();
  if (rest.starts_with("meta[") && contains(before(rest, "]"), "Attrs")) {
    cursor.advance(4);
    // Without its index, which changes from one dump to the next.
    attributes.set("attrs", std::string(enclosed(cursor.takeGroup(), '[')));
    if (cursor.peek() == '[') cursor.takeGroup();
    return true;
  }
  const std::string_view key = leading(rest, isNameChar);
  if (key.empty() || charAt(rest, key.size()) != '=') return false;
  cursor.advance(key.size() + 1);
  const size_t begin = cursor.position();
  while (!cursor.atEnd() && !contains(",)\n", cursor.rest().substr(0, 1))) {
    if (contains("([{\"", cursor.rest().substr(0, 1)))
      cursor.takeGroup();
    else if (!readComment(cursor))
      cursor.advance();
  }
  const std::string_view value = trim(cursor.since(begin));
  if (value.starts_with("meta["))
    attributes.set(key, std::string(value.substr(0, value.find(']') + 1)));
  else if (!isAnyOf(value, {"None", "nullptr", "(nullptr)"}))
    attributes.set(key, parseAttribute(value));
  return true;
}

}  // namespace irscope::dumps::relay
