#include <algorithm>

#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/sources/logs/readers/tvmscript.h"
#include "core/compiler/syntax/literals.h"
#include "core/compiler/syntax/structure.h"

namespace irscope::dumps::tvmscript {
namespace {

using python::Expression;
using python::Line;
using Kind = Expression::Kind;

bool isRelaxDecorator(std::string_view text) {
  return text.starts_with('@') && lastComponent(before(text, "(")) == "function";
}

/// Calls of these make values that are no ops.
bool isLiteral(std::string_view function) {
  return isAnyOf(function, {"shape", "prim_value", "str", "dtype", "ExternFunc", "null_value"});
}

/// Structure is told from the statements themselves, so that indentation may be lost.
class RelaxReader {
 public:
  explicit RelaxReader(DumpBuilder& builder)
      : builder_(builder), lines_(python::splitLines(builder.code())) {}

  void readModule() {
    // Beside Relax, TIR is the inside of kernels, and its statements are not counted as ops.
    const bool hasRelax =
        std::ranges::any_of(lines_, [](const Line& line) { return isRelaxDecorator(line.text); });
    tirRole_ = hasRelax ? Role::Structure : Role::Op;
    while (next_ < lines_.size()) {
      const std::string_view text = lines_[next_++].text;
      if (text.starts_with('@') && nextStartsWith("def "))
        readFunction(text);
      else if (startsWithAny(text, {"@", "class ", "I."}) || text == "pass")
        builder_.include(text);
      else if (isFragment_ && contains(text, "= R."))
        guarded(text, [&] { readBinding(text); });
      else
        builder_.skip(text, "it is outside any function");
    }
    if (!lines_.empty() && startsWithAny(lines_.back().text, {"@R.", "@T.", "@I.", "class "}))
      builder_.markTruncated();
  }

 private:
  bool nextStartsWith(std::string_view start) const {
    return next_ < lines_.size() && lines_[next_].text.starts_with(start);
  }

  template <typename Read>
  void guarded(std::string_view text, const Read& read) {
    const auto checkpoint = builder_.checkpoint();
    try {
      read();
      builder_.include(text);
    } catch (const Unreadable& problem) {
      builder_.rollBack(checkpoint);
      builder_.skip(text, problem.reason);
      const std::string_view name = leading(text, isWordChar);
      if (!name.empty() && contains(text, " = R."))
        builder_.bindResult(name, builder_.addValue(Role::Structure, kUnreadable, text));
    }
  }

  Node& readFunction(std::string_view decorator) {
    const Line& definition = lines_[next_++];
    const bool isRelax = isRelaxDecorator(decorator);
    isFragment_ = false;
    if (builder_.depth() == 1) symbols_.clear();
    Node& function = openFunction(builder_, isRelax ? "R.function" : kPrimFunc, definition.text);
    for (const auto& parameter : python::splitParameters(definition.text))
      if (const Value value = builder_.find(parameter.target)) noteSymbols(value);

    if (isRelax)
      readRelaxBody(function, definition);
    else
      next_ += readTirBody(builder_, function, std::span(lines_).subspan(next_), definition.indent,
                           tirRole_);
    builder_.closeFunction(function, decorator);
    return function;
  }

  void readRelaxBody(Node& function, const Line& definition) {
    const bool isIndented = next_ < lines_.size() && lines_[next_].indent > definition.indent;
    while (next_ < lines_.size() && (!isIndented || lines_[next_].indent > definition.indent)) {
      const std::string_view text = lines_[next_].text;
      if (text.starts_with('@') && !isRelaxDecorator(text)) break;
      if (leading(text, isWordChar) == "return") {
        ++next_;
        bool isRead = false;
        guarded(text, [&] {
          const Value result = valueOf(python::parse(text.substr(6)));
          builder_.define(builder_.addReturn({result}, text), text);
          isRead = true;
        });
        if (isRead) return;
      } else {
        readStatement(function);
      }
    }
    builder_.markTruncated();
  }

  /// Gives the name that the statement binds, if any.
  std::string_view readStatement(Node& function) {
    const std::string_view text = lines_[next_++].text;
    std::string_view name;
    guarded(text, [&] {
      const Nesting nesting(depth_);
      if (text.starts_with('@') && nextStartsWith("def ")) {
        name = leading(after(lines_[next_].text, "def "), isWordChar);
        Node& local = readFunction(text);
        local.results.emplace_back();
        builder_.bindResult(name, local);
      } else if (text.starts_with("if ") && text.ends_with(':')) {
        name = readIf(function, text);
      } else if (contains(before(text, "("), ".func_attr")) {
        setFunctionAttributes(function, python::parse(text));
      } else if (!startsWithAny(text,
                                {"with ", "R.output(", "relax.output(", "cls = ", "\"\"\""})) {
        name = readBinding(text);
      }
    });
    return name;
  }

  /// Both branches end by binding the same name, which is the result.
  std::string_view readIf(Node& function, std::string_view text) {
    Node& node = builder_.create(Role::Op, "if", text);
    node.results.emplace_back();
    node.operands = {valueOf(python::parse(text.substr(3, text.size() - 4)))};
    std::string_view result;
    const auto mayContinue = [&] {
      return next_ < lines_.size() && !nextStartsWith("return") && !nextStartsWith("else:");
    };
    const auto closeBranch = [&] {
      const Value value = result.empty() ? Value{} : builder_.find(result);
      if (value) builder_.addReturn({value}, lines_[next_ - 1].text);
      builder_.closeRegion(node);
      return value ? builder_.type(value) : Type{};
    };
    builder_.openRegion("then_branch");
    while (mayContinue()) result = readStatement(function);
    const Type thenType = closeBranch();
    builder_.openRegion("else_branch");
    if (nextStartsWith("else:"))
      for (++next_; mayContinue() && readStatement(function) != result;) continue;
    node.results[0].type = joined(thenType, closeBranch());
    builder_.place(node);
    if (!result.empty()) builder_.bindResult(result, node);
    builder_.define(node, spanning(text, lines_[next_ - 1].text));
    return result;
  }

  /// Relax prints no type for an `if`.
  static Type joined(Type type, const Type& other) {
    if (type.kind != TypeKind::Tensor || other.kind != TypeKind::Tensor)
      return type == other ? type : Type{};
    if (!type.dims || !other.dims || type.dims->size() != other.dims->size())
      return Type::unranked(type.dtype);
    for (size_t i = 0; i < type.dims->size(); ++i)
      if ((*type.dims)[i] != (*other.dims)[i]) (*type.dims)[i] = Dim::unknown();
    return type;
  }

  std::string_view readBinding(std::string_view text) {
    const auto [target, annotation, valueText] = python::splitAssignment(text);
    const Expression value = python::parse(valueText);
    if (target.empty() && value.kind != Kind::Call) throw Unreadable{"it is no Relax statement"};
    if (startsWithAny(valueText, {"T.int", "T.var(", "T.Var(", "T.SizeVar(", "T.dynamic("}))
      return {};

    Node& node = value.kind == Kind::Name ? builder_.addAlias(valueOf(value), text) : make(value);
    if (Type type = parseType(annotation); type.isTyped()) node.results[0].type = std::move(type);
    noteSymbols(node.result());
    builder_.define(node, text);
    const std::vector<std::string_view> names = splitList(target);
    if (names.size() == 1) {
      builder_.bindResult(names[0], node);
      return names[0];
    }
    for (size_t i = 0; i < names.size(); ++i)
      builder_.bindResult(names[i], builder_.addItem(node.result(), i, names[i]));
    return {};
  }

  /// The first value whose type holds a symbol defines it.
  void noteSymbols(Value value) {
    const Type& type = builder_.type(value);
    if (!type.dims) return;
    for (const Dim dim : *type.dims)
      for (const std::string& symbol : dim.symbols()) symbols_.emplace(symbol, value);
  }

  /// Tells whether it has any symbol, defined or not.
  bool collectSymbols(const Expression& expression, std::vector<Value>& definers) {
    bool hasSymbol =
        expression.kind == Kind::Name && !isAnyOf(expression.text, {"None", "True", "False"});
    if (hasSymbol) {
      const auto symbol = symbols_.find(std::string(expression.text));
      if (symbol != symbols_.end() && !std::ranges::count(definers, symbol->second))
        definers.push_back(symbol->second);
    }
    for (const Expression& child : expression.children)
      hasSymbol |= collectSymbols(child, definers);
    return hasSymbol;
  }

  Value valueOf(const Expression& expression) {
    const bool isVariable = expression.kind == Kind::Name && !contains(expression.text, ".") &&
                            !isAnyOf(expression.text, {"None", "True", "False"}) &&
                            !isSymbolic(expression);
    if (isVariable) return builder_.use(expression.text);
    Node& node = make(expression);
    if (!node.isOp()) node.name = abridged(expression.text, 60);
    builder_.define(node, expression.text);
    return node.result();
  }

  /// Whether it is arithmetic on sizes, not on tensors.
  bool isSymbolic(const Expression& expression) const {
    if (expression.kind == Kind::Name)
      return !builder_.find(expression.text) && symbols_.contains(std::string(expression.text));
    if (expression.kind == Kind::Call) return expression.head.starts_with("T.");
    return expression.kind == Kind::Number ||
           (expression.kind == Kind::Operation &&
            std::ranges::all_of(expression.children,
                                [&](auto& child) { return isSymbolic(child); }));
  }

  Node& make(const Expression& expression) {
    const std::vector<Expression>& children = expression.children;
    if (isSymbolic(expression)) return addLiteral("R.prim_value", expression, expression.text);
    switch (expression.kind) {
      case Kind::Call:
        return makeCall(expression);
      case Kind::Sequence:
        return makeTuple(expression);
      case Kind::Subscript:
        if (expression.text.starts_with("meta")) return addConstant(expression.text);
        return builder_.addItem(valueOf(children[0]),
                                parseInteger(children.back().text).value_or(0), expression.text);
      case Kind::Operation:
        return builder_.addValue(Role::Op, opOf(expression), expression.text, valuesOf(children));
      default:
        return addLiteral("literal", expression, expression.text);
    }
  }

  static std::string_view opOf(const Expression& operation) {
    const std::string_view op = operation.head;
    if (op == "-") return operation.children.size() == 1 ? "R.negative" : "R.subtract";
    return op == "+" ? "R.add" : op == "*" ? "R.multiply" : op == "/" ? "R.divide" : op;
  }

  std::vector<Value> valuesOf(const std::vector<Expression>& expressions) {
    std::vector<Value> values;
    values.reserve(expressions.size());
    for (const Expression& expression : expressions) values.push_back(valueOf(expression));
    return values;
  }

  /// A tuple of numbers, such as the bounds of a slice, is one literal.
  Node& makeTuple(const Expression& tuple) {
    const auto isNumber = [&](const Expression& member) {
      return isSymbolic(member) || (member.kind == Kind::Call && member.function() == "prim_value");
    };
    if (!tuple.children.empty() && std::ranges::all_of(tuple.children, isNumber))
      return addLiteral("literal", tuple, tuple.text);
    return builder_.addTuple(valuesOf(tuple.children), tuple.text);
  }

  Node& addConstant(std::string_view text) {
    return builder_.addValue(Role::Constant, "constant", text);
  }

  /// Its operands are the values that define its symbols.
  Node& addLiteral(std::string_view op, const Expression& expression, std::string_view value) {
    std::vector<Value> definers;
    const Role role = collectSymbols(expression, definers) ? Role::Structure : Role::Constant;
    Node& literal = builder_.addValue(role, op, expression.text, std::move(definers));
    literal.attributes.set("value", parseAttribute(value));
    return literal;
  }

  Node& makeCall(const Expression& call) {
    const std::string_view function = call.function();
    const Expression* first = call.argument(0);
    if (isLiteral(function)) return addLiteral(call.head, call, first ? first->text : "");
    if (function == "tuple") return builder_.addTuple(valuesOf(call.children), call.text);
    if (function == "const" && first) {
      Node& constant = addConstant(call.text);
      if (first->kind != Kind::Sequence)
        constant.results[0].type =
            Type::tensor(tensorOf({}, call.argument(1, {"dtype"})).dtype, {});
      setConstantValue(constant, first->text);
      return constant;
    }

    const bool isOp = contains(call.head, ".") && !startsWithAny(call.head, {"cls.", "self."}) &&
                      (startsWithAny(call.head, {"R.", "I."}) || isLower(call.head[0]));
    Node& node = builder_.create(Role::Op, isOp ? call.head : kCall, call.text);
    node.results.emplace_back();
    if (!isOp) node.callee = function;
    for (const Expression& argument : call.children) readArgument(node, call, argument);
    if (!isOp && builder_.find(call.head)) node.operands.push_back(builder_.use(call.head));
    if (!node.callee.empty()) builder_.traceWrites(node);
    builder_.place(node);
    return node;
  }

  void readArgument(Node& node, const Expression& call, const Expression& argument) {
    const std::string_view function = call.function();
    const size_t position = &argument - call.children.data();
    const bool takesCallee = node.op != kCall && function.starts_with("call_");
    const bool isList = argument.kind == Kind::Sequence;
    if (isAnyOf(argument.keyword, {"out_sinfo", "sinfo_args", "out_ty", "ty_args", "type_args"}) ||
        (function == "match_cast" && position == 1)) {
      node.results[0].type =
          typeOf(isList && argument.children.size() == 1 ? argument.children[0] : argument);
    } else if (!argument.keyword.empty()) {
      if (argument.kind == Kind::Name && builder_.find(argument.text))
        node.operands.push_back(valueOf(argument));
      else if (argument.text != "None")
        node.attributes.set(argument.keyword, parseAttribute(argument.text));
    } else if (takesCallee && position == 0) {
      const bool isExternal = argument.kind == Kind::String;
      node.callee = isExternal ? unquote(argument.text) : lastComponent(argument.text);
    } else if (function == "call_tir" && position == 2) {
      // Older scripts give the result's shape and dtype here.
      node.results[0].type = argument.kind == Kind::Call
                                 ? typeOf(argument)
                                 : tensorOf(&argument, call.argument(3, {"dtype"}));
    } else if (isList && position == 1 && takesCallee) {
      for (const Expression& member : argument.children) node.operands.push_back(valueOf(member));
    } else {
      node.operands.push_back(valueOf(argument));
    }
  }

  DumpBuilder& builder_;
  std::vector<Line> lines_;
  size_t next_ = 0;
  size_t depth_ = 0;
  Role tirRole_ = Role::Op;
  bool isFragment_ = true;
  std::unordered_map<std::string, Value> symbols_;
};

}  // namespace
}  // namespace irscope::dumps::tvmscript

void irscope::dumps::readTvmScript(DumpBuilder& builder) {
  tvmscript::RelaxReader(builder).readModule();
}
