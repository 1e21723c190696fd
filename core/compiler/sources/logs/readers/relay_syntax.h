#pragma once

#include "core/compiler/ir/node.h"
#include "core/compiler/syntax/scanning.h"

/// The parts of Relay's text that make no nodes.
namespace irscope::dumps::relay {

/// What the comments after an expression say.
struct Annotation {
  Type type;
  std::string_view span;

  /// Gives a node's first result the type, and the node the span if it has none yet.
  void applyTo(Node& node) const;
};

Annotation readAnnotation(Cursor& cursor);
Type readType(Cursor& cursor);

/// Skips whitespace and comments.
void skipTrivia(Cursor& cursor);
/// A name with its `%` or `@`. Frontends put nearly any character in one.
std::string_view readName(Cursor& cursor);
/// The name that "%1 = ..." binds, moving past the "="; else nothing.
std::string_view readBindingName(Cursor& cursor);
/// Reads "key=value" or a `meta[...]` of attributes, if one comes next.
bool readAttribute(Cursor& cursor, Attributes& attributes);

}  // namespace irscope::dumps::relay
