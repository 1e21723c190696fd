#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace irscope {

enum class Format : uint8_t;

enum class TokenKind : uint8_t {
  Plain,
  Punctuation,
  Comment,
  Keyword,
  Op,
  Value,   ///< %12
  Symbol,  ///< @main, ^bb1, #map
  Number,
  String,
  Type,
  Unknown,  ///< ? and ?3
};

/// Bytes [begin, end) of a line.
struct Token {
  size_t begin = 0;
  size_t end = 0;
  TokenKind kind = TokenKind::Plain;
};

struct Syntax {
  Syntax(Format of, bool assembly = false) : format(of), isAssembly(assembly) {}

  Format format;
  bool isAssembly;
};

/// Splits a line of any of the IRs for colouring; blanks are left out. It gives only the tokens
/// that overlap bytes [from, to), and reads no further. It keeps no state between lines, because
/// logs are cut and mixed anywhere.
std::vector<Token> lexLine(std::string_view line, const Syntax& syntax, size_t from = 0,
                           size_t to = std::string_view::npos);

}  // namespace irscope
