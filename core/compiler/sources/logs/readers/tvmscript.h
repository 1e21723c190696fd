#pragma once

#include <span>

#include "core/compiler/sources/logs/readers/dump_builder.h"
#include "core/compiler/sources/logs/readers/python_syntax.h"

/// What the readers of Relax and TIR share.
namespace irscope::dumps::tvmscript {

/// An integer expression over symbols; a `?` where it is none.
Dim dimOf(const python::Expression& expression);
/// A tensor of the shape that a tuple, a list or `R.shape` gives; of unknown rank for any other.
Type tensorOf(const python::Expression* shape, const python::Expression* dtype);
/// `R.Tensor(...)`, `R.Tuple(...)`, `T.Buffer[...]` and the like. An `R.Shape` has its dims.
Type typeOf(const python::Expression& annotation);
/// Untyped for no text, and for text that is no expression.
Type parseType(std::string_view annotation);

/// Starts a function at its `def` line: its node, its open region and its arguments.
Node& openFunction(DumpBuilder& builder, std::string_view op, std::string_view definition);
/// Reads the dict of `func_attr({...})`.
void setFunctionAttributes(Node& function, const python::Expression& call);

/// Reads the body of an open TIR function, and tells how many lines it has. Stores and calls get
/// the role `role`.
size_t readTirBody(DumpBuilder& builder, Node& function, std::span<const python::Line> lines,
                   size_t indent, Role role);

}  // namespace irscope::dumps::tvmscript
