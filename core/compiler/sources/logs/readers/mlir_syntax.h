#pragma once

#include <string>

#include "core/compiler/ir/node.h"
#include "core/compiler/syntax/scanning.h"

/// MLIR's text, taken apart without knowing any dialect's grammar.
namespace irscope::dumps::mlir {

/// A piece of an op's text that is outside all brackets.
struct Token {
  enum class Kind : uint8_t {
    Value,        ///< %0#1
    Word,         ///< a keyword, a number, a string, a symbol; with the `<...>` that follows it
    Group,        ///< brackets and what they hold
    Punctuation,  ///< : , = -> =>
  };

  Kind kind = Kind::Word;
  std::string_view text;
};

/// Scans the text of one op after its name. It stops at each region, for the caller to read.
class OpScanner {
 public:
  enum class Stop : uint8_t { Region, End };

  OpScanner(Cursor& cursor, size_t indent) : cursor_(cursor), indent_(indent) {}

  /// Stops just past a region's "{", or at the end of the op. Throws `Unreadable`.
  Stop scan();

  const std::vector<Token>& tokens() const { return tokens_; }
  /// The `%values` and `^blocks` at any depth that the latest scan met.
  const std::vector<std::string_view>& names() const { return names_; }

 private:
  bool continuesOnNextLine() const;
  bool opensRegion() const;
  void scanToken();
  void closeBracket();
  void add(Token::Kind kind, size_t begin);

  Cursor& cursor_;
  size_t indent_;
  std::vector<Token> tokens_;
  std::vector<std::string_view> names_;
  std::string brackets_;
  size_t groupBegin_ = 0;
  bool groupHoldsRegion_ = false;
};

/// Whether a line starts an op, as opposed to continuing one or being other output.
bool startsOp(std::string_view line);

}  // namespace irscope::dumps::mlir
