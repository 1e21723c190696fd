#include "core/compiler/sources/logs/readers/mlir_syntax.h"

#include "core/compiler/sources/logs/text/landmarks.h"

namespace irscope::dumps::mlir {
namespace {

using Kind = Token::Kind;

bool isResultChar(char c) { return isSymbolChar(c) || contains("%:, ", {&c, 1}); }

/// Words that go on with the op of the line before.
bool isClause(std::string_view word) {
  return isAnyOf(
      word,
      {"ins",    "outs",   "case",       "default",   "reducer",     "cond",       "do",
       "else",   "across", "attributes", "iter_args", "permutation", "dimensions", "dim_numbers",
       "window", "into",   "to",         "loc",       "ro",          "wo",         "rw"});
}

/// The next line that is neither blank nor a comment, trimmed on the left.
std::string_view nextCodeLine(std::string_view text) {
  while ((text = trimLeft(text)).starts_with("//")) text = after(text, "\n");
  return before(text, "\n");
}

bool isKeyOfEntry(std::string_view line) {
  const std::string_view key = symbolAt(line);
  const std::string_view rest = line.substr(key.size());
  return !key.empty() && startsWithAny(rest, {" =", "=", ":", ","});
}

}  // namespace

bool startsOp(std::string_view line) {
  if (line.starts_with('%')) {
    const std::string_view value = line.substr(leading(line, isResultChar).size());
    const std::string_view op = trimLeft(value.substr(value.empty() ? 0 : 1));
    return value.starts_with('=') && (op.empty() || isLetter(op[0]) || op[0] == '"');
  }
  const std::string_view name = symbolAt(line);
  const std::string_view rest = line.substr(name.size());
  if (name.starts_with('"')) return rest.starts_with('(');
  if (!isLetter(charAt(name, 0)) || name.ends_with('.') || isKeyOfEntry(line)) return false;
  if (!rest.empty() && !contains(" ([<{", rest.substr(0, 1))) return false;
  if (contains(name, ".")) return true;
  // An op of the default dialect, or of the standard one of old.
  return isAnyOf(name, {"module", "func", "return", "yield", "br", "module_terminator"}) ||
         (isLower(name[0]) && !isClause(name) && startsWithAny(rest, {" %", " @"}));
}

OpScanner::Stop OpScanner::scan() {
  names_.clear();
  while (true) {
    cursor_.skipBlanks();
    const char c = cursor_.peek();
    if (cursor_.atEnd() || c == '\n' || cursor_.rest().starts_with("//")) {
      if (!continuesOnNextLine()) break;
      cursor_.takeLine();
    } else if (c == '{' && opensRegion()) {
      groupHoldsRegion_ = true;
      cursor_.advance();
      return Stop::Region;
    } else if (c == '}' && brackets_.empty()) {
      break;  // It closes the region around this op.
    } else {
      scanToken();
    }
  }
  if (!brackets_.empty() && !cursor_.atEnd()) throw Unreadable{"a bracket is not closed"};
  return Stop::End;
}

bool OpScanner::continuesOnNextLine() const {
  const std::string_view rest = after(cursor_.rest(), "\n");
  const std::string_view line = before(rest, "\n");
  const std::string_view next = trim(line);
  if (next.empty() || startsOp(next) || isAliasDefinition(next)) return false;
  if (!brackets_.empty()) return true;
  if (startsWithAny(next, {"}", "^", "//", "{-#"})) return false;
  return leading(line, isSpace).size() > indent_ || isClause(leading(next, isWordChar)) ||
         startsWithAny(next, {"(", ":", "->", "=>", "{", "!"});
}

/// A brace opens a region if its line ends there, unless entries follow, or if an op follows it.
bool OpScanner::opensRegion() const {
  const std::string_view rest = trimLeft(cursor_.restOfLine().substr(1));
  if (!rest.empty() && !rest.starts_with("//")) {
    const std::string_view word = leading(rest, isNameChar);
    return rest[0] == '^' ||
           (startsOp(rest) && (rest[0] == '%' || rest[0] == '"' || word == "return" ||
                               rest.substr(word.size()).starts_with(" %")));
  }
  const std::string_view next = nextCodeLine(cursor_.rest().substr(1));
  return !isKeyOfEntry(next) && !startsWithAny(next, {"[", "(", "ro ", "wo ", "rw "});
}

void OpScanner::scanToken() {
  const size_t begin = cursor_.position();
  const char c = cursor_.peek();
  if (c == '"') {
    const size_t end = stringEnd(cursor_.rest(), 0);
    if (end == kNowhere) throw Unreadable{"a string is not closed"};
    cursor_.advance(end);
    add(Kind::Word, begin);
  } else if (c == '%' || c == '^') {
    cursor_.advance();
    cursor_.takeWhile([](char next) { return isSymbolChar(next) || next == '#'; });
    if (cursor_.position() > begin + 1) names_.push_back(cursor_.since(begin));
    add(Kind::Value, begin);
  } else if (c == '(' || c == '[' || c == '{' || (c == '<' && cursor_.peek(1) != '=')) {
    if (brackets_.empty()) {
      groupBegin_ = begin;
      groupHoldsRegion_ = false;
    }
    brackets_ += cursor_.take(1);
  } else if (c == ')' || c == ']' || c == '}' || (c == '>' && cursor_.peek(1) != '=')) {
    closeBracket();
  } else if (cursor_.peek(1) == '>' && (c == '-' || c == '=')) {
    cursor_.advance(2);
    add(Kind::Punctuation, begin);
  } else if (c == ',' || c == '=' || (c == ':' && cursor_.peek(1) != ':')) {
    cursor_.advance();
    add(Kind::Punctuation, begin);
  } else {
    cursor_.advance(c == ':' ? 2 : 1);
    cursor_.takeWhile(isNameChar);
    add(Kind::Word, begin);
  }
}

void OpScanner::closeBracket() {
  const char closer = cursor_.take(1)[0];
  if (closer == '>' && !brackets_.ends_with('<')) return;
  // A "<" that is never closed was a comparison.
  while (closer != '>' && brackets_.ends_with('<')) brackets_.pop_back();
  if (brackets_.empty()) throw Unreadable{"a bracket closes that was not opened"};
  brackets_.pop_back();
  if (!groupHoldsRegion_)
    add(cursor_.since(groupBegin_)[0] == '<' ? Kind::Word : Kind::Group, groupBegin_);
}

void OpScanner::add(Kind kind, size_t begin) {
  if (!brackets_.empty()) return;
  const std::string_view text = cursor_.since(begin);
  const bool joins = kind == Kind::Word && !tokens_.empty() && tokens_.back().kind == Kind::Word &&
                     (tokens_.back().text.end() == text.begin() ||
                      (text[0] == '<' && isAnyOf(tokens_.back().text, {"tensor", "memref"})));
  if (joins)
    tokens_.back().text = spanning(tokens_.back().text, text);
  else
    tokens_.push_back({kind, text});
}

}  // namespace irscope::dumps::mlir
