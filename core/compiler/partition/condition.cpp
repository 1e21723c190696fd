#include "core/compiler/partition/condition.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/compiler/partition/expression.h"
#include "core/support/error.h"

namespace irscope {
namespace {

using Kind = Expression::Kind;

const Numbers* numbersIn(const Fact& fact) { return fact ? std::get_if<Numbers>(&*fact) : nullptr; }

/// How many pairs two lists make: a single number goes with each of the other's.
std::optional<size_t> pairCount(const Numbers& a, const Numbers& b) {
  if (a.size() != b.size() && a.size() != 1 && b.size() != 1) return std::nullopt;
  return a.size() == 1 ? b.size() : a.size();
}

Fact applyFunction(const std::string& name, Numbers values) {
  if (name == "count") return Numbers{static_cast<double>(values.size())};
  if (name == "product")
    return Numbers{std::accumulate(values.begin(), values.end(), 1.0, std::multiplies<>())};
  if (name == "sum") return Numbers{std::accumulate(values.begin(), values.end(), 0.0)};
  if (values.empty()) return values;
  if (name == "min") return Numbers{std::ranges::min(values)};
  if (name == "max") return Numbers{std::ranges::max(values)};
  for (double& value : values)
    value = name == "abs" ? std::abs(value) : name == "ceil" ? std::ceil(value) : std::floor(value);
  return values;
}

/// A negative place counts from the end.
Fact pick(const Numbers& values, Numbers places) {
  const auto count = static_cast<double>(values.size());
  for (double& place : places) {
    if (!(place >= -count && place < count)) return std::nullopt;
    place = values[static_cast<size_t>(place < 0 ? std::floor(place) + count : place)];
  }
  return places;
}

double applyOperator(char symbol, double a, double b) {
  switch (symbol) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return a * b;
    case '/':
      return a / b;
    default:
      return std::fmod(a, b);
  }
}

/// Attributes are floats, and `alpha == 0.1` is meant to hold for the float nearest to 0.1.
bool holds(const std::string& relation, double a, double b) {
  const bool same =
      a == b || (a != std::floor(a) && static_cast<float>(a) == static_cast<float>(b));
  if (relation == "==") return same;
  if (relation == "!=") return !same;
  if (same) return relation.ends_with('=');
  return relation[0] == '<' ? a < b : a > b;
}

std::string label(const Expression& expression) {
  return expression.kind == Kind::Attribute ? expression.name : expression.text;
}

std::string show(double value) {
  return value == std::floor(value) && std::abs(value) < 1e15 ? cat(static_cast<int64_t>(value))
                                                              : cat(value);
}

std::string breach(const Expression& left, const std::string& actual, const std::string& relation,
                   const std::string& limit) {
  static const std::map<std::string, const char*> opposite{
      {"<=", " > "}, {">=", " < "}, {"<", " ≥ "}, {">", " ≤ "}};
  if (relation == "!=") return cat(label(left), " is ", actual);
  if (!opposite.contains(relation)) return cat(label(left), " is ", actual, ", not ", limit);
  return cat(label(left), ' ', actual, opposite.at(relation), limit);
}

class Checker {
 public:
  explicit Checker(const Subject& subject) : subject_(subject) {}

  Ruling check(const Expression& e) const {
    if (e.kind == Kind::Logic) return logic(e);
    if (e.kind == Kind::Comparison) return comparison(e);
    const Fact fact = value(e);
    const Numbers* values = numbersIn(fact);
    if (!values) return notKnown(e);
    if (std::ranges::count(*values, 0) == 0) return {};
    if (e.kind == Kind::Given) return {Answer::No, cat("it has no attribute ", e.name)};
    if (e.name == "constant") return {Answer::No, cat("operand ", e.operand, " is not constant")};
    if (e.name == "has") return {Answer::No, cat("it has no operand ", e.operand)};
    return {Answer::No, cat(label(e), " is 0")};
  }

 private:
  static Ruling notKnown(const Expression& e) {
    return {Answer::Unknown, cat(label(e), " is not known")};
  }

  Fact value(const Expression& e) const {
    if (e.kind == Kind::Literal) return e.literal;
    if (e.kind == Kind::Fact) return e.reader(subject_, e.operand);
    if (e.kind == Kind::Attribute) return attributeFact(subject_, e.name);
    if (e.kind == Kind::Given) return number(subject_.node.attributes.has(e.name) ? 1 : 0);
    if (e.kind == Kind::Logic || e.kind == Kind::Comparison) {
      const Answer answer = check(e).answer;
      return answer == Answer::Unknown ? Fact() : Numbers{answer == Answer::Yes ? 1.0 : 0.0};
    }
    std::vector<Numbers> arguments;
    for (const Expression& argument : e.arguments) {
      const Fact fact = value(argument);
      if (!numbersIn(fact)) return std::nullopt;
      arguments.push_back(*numbersIn(fact));
    }
    Numbers result;
    if (e.kind == Kind::List) {
      for (const Numbers& part : arguments) result.insert(result.end(), part.begin(), part.end());
      return result;
    }
    if (arguments.size() == 1) return applyFunction(e.name, arguments[0]);
    const Numbers& a = arguments[0];
    const Numbers& b = arguments[1];
    if (e.name == "at") return pick(a, b);
    const auto count = pairCount(a, b);
    for (size_t i = 0; i < count.value_or(0); ++i)
      result.push_back(applyOperator(e.name[0], a[i % a.size()], b[i % b.size()]));
    return count ? Fact(result) : std::nullopt;
  }

  Ruling logic(const Expression& e) const {
    Ruling a = check(e.arguments[0]);
    if (e.name == "not") {
      if (a.answer == Answer::Unknown) return a;
      return a.answer == Answer::No ? Ruling{}
                                    : Ruling{Answer::No, cat(e.arguments[0].text, " holds")};
    }
    const Answer decisive = e.name == "or" ? Answer::Yes : Answer::No;
    if (a.answer == decisive) return a;
    Ruling b = check(e.arguments[1]);
    if (b.answer == decisive || b.answer == Answer::Unknown) return b;
    if (a.answer == Answer::No) a.reason += " and " + b.reason;
    return a;
  }

  Ruling comparison(const Expression& e) const {
    const Expression& left = e.arguments[0];
    const Expression& right = e.arguments[1];
    const Fact actual = value(left);
    if (!actual) return notKnown(left);
    if (const auto* text = std::get_if<std::string>(&*actual)) {
      const auto isIt = [&](const Expression& option) { return value(option) == actual; };
      const bool matches =
          e.name == "in" ? std::ranges::any_of(right.arguments, isIt) : isIt(right);
      if (matches == (e.name != "!=")) return {};
      return {Answer::No, breach(left, cat('\'', *text, '\''), e.name,
                                 (e.name == "in" ? "one of " : "") + right.text)};
    }

    const Fact limit = value(right);
    const Numbers& a = *numbersIn(actual);
    const Numbers* b = numbersIn(limit);
    const auto count = !b ? std::nullopt : e.name == "in" ? a.size() : pairCount(a, *b);
    if (!count) return notKnown(right);
    for (size_t i = 0; i < *count; ++i) {
      const double x = a[i % a.size()];
      if (e.name == "in" && std::ranges::none_of(*b, [&](double y) { return holds("==", x, y); }))
        return {Answer::No, breach(left, show(x), e.name, "one of " + right.text)};
      if (e.name != "in" && !holds(e.name, x, (*b)[i % b->size()]))
        return {Answer::No, breach(left, show(x), e.name, show((*b)[i % b->size()]))};
    }
    return {};
  }

  const Subject& subject_;
};

}  // namespace

Condition::Condition(std::string text)
    : text_(std::move(text)), root_(std::make_shared<Expression>(parseExpression(text_))) {}

Ruling Condition::check(const Subject& subject) const {
  try {
    return Checker(subject).check(*root_);
  } catch (const Error& error) {
    return {Answer::Unknown, error.what()};  // A malformed node; inference reports those.
  }
}

}  // namespace irscope
