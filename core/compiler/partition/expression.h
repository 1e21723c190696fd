#pragma once

#include <string>
#include <vector>

#include "core/compiler/partition/facts.h"

namespace irscope {

/// The syntax tree of a `Condition`.
struct Expression {
  enum class Kind : uint8_t {
    Literal,
    Fact,
    Attribute,
    Given,
    List,
    Arithmetic,
    Comparison,
    Logic
  };

  Kind kind = Kind::Literal;
  /// As written, for messages.
  std::string text;
  /// The operator, function or attribute.
  std::string name;
  std::vector<Expression> arguments;
  Fact literal;
  FactReader reader = nullptr;
  size_t operand = 0;
};

Expression parseExpression(std::string_view text);

}  // namespace irscope
