#include "core/compiler/partition/expression.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/support/error.h"

namespace irscope {
namespace {

using Kind = Expression::Kind;
using Words = std::initializer_list<std::string_view>;

constexpr size_t kMaxLength = 1000;

bool isWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '.';
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Expression run() {
    if (text_.size() > kMaxLength) fail("it is longer than ", kMaxLength, " characters");
    Expression root = disjunction();
    if (skipSpace() < text_.size()) expected("an operator");
    return root;
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    fail("expected ", what,
         at_ < text_.size() ? cat(" at '", text_.substr(at_), '\'') : " at its end");
  }

  size_t skipSpace() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_]))) ++at_;
    return at_;
  }

  /// Takes the first of `words` that stands here; gives an empty view if none does.
  std::string_view take(Words words) {
    const std::string_view rest = text_.substr(skipSpace());
    for (const std::string_view word : words) {
      const bool goesOn = rest.size() > word.size() && isWordCharacter(word.back()) &&
                          isWordCharacter(rest[word.size()]);
      if (!rest.starts_with(word) || goesOn) continue;
      at_ += word.size();
      return word;
    }
    return {};
  }

  Expression finish(size_t begin, Expression expression) const {
    expression.text = text_.substr(begin, at_ - begin);
    expression.text.erase(expression.text.find_last_not_of(' ') + 1);
    return expression;
  }

  Expression chain(Kind kind, Words operators, Expression (Parser::*operand)()) {
    const size_t begin = skipSpace();
    Expression left = (this->*operand)();
    bool hasOperator = false;
    for (std::string_view name; !(name = take(operators)).empty();) {
      Expression both{.kind = kind, .name = std::string(name)};
      both.arguments.push_back(std::move(left));
      both.arguments.push_back((this->*operand)());
      if (kind == Kind::Comparison && std::exchange(hasOperator, true))
        fail("comparisons do not chain; join them with 'and'");
      left = finish(begin, std::move(both));
    }
    return left;
  }

  Expression disjunction() { return chain(Kind::Logic, {"or"}, &Parser::conjunction); }
  Expression conjunction() { return chain(Kind::Logic, {"and"}, &Parser::negation); }
  Expression negation() {
    const size_t begin = skipSpace();
    if (take({"not"}).empty())
      return chain(Kind::Comparison, {"<=", ">=", "==", "!=", "<", ">", "in"}, &Parser::sum);
    return finish(begin, {.kind = Kind::Logic, .name = "not", .arguments = {negation()}});
  }
  Expression sum() { return chain(Kind::Arithmetic, {"+", "-"}, &Parser::term); }
  Expression term() { return chain(Kind::Arithmetic, {"*", "/", "%"}, &Parser::primary); }

  std::vector<Expression> listUpTo(std::string_view closer) {
    std::vector<Expression> items;
    do items.push_back(disjunction());
    while (!take({","}).empty());
    if (take({closer}).empty()) expected(cat('\'', closer, '\''));
    return items;
  }

  Expression primary() {
    const size_t begin = skipSpace();
    if (!take({"("}).empty()) {
      std::vector<Expression> inner = listUpTo(")");
      if (inner.size() != 1) fail("a list goes in square brackets");
      return std::move(inner.front());
    }
    if (!take({"["}).empty())
      return finish(begin, {.kind = Kind::List, .arguments = listUpTo("]")});
    if (const std::string_view quote = take({"'", "\""}); !quote.empty()) {
      const size_t end = text_.find(quote, at_);
      if (end == std::string_view::npos) expected("a closing quote");
      at_ = end + 1;
      return finish(begin, {.literal = std::string(text_.substr(begin + 1, end - begin - 1))});
    }
    if (at_ < text_.size() && std::isalpha(static_cast<unsigned char>(text_[at_])))
      return finish(begin, named());

    double value = 0;
    const auto parsed = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (parsed.ec != std::errc()) expected("a value");
    at_ = parsed.ptr - text_.data();
    return finish(begin, {.literal = Numbers{value}});
  }

  Expression named() {
    const size_t begin = at_;
    while (at_ < text_.size() && isWordCharacter(text_[at_])) ++at_;
    const std::string name(text_.substr(begin, at_ - begin));
    if (name.starts_with("attr.")) return {.kind = Kind::Attribute, .name = name.substr(5)};
    if (name.starts_with("given.")) return {.kind = Kind::Given, .name = name.substr(6)};

    const auto arguments = take({"("}).empty() ? std::vector<Expression>{} : listUpTo(")");
    const Words functions{"ceil", "floor", "min", "max", "product", "count", "sum", "abs"};
    if (name == "at") {
      if (arguments.size() != 2) fail("at takes a list and the places in it");
      return {.kind = Kind::Arithmetic, .name = name, .arguments = arguments};
    }
    if (std::ranges::count(functions, name) > 0) {
      if (arguments.size() != 1) fail(name, " takes one argument");
      return {.kind = Kind::Arithmetic, .name = name, .arguments = arguments};
    }
    Expression fact{.kind = Kind::Fact, .name = name, .reader = findFact(name)};
    if (!fact.reader)
      fail("there is no fact '", name, "'; there are attr.NAME, given.NAME, ",
           join(factNames(), ", "));
    if (arguments.empty()) return fact;
    const std::string& index = arguments.front().text;
    const auto parsed = std::from_chars(index.data(), index.data() + index.size(), fact.operand);
    if (arguments.size() > 1 || parsed.ptr != index.data() + index.size())
      fail(name, " takes the number of an operand");
    return fact;
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

Expression parseExpression(std::string_view text) { return Parser(text).run(); }

}  // namespace irscope
