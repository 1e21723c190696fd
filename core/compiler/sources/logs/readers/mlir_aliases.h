#pragma once

#include <string>
#include <unordered_map>

#include "core/compiler/ir/node.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps::mlir {

/// What a `loc(...)` says.
struct SourceLocation {
  /// A layer's name, else a file, line and column; else empty.
  std::string source;
  /// Null where it is unknown.
  std::shared_ptr<const Trail> trail;
  /// Null where it names no file.
  AuthorshipPtr authorship;
};

/// The `#name = ...` and `!name = ...` of a dump, wherever they stand. `code` must outlive it.
class Aliases {
 public:
  explicit Aliases(std::string_view code);

  /// The text with each alias written out, so that it reads the same with or without them.
  std::string expand(std::string_view text);
  /// Of what stands between the brackets of `loc(...)`.
  const SourceLocation& locationOf(std::string_view text);

 private:
  SourceLocation readLocation(std::string_view text);

  std::unordered_map<std::string_view, std::string_view> definitions_;
  std::unordered_map<std::string_view, std::string> expanded_;
  /// By the hash of their text.
  std::unordered_map<size_t, SourceLocation> locations_;
  size_t depth_ = 0;
};

/// Takes the alias definition that starts here, which may have several lines.
std::string_view takeAliasDefinition(Cursor& cursor);

}  // namespace irscope::dumps::mlir
