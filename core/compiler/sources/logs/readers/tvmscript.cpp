#include "core/compiler/sources/logs/readers/tvmscript.h"

#include <algorithm>

#include "core/compiler/syntax/literals.h"
#include "core/support/error.h"

namespace irscope::dumps::tvmscript {
namespace {

using python::Expression;
using Kind = Expression::Kind;

constexpr int64_t kMaxRank = 64;
constexpr int64_t kMaxPower = 8;

Dim combine(std::string_view op, Dim a, Dim b) {
  if (a.hasUnknown() || b.hasUnknown()) return Dim::unknown();
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (isAnyOf(op, {"//", "floordiv", "FloorDiv"})) return floorDiv(a, b);
  if (isAnyOf(op, {"%", "floormod", "FloorMod", "Mod", "PythonMod"})) return a - floorDiv(a, b) * b;
  if (op == "ceildiv") return ceilDiv(a, b);
  if (op == "**" && b.isStatic() && b.value() >= 0 && b.value() <= kMaxPower)
    return product(Dims(b.value(), a));
  if (isAnyOf(op, {"min", "Min"})) return minOf(a, b);
  if (isAnyOf(op, {"max", "Max"})) return maxOf(a, b);
  return Dim::unknown();
}

Dim evaluate(const Expression& expression) {
  const std::vector<Expression>& children = expression.children;
  switch (expression.kind) {
    case Kind::Number: {
      const auto value = parseInteger(expression.text);
      return value ? Dim(*value) : Dim::unknown();
    }
    case Kind::Name:
      return expression.text == "None" ? Dim::unknown() : Dim::symbol(std::string(expression.text));
    case Kind::String:
      // In a signature, where its symbols are not declared yet, an expression is quoted.
      if (unquote(expression.text) == expression.text) return Dim::unknown();
      return evaluate(python::parse(unquote(expression.text)));
    case Kind::Call:
      if (!children.empty() && isAnyOf(expression.function(), {"int64", "int32", "Cast"}))
        return evaluate(children.back());
      [[fallthrough]];
    case Kind::Operation:
      if (children.size() != 2) return Dim::unknown();
      return combine(expression.function(), evaluate(children[0]), evaluate(children[1]));
    default:
      return Dim::unknown();
  }
}

std::optional<Dims> dimsOf(const Expression* shape) {
  if (shape && shape->kind == Kind::Call && shape->function() == "shape")
    shape = shape->argument(0);
  if (!shape || shape->kind != Kind::Sequence) return std::nullopt;
  Dims dims;
  for (const Expression& extent : shape->children) dims.push_back(dimOf(extent));
  return dims;
}

Type tensorTypeOf(const Expression& annotation) {
  const Expression* shape = annotation.argument(0, {"shape"});
  const bool startsWithDtype = shape && shape->kind == Kind::String;
  Type type = tensorOf(shape, startsWithDtype ? shape : annotation.argument(1, {"dtype"}));
  const Expression* rank = annotation.argument(kNowhere, {"ndim"});
  const int64_t count = rank ? parseInteger(rank->text).value_or(-1) : -1;
  if (!type.dims && count >= 0 && count <= kMaxRank)
    return Type::tensor(type.dtype, Dims(count, Dim::unknown()));
  return type;
}

Type bufferTypeOf(const Expression& annotation) {
  const Expression* shape = annotation.argument(0, {"shape"});
  Type type = tensorOf(shape, annotation.argument(1, {"dtype"}));
  const DType dtype = annotation.argument(1, {"dtype"}) ? type.dtype : DType::F32;
  if (!shape) return otherType(annotation.text);
  return Type::tensor(dtype, type.dims ? *type.dims : Dims{dimOf(*shape)});
}

}  // namespace

Dim dimOf(const Expression& expression) {
  try {
    const Dim dim = evaluate(expression);
    return dim.isStatic() && dim.value() < 0 ? Dim::unknown() : dim;
  } catch (const Error&) {
    return Dim::unknown();
  } catch (const Unreadable&) {
    return Dim::unknown();
  }
}

Type tensorOf(const Expression* shape, const Expression* dtype) {
  if (dtype && dtype->kind == Kind::Call) dtype = dtype->argument(0);
  const DType element = dtype ? parseElementType(unquote(dtype->text)) : DType::Unknown;
  const auto dims = dimsOf(shape);
  return dims ? Type::tensor(element, *dims) : Type::unranked(element);
}

Type typeOf(const Expression& annotation) {
  const std::string_view name =
      annotation.kind == Kind::Name ? lastComponent(annotation.text) : annotation.function();
  if (name == "Tensor") return tensorTypeOf(annotation);
  if (isAnyOf(name, {"Buffer", "match_buffer"}) || contains(name, "_buffer"))
    return bufferTypeOf(annotation);
  if (name == "Tuple" || annotation.kind == Kind::Sequence) {
    Type tuple{.kind = TypeKind::Tuple};
    for (size_t i = 0; const Expression* member = annotation.argument(i); ++i)
      tuple.members.push_back(typeOf(*member));
    return tuple;
  }
  Type type = otherType(annotation.text);
  if (name == "Shape") type.dims = dimsOf(annotation.argument(0, {"values"}));
  return type;
}

Type parseType(std::string_view annotation) {
  try {
    return annotation.empty() ? Type{} : typeOf(python::parse(annotation));
  } catch (const Unreadable&) {
    return {};
  }
}

Node& openFunction(DumpBuilder& builder, std::string_view op, std::string_view definition) {
  Node& function = builder.create(Role::Function, op, definition);
  function.name = leading(trimLeft(after(definition, "def")), isWordChar);
  builder.openRegion("body", true);
  for (const auto& [name, annotation, fallback] : python::splitParameters(definition))
    if (!name.empty())
      builder.addArgument(name, parseType(annotation),
                          annotation.empty() ? name : spanning(name, annotation));
  builder.include(definition);
  return function;
}

void setFunctionAttributes(Node& function, const Expression& call) {
  const Expression* dict = call.argument(0);
  for (size_t i = 0; dict && i + 1 < dict->children.size(); i += 2)
    function.attributes.set(unquote(dict->children[i].text),
                            parseAttribute(dict->children[i + 1].text));
  if (const auto* target = std::get_if<std::string>(function.attributes.find("Codegen")))
    function.placement.target = *target;
}

}  // namespace irscope::dumps::tvmscript
