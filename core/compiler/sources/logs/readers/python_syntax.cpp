#include "core/compiler/sources/logs/readers/python_syntax.h"

#include <algorithm>
#include <utility>

namespace irscope::dumps::python {
namespace {

using Kind = Expression::Kind;

/// Hand-written scripts wrap lines, but not for longer than this.
constexpr size_t kMaxWrappedLines = 2000;
/// Each operator or subscript in a row deepens the tree.
constexpr size_t kMaxChain = 64;

class Parser {
 public:
  explicit Parser(std::string_view text) : cursor_(text) {}

  Expression parseAll() {
    Expression list = readList(Kind::Sequence, 0, '\0');
    if (list.children.size() == 1 && !list.text.ends_with(',')) return std::move(list.children[0]);
    return list;
  }

 private:
  void skipTrivia() {
    while (cursor_.skipWhitespace(), cursor_.peek() == '#' || cursor_.peek() == '\\')
      cursor_.takeLine();
  }

  Expression make(Kind kind, size_t begin, std::string_view head = {}) const {
    return {.kind = kind, .text = trim(cursor_.since(begin)), .head = head};
  }

  Expression readList(Kind kind, size_t begin, char closer) {
    std::vector<Expression> items;
    while (skipTrivia(), cursor_.peek() != closer) {
      if (cursor_.atEnd()) throw Unreadable{"a bracket is not closed"};
      // Colons part a slice's bounds, and a dict's keys from its values.
      if (cursor_.eat(",") || cursor_.eat(":")) continue;
      const std::string_view word = leading(cursor_.rest(), isWordChar);
      const std::string_view next = trimLeft(cursor_.rest().substr(word.size()));
      const bool isKeyword = !word.empty() && next.starts_with('=') && !next.starts_with("==");
      if (isKeyword) cursor_.advance(next.data() + 1 - word.data());
      items.push_back(readOperations(0));
      if (isKeyword) items.back().keyword = word;
      skipTrivia();
      if (cursor_.peek() != closer && cursor_.peek() != ',' && cursor_.peek() != ':')
        throw Unreadable{"it is no Python expression"};
    }
    cursor_.advance();
    Expression list = make(kind, begin);
    list.children = std::move(items);
    return list;
  }

  /// Level 0 holds comparisons and logic, whose precedence does not matter to us.
  std::string_view readOperator(int level) {
    skipTrivia();
    const size_t begin = cursor_.position();
    const auto eatAny = [&](Words operators) {
      return std::ranges::any_of(operators, [&](std::string_view op) {
        return isLetter(op[0]) ? cursor_.eatWord(op) : cursor_.eat(op);
      });
    };
    if (level == 0)
      eatAny({"==", "!=", "<=", ">=", "<<", ">>", "<", ">", "&", "|", "^", "and", "or", "if",
              "else", "in", "is"});
    if (level == 1) eatAny({"+", "-"});
    if (level == 2) eatAny({"*", "//", "/", "%", "@"});
    if (level == 3) eatAny({"**"});
    return cursor_.since(begin);
  }

  Expression readOperations(int level) {
    if (level == 4) return readUnary();
    const size_t begin = cursor_.position();
    Expression left = readOperations(level + 1);
    for (size_t count = 0; true; ++count) {
      const std::string_view op = readOperator(level);
      if (op.empty()) return left;
      Expression right = readOperations(level + 1);
      if (count < kMaxChain) {
        Expression operation = make(Kind::Operation, begin, op);
        operation.children.push_back(std::exchange(left, {}));
        left = std::move(operation);
      } else {
        left.kind = Kind::Other;
        left.text = trim(cursor_.since(begin));
      }
      left.children.push_back(std::move(right));
    }
  }

  Expression readUnary() {
    const Nesting nesting(depth_);
    skipTrivia();
    const size_t begin = cursor_.position();
    if (cursor_.eatWord("lambda")) {
      cursor_.advance(before(cursor_.rest(), ":").size() + 1);
      readOperations(0);
      return make(Kind::Other, begin);
    }
    if (!cursor_.eat("-") && !cursor_.eat("~") && !cursor_.eat("*") && !cursor_.eatWord("not"))
      return readPostfix();
    const std::string_view op = cursor_.since(begin);
    Expression operand = readUnary();
    if (operand.kind == Kind::Number) return make(Kind::Number, begin);
    Expression operation = make(Kind::Operation, begin, op);
    operation.children.push_back(std::move(operand));
    return operation;
  }

  Expression readPostfix() {
    const size_t begin = cursor_.position();
    Expression result = readAtom();
    for (size_t count = 0; count < kMaxChain; ++count) {
      const char next = cursor_.peek();
      if (next != '(' && next != '[' && next != '.') return result;
      cursor_.advance();
      Expression base = std::exchange(result, {});
      if (next == '.') {
        cursor_.takeWhile(isNameChar);
        result = make(Kind::Other, begin);
      } else {
        result =
            readList(next == '(' ? Kind::Call : Kind::Subscript, begin, next == '(' ? ')' : ']');
      }
      result.head = base.text;
      if (next != '(') result.children.insert(result.children.begin(), std::move(base));
    }
    throw Unreadable{"it is nested too deeply"};
  }

  Expression readAtom() {
    const size_t begin = cursor_.position();
    if (cursor_.eat("[")) return readList(Kind::Sequence, begin, ']');
    if (cursor_.eat("{")) return readList(Kind::Other, begin, '}');
    if (cursor_.eat("(")) {
      Expression list = readList(Kind::Sequence, begin, ')');
      const bool isTuple = list.children.size() != 1 ||
                           trimRight(list.text.substr(0, list.text.size() - 1)).ends_with(',');
      return isTuple ? std::move(list) : std::move(list.children[0]);
    }
    if (isQuote(cursor_.peek())) {
      while (isQuote(cursor_.peek())) cursor_.takeGroup();
      return make(Kind::String, begin);
    }
    const std::string_view word = cursor_.takeWhile(isNameChar);
    if (word.empty()) throw Unreadable{"an expression was expected"};
    if (isLetter(word[0])) return make(Kind::Name, begin);
    if (word.ends_with('e') && (cursor_.eat("-") || cursor_.eat("+"))) cursor_.takeWhile(isDigit);
    return make(Kind::Number, begin);
  }

  Cursor cursor_;
  size_t depth_ = 0;
};

/// Calls `visit(index, depth)` for each character outside strings, until it returns false.
template <typename Visit>
int64_t walk(std::string_view text, int64_t depth, const Visit& visit) {
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (isQuote(c)) {
      at = std::min(stringEnd(text, at), text.size()) - 1;
      continue;
    }
    depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    if (!visit(at, depth)) break;
  }
  return depth;
}

/// Takes a physical line, without its comment, and updates the depth of brackets.
std::string_view takeCode(Cursor& cursor, int64_t& depth) {
  std::string_view line = cursor.takeLine();
  depth = walk(line, depth, [&](size_t at, int64_t) {
    if (line[at] != '#') return true;
    line = line.substr(0, at);
    return false;
  });
  return trimRight(line);
}

/// A line that ends after these is wrapped. Any other with an open bracket was cut.
bool mayWrap(std::string_view line, std::string_view next) {
  return line.empty() || endsWithAny(line, {"(", "[", "{", ",", "\\", "=", ":"}) ||
         startsWithAny(trimLeft(next), {")", "]", "}", "+", "-", "*", "and ", "or "});
}

Assignment split(std::string_view statement) {
  size_t colon = kNowhere;
  size_t equals = kNowhere;
  walk(statement, 0, [&](size_t at, int64_t depth) {
    if (depth == 0 && statement[at] == ':' && colon == kNowhere) colon = at;
    if (depth == 0 && statement[at] == '=' && charAt(statement, at + 1) != '=' &&
        !endsWithAny(statement.substr(0, at), {"=", "!", "<", ">"}))
      equals = at;
    return equals == kNowhere;
  });
  const std::string_view left = statement.substr(0, equals);
  return {trim(left.substr(0, colon)), colon == kNowhere ? "" : trim(left.substr(colon + 1)),
          equals == kNowhere ? "" : trim(statement.substr(equals + 1))};
}

}  // namespace

const Expression* Expression::argument(size_t position, Words keywords) const {
  for (const Expression& child : children)
    if (isAnyOf(child.keyword, keywords)) return &child;
  position += kind == Kind::Subscript && position != kNowhere;
  return position < children.size() && children[position].keyword.empty() ? &children[position]
                                                                          : nullptr;
}

Expression parse(std::string_view text) { return Parser(text).parseAll(); }

std::vector<Line> splitLines(std::string_view code) {
  std::vector<Line> lines;
  for (Cursor cursor(code); !cursor.atEnd();) {
    int64_t depth = 0;
    const std::string_view first = takeCode(cursor, depth);
    std::string_view last = first;
    for (size_t count = 0; (depth > 0 || last.ends_with('\\')) && count < kMaxWrappedLines &&
                           !cursor.atEnd() && mayWrap(last, cursor.rest());
         ++count)
      last = takeCode(cursor, depth);
    if (!first.empty())
      lines.push_back({trim(spanning(first, last)), leading(first, isSpace).size()});
  }
  return lines;
}

Assignment splitAssignment(std::string_view statement) {
  const Assignment parts = split(statement);
  return parts.value.empty() ? Assignment{.value = statement} : parts;
}

std::vector<Assignment> splitParameters(std::string_view definition) {
  std::vector<Assignment> parameters;
  bool isInComment = false;
  for (std::string_view piece : splitList(enclosed(definition, '('))) {
    // A comment comes after a comma, and may hold more.
    while ((isInComment |= piece.starts_with('#')) && contains(piece, "\n")) {
      piece = trim(after(piece, "\n"));
      isInComment = false;
    }
    if (!isInComment) parameters.push_back(split(piece));
  }
  return parameters;
}

}  // namespace irscope::dumps::python
