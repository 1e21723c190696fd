#include "views/text/lexer.h"

#include <algorithm>
#include <array>

#include "core/compiler/ir/module.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope {
namespace {

using namespace std::string_view_literals;
using dumps::isDigit;

constexpr size_t kMaxLookAround = 4096;

constexpr std::array kKeywords{
    "ENTRY"sv, "False"sv, "HloModule"sv, "None"sv,  "ROOT"sv,      "True"sv,   "attributes"sv,
    "class"sv, "const"sv, "declare"sv,   "def"sv,   "define"sv,    "else"sv,   "false"sv,
    "fn"sv,    "for"sv,   "free_var"sv,  "func"sv,  "func.func"sv, "if"sv,     "in"sv,
    "ins"sv,   "let"sv,   "loc"sv,       "match"sv, "meta"sv,      "module"sv, "outs"sv,
    "param"sv, "ret"sv,   "return"sv,    "true"sv,  "type"sv,      "with"sv,   "yield"sv};

constexpr std::array kTypeWords{"R.Tensor"sv, "T.Buffer"sv, "Tensor"sv, "bool"sv,   "double"sv,
                                "float"sv,    "half"sv,     "index"sv,  "label"sv,  "memref"sv,
                                "pred"sv,     "ptr"sv,      "tensor"sv, "vector"sv, "void"sv};

/// Each is a type when digits follow.
constexpr std::array kTypePrefixes{"bf"sv, "bfloat"sv, "f"sv, "float"sv, "i"sv,   "int"sv,
                                   "s"sv,  "si"sv,     "u"sv, "ui"sv,    "uint"sv};

bool isLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}
bool isWordPart(char c) { return isLetter(c) || isDigit(c) || c == '.' || c == '$'; }

bool isAmong(std::string_view word, const auto& words) {
  return std::ranges::find(words, word) != words.end();
}

bool isTypeWord(std::string_view word) {
  const size_t digits = word.find_last_not_of("0123456789") + 1;
  return digits < word.size() ? isAmong(word.substr(0, digits), kTypePrefixes)
                              : isAmong(word, kTypeWords);
}

class Lexer {
 public:
  Lexer(std::string_view line, const Syntax& syntax, size_t start)
      : line_(line),
        format_(syntax.format),
        isAssembly_(syntax.isAssembly),
        at_(start),
        first_(line.find_first_not_of(" \t")) {}

  /// Empty at the end of the line.
  std::optional<Token> next() {
    skipWhile([](char c) { return c == ' ' || c == '\t'; });
    if (at_ >= line_.size()) return std::nullopt;
    const size_t begin = at_;
    const TokenKind kind = scan();
    const bool isSize = kind == TokenKind::Number || kind == TokenKind::Unknown;
    afterSize_ = isSize && peek() == 'x';
    startsStatement_ = line_[begin] == '=' && begin > 0 && line_[begin - 1] == ' ' && depth_ == 0;
    return Token{begin, std::min(at_, line_.size()), kind};
  }

 private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < line_.size() ? line_[at_ + ahead] : '\0';
  }
  bool looksAt(std::string_view text) const { return line_.substr(at_).starts_with(text); }
  void skipWhile(const auto& test) {
    while (at_ < line_.size() && test(line_[at_])) ++at_;
  }

  bool startsLineComment() const {
    if (isAssembly_) return (peek() == '#' && !isDigit(peek(1))) || looksAt("//");
    if (format_ == Format::Llvm) return peek() == ';';
    const bool isPython =
        format_ == Format::Relax || format_ == Format::Fx || format_ == Format::TorchScript;
    return isPython ? peek() == '#' : looksAt("//");
  }

  TokenKind scan() {
    const char c = peek();
    if (startsLineComment()) {
      at_ = line_.size();
      return TokenKind::Comment;
    }
    // Relay keeps its types, and so its `?`s, in comments: those are read as code.
    if (looksAt("/*") && !looksAt("/* ty=")) {
      at_ = std::min(line_.find("*/", at_ + 2), line_.size()) + 2;
      return TokenKind::Comment;
    }
    if (c == '"') return scanString();
    if (c == '%' || c == '@' || c == '^' || c == '#' || c == '!') return scanSigil();
    if (c == '?') {
      ++at_;
      skipWhile(isDigit);
      return TokenKind::Unknown;
    }
    if (isDigit(c) || (c == '-' && isDigit(peek(1)))) return scanNumber();
    if (isAssembly_ && (isLetter(c) || c == '.')) return scanAssemblyWord();
    // The x of MLIR's "1x?xf32" starts no word.
    if (isLetter(c) && !afterSize_) return scanWord();
    if (c == '(' || c == '{' || c == '[') ++depth_;
    if (c == ')' || c == '}' || c == ']') depth_ = std::max(depth_ - 1, 0);
    ++at_;
    return TokenKind::Punctuation;
  }

  TokenKind scanString() {
    for (++at_; at_ < line_.size() && line_[at_] != '"';) at_ += line_[at_] == '\\' ? 2 : 1;
    ++at_;
    return format_ == Format::Mlir && peek() == '(' && depth_ == 0 ? TokenKind::Op
                                                                   : TokenKind::String;
  }

  TokenKind scanSigil() {
    const char sigil = line_[at_++];
    if (peek() == '"') scanString();
    // ONNX names hold anything, and HLO's hold dashes.
    const bool loose = format_ == Format::Onnx || format_ == Format::Hlo;
    skipWhile([loose](char c) { return isWordPart(c) || (loose && (c == '/' || c == '-')); });
    if (sigil == '!') return TokenKind::Type;
    return sigil == '%' ? TokenKind::Value : TokenKind::Symbol;
  }

  TokenKind scanNumber() {
    ++at_;
    skipWhile([](char c) { return isDigit(c) || c == '.'; });
    if ((peek() == 'e' || peek() == 'E') && (peek(1) == '-' || peek(1) == '+')) at_ += 2;
    skipWhile([](char c) { return c != 'x' && (isDigit(c) || isLetter(c)); });
    return TokenKind::Number;
  }

  TokenKind scanAssemblyWord() {
    const size_t begin = at_;
    skipWhile(isWordPart);
    const std::string_view word = line_.substr(begin, at_ - begin);
    if (peek() == ':') return TokenKind::Symbol;
    if (begin == first_) return word.front() == '.' ? TokenKind::Keyword : TokenKind::Op;
    if (word.front() == '.') return TokenKind::Symbol;
    return word == "ptr" || word.ends_with("word") || word == "byte" ? TokenKind::Type
                                                                     : TokenKind::Value;
  }

  TokenKind scanWord() {
    const size_t begin = at_;
    skipWhile([this](char c) {
      return isWordPart(c) || (c == '-' && (format_ == Format::Hlo || format_ == Format::Llvm));
    });
    const std::string_view word = line_.substr(begin, at_ - begin);
    if (peek() == '=') return TokenKind::Plain;
    if (isAmong(word, kKeywords)) return TokenKind::Keyword;
    if (isTypeWord(word)) return TokenKind::Type;
    const bool opensLine = first_ == begin;
    if (opensLine && peek() == ':' && format_ == Format::Llvm) return TokenKind::Symbol;
    const bool isBareOp = (format_ == Format::Mlir || format_ == Format::Llvm) &&
                          (startsStatement_ || (opensLine && peek() != ':'));
    return peek() == '(' || isBareOp ? TokenKind::Op : TokenKind::Plain;
  }

  std::string_view line_;
  Format format_;
  bool isAssembly_;
  size_t at_;
  /// Where the indentation ends.
  size_t first_;
  int depth_ = 0;
  bool afterSize_ = false;
  bool startsStatement_ = false;
};

}  // namespace

std::vector<Token> lexLine(std::string_view line, const Syntax& syntax, size_t from, size_t to) {
  std::vector<Token> tokens;
  // Far into a line of weights, the colours may be guessed.
  Lexer lexer(line.substr(0, to < line.size() ? to + kMaxLookAround : to), syntax,
              from - std::min(from, kMaxLookAround));
  while (const auto token = lexer.next()) {
    if (token->begin >= to) break;
    if (token->end > from) tokens.push_back(*token);
  }
  return tokens;
}

}  // namespace irscope
