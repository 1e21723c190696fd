#pragma once

#include <string_view>
#include <vector>

#include "core/compiler/syntax/scanning.h"

/// As much of Python's syntax as TVMScript and PyTorch's dumps need. Nothing is ever evaluated.
namespace irscope::dumps::python {

struct Expression {
  enum class Kind : uint8_t {
    Name,  ///< dotted or not
    Number,
    String,
    Call,       ///< `head` is the callee, `children` the arguments
    Subscript,  ///< the first child is what is indexed
    Sequence,   ///< a tuple or a list
    Operation,  ///< `head` is the operator
    Other,      ///< a dict, a lambda, an attribute of a call
  };

  Kind kind = Kind::Other;
  std::string_view text;
  std::string_view head;
  /// Of an argument that is passed by keyword.
  std::string_view keyword;
  std::vector<Expression> children;

  /// Of a call, the last component of its callee: "Tensor" for `R.Tensor(...)`.
  std::string_view function() const { return lastComponent(head); }
  /// The argument with this keyword, else the one at this position; else null.
  const Expression* argument(size_t position, Words keywords = {}) const;
};

/// Reads all of `text`; commas make a sequence. Throws `Unreadable`.
Expression parse(std::string_view text);

/// A logical line.
struct Line {
  /// Trimmed, and without its comment.
  std::string_view text;
  size_t indent = 0;
};

/// Without blank lines and comments. A line whose brackets never close stands alone.
std::vector<Line> splitLines(std::string_view code);

/// "target: annotation = value". Any part may be empty; without an "=", it is all `value`.
struct Assignment {
  std::string_view target;
  std::string_view annotation;
  std::string_view value;
};

Assignment splitAssignment(std::string_view statement);
/// The parameters of a `def` line, each with its annotation and default.
std::vector<Assignment> splitParameters(std::string_view definition);

}  // namespace irscope::dumps::python
