#include <utility>

#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/sources/logs/readers/relay_groups.h"
#include "core/compiler/sources/logs/readers/relay_syntax.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/literals.h"
#include "core/compiler/syntax/structure.h"

namespace irscope::dumps::relay {
namespace {

struct Expression {
  Value value;
  /// The node that the expression made, which has no name and no span yet; null for a variable.
  Node* made = nullptr;

  Expression(Value variable) : value(variable) {}
  Expression(Node& node) : value(node.result()), made(&node) {}
};

class RelayReader {
 public:
  explicit RelayReader(DumpBuilder& builder)
      : builder_(builder), cursor_(builder.code()), groups_(builder) {}

  void readModule() {
    while (skipTrivia(cursor_), !cursor_.atEnd()) guarded([&] { readTopLevel(); });
    groups_.form();
  }

 private:
  /// Reads a statement; if that fails, skips its line and gives what it binds a stand-in.
  template <typename Read>
  void guarded(const Read& read) {
    const Cursor start = cursor_;
    const auto checkpoint = builder_.checkpoint();
    const size_t scope = scope_;
    try {
      read();
    } catch (const Unreadable& problem) {
      builder_.rollBack(checkpoint);
      scope_ = scope;
      cursor_ = start;
      const std::string_view text = takeStatementLines();
      builder_.skip(text, problem.reason);
      Cursor binding(text);
      binding.eatWord("let");
      binding.skipBlanks();
      if (binding.peek() == '%' && contains(text, " = "))
        builder_.bindResult(readName(binding),
                            builder_.addValue(Role::Structure, kUnreadable, text));
    }
  }

  /// A line, with the braces that it opens.
  std::string_view takeStatementLines() {
    const size_t begin = cursor_.position();
    int64_t depth = 0;
    do depth += braceStep(trim(cursor_.takeLine()));
    while (depth > 0 && !cursor_.atEnd());
    if (depth > 0) builder_.markTruncated();
    return cursor_.since(begin);
  }

  void readTopLevel() {
    const size_t begin = cursor_.position();
    if (cursor_.rest().starts_with("[def ")) cursor_.advance();  // As Python prints a list.
    numbered_.clear();
    if (cursor_.eatWord("def")) {
      cursor_.skipBlanks();
      const std::string_view name = readName(cursor_);
      Node& function = readFunction("def", begin, name.substr(name.starts_with('@')));
      builder_.define(function, cursor_.since(begin));
    } else if (cursor_.rest().starts_with("#[metadata]")) {
      builder_.include(cursor_.take(cursor_.rest().size()));
    } else if (startsWithAny(cursor_.rest(), {"type ", "extern type ", "#[version", "v0.0."})) {
      builder_.include(takeStatementLines());
    } else if (cursor_.eatWord("fn")) {
      const Node& function = readFunction("fn", begin, "main");
      builder_.define(function, cursor_.since(begin));
      readAnnotation(cursor_);
    } else if (startsWithAny(cursor_.rest(), {"free_var ", "let ", "%"})) {
      readLooseExpression();
    } else {
      throw Unreadable{"it is no Relay definition"};
    }
  }

  /// An expression that was printed on its own, with `free_var`s for its inputs.
  void readLooseExpression() {
    Node& function = builder_.create(Role::Function, "fn", cursor_.rest());
    function.name = "main";
    builder_.openRegion("body", true);
    const Value result = readStatements('\0');
    if (result) builder_.addReturn({result}, cursor_.since(cursor_.position() - 1));
    builder_.closeRegion(function);
    builder_.place(function);
  }

  Node& readFunction(std::string_view op, size_t begin, std::string_view name) {
    Node& function = builder_.create(Role::Function, op, cursor_.since(begin));
    function.name = name;
    cursor_.skipBlanks();
    if (cursor_.peek() == '[' || cursor_.peek() == '<') cursor_.takeGroup();
    cursor_.expect("(");
    builder_.openRegion("body", op == "def");
    readList([&] {
      if (!readAttribute(cursor_, function.attributes)) readParameter();
    });
    if (cursor_.eat("->")) readType(cursor_);
    readBody(function);
    function.placement.target = externalCompiler(function);
    builder_.place(function);
    return function;
  }

  /// Comma-separated items, up to and including the ")".
  template <typename ReadItem>
  void readList(const ReadItem& readItem) {
    while (skipTrivia(cursor_), !cursor_.eat(")")) {
      readItem();
      skipTrivia(cursor_);
      if (!cursor_.eat(",") && cursor_.peek() != ')') throw Unreadable{"a list is not closed"};
    }
  }

  /// "%x {virtual_device=...}: Type /* ty=... */".
  std::pair<std::string_view, Annotation> readDeclaration() {
    cursor_.skipWhitespace();
    if (cursor_.peek() != '%') throw Unreadable{"a variable was expected"};
    const std::string_view name = readName(cursor_);
    cursor_.skipBlanks();
    if (cursor_.peek() == '{') cursor_.takeGroup();
    Type declared = cursor_.eat(":") ? readType(cursor_) : Type{};
    Annotation annotation = readAnnotation(cursor_);
    if (!annotation.type.isTyped()) annotation.type = std::move(declared);
    return {name, std::move(annotation)};
  }

  void readParameter() {
    const size_t begin = cursor_.position();
    const auto [name, annotation] = readDeclaration();
    annotation.applyTo(builder_.addArgument(name, {}, cursor_.since(begin)));
  }

  /// "{ statements }", into the open region, which it closes.
  void readBody(Node& owner) {
    skipTrivia(cursor_);
    cursor_.expect("{");
    const size_t outer = std::exchange(scope_, ++scopeCount_);
    const Value result = readStatements('}');
    scope_ = outer;
    if (result) builder_.addReturn({result}, cursor_.since(cursor_.position() - 1));
    builder_.closeRegion(owner);
  }

  /// Bindings, then an expression, which is the result. Without a `closer` that ends them.
  Value readStatements(char closer) {
    const Nesting nesting(depth_);
    Value result;
    while (closer != '\0' || !result) {
      skipTrivia(cursor_);
      if (cursor_.atEnd() || cursor_.rest().starts_with("def @")) {
        builder_.markTruncated();
        break;
      }
      if (closer != '\0' && cursor_.peek() == closer) {
        builder_.include(cursor_.take(1));
        break;
      }
      guarded([&] { result = readStatement(); });
    }
    return result;
  }

  /// Gives a value if the statement is a result.
  Value readStatement() {
    const size_t begin = cursor_.position();
    if (cursor_.eatWord("free_var")) {
      readParameter();
      cursor_.eat(";");
      return {};
    }
    std::string_view name = readBindingName(cursor_);
    Annotation declared;
    if (name.empty() && cursor_.eatWord("let")) {
      std::tie(name, declared) = readDeclaration();
      cursor_.expect("=");
    }
    const bool isWord = name.empty() && isLetter(cursor_.peek());
    if (isWord && !isExpressionWord()) throw Unreadable{"it is no Relay statement"};
    const Expression expression = readExpression();
    Node* node = expression.made;
    const bool isSequenced = endStatement(!name.empty() || (node && !node->regions.empty()));
    if (!name.empty()) {
      if (!node) node = &builder_.addAlias(expression.value, name);
      if (node->role == Role::Function) node->name = name;
      declared.applyTo(*node);
      builder_.bindResult(name, *node);
      if (parseInteger(name.substr(1))) numbered_[name] = node->result();
    }
    if (node) builder_.define(*node, cursor_.since(begin));
    builder_.include(cursor_.since(begin));
    return name.empty() && !isSequenced ? expression.value : Value{};
  }

  /// Tells a call or a constructor from a line of prose.
  bool isExpressionWord() const {
    const std::string_view word = leading(cursor_.rest(), isNameChar);
    const std::string_view rest = cursor_.rest().substr(word.size());
    return isAnyOf(word, {"fn", "if", "match", "meta"}) || rest.starts_with('(') ||
           startsWithAny(trimLeft(rest), {"}", "/*"});
  }

  /// Tells whether a ";" ends it. What `isSurelyIr` is not given up for what follows it, such as
  /// the type errors that TVM prints in place.
  bool endStatement(bool isSurelyIr) {
    if (cursor_.eat(";")) return true;
    cursor_.skipBlanks();
    if (isSurelyIr || cursor_.atEnd() || contains("\n})", cursor_.rest().substr(0, 1)))
      return false;
    throw Unreadable{"something follows the expression"};
  }

  /// An expression inside another.
  Value readOperand() {
    skipTrivia(cursor_);
    const size_t begin = cursor_.position();
    return settle(readExpression(), begin);
  }

  Value settle(const Expression& expression, size_t begin) {
    if (expression.made) builder_.define(*expression.made, cursor_.since(begin));
    return expression.value;
  }

  Expression readExpression() {
    const Nesting nesting(depth_);
    skipTrivia(cursor_);
    const size_t begin = cursor_.position();
    Expression expression = readPrimary();
    while (true) {
      const Annotation annotation = readAnnotation(cursor_);
      if (expression.made) annotation.applyTo(*expression.made);
      if (cursor_.peek() == '(') {
        expression = readCall(kCall, begin, settle(expression, begin));
      } else if (cursor_.peek() == '.' && isDigit(cursor_.peek(1))) {
        const Value tuple = settle(expression, begin);
        cursor_.advance();
        const int64_t index = parseInteger(cursor_.takeWhile(isDigit)).value_or(0);
        expression = builder_.addItem(tuple, index, cursor_.since(begin));
      } else {
        return expression;
      }
    }
  }

  Expression readPrimary() {
    const size_t begin = cursor_.position();
    const char first = cursor_.peek();
    if (first == '%') return readVariable();
    if (first == '@') return readGlobal();
    if (first == '(') return readParentheses();
    if (first == '"') return addLiteral(cursor_.takeGroup());
    if (isDigit(first) || first == '-')
      return addLiteral(cursor_.takeWhile([](char c) { return isSymbolChar(c) || c == '+'; }));
    const std::string_view word = cursor_.takeWhile(isNameChar);
    if (!isLetter(charAt(word, 0))) throw Unreadable{"an expression was expected"};
    if (word == "fn") return readLiteralFunction(begin);
    if (word == "if") return readIf(begin);
    if (word == "match") return readMatch(begin);
    if (word == "meta") return readMeta(begin);
    if (cursor_.peek() == '(') return readCall(word, begin);
    return addLiteral(word);
  }

  /// "%a.0" is a variable if one has that name, and else a projection.
  Value readVariable() {
    const size_t begin = cursor_.position();
    std::string_view name = readName(cursor_);
    // The printer binds "%12" where it is first used, be that in a branch, and uses it anywhere.
    if (const auto known = numbered_.find(before(name, "."));
        known != numbered_.end() && !builder_.find(known->first))
      builder_.bind(known->first, known->second);
    for (std::string_view stem = name; !builder_.find(stem) && parseInteger(lastComponent(stem));) {
      stem = stem.substr(0, stem.rfind('.'));
      if (builder_.find(stem)) name = stem;
    }
    cursor_.seek(begin + name.size());
    const Value value = builder_.use(name);
    groups_.noteUse(value.node);
    return value;
  }

  Node& readGlobal() {
    const size_t begin = cursor_.position();
    const std::string_view name = readName(cursor_);
    const bool isCall = cursor_.peek() == '(';
    Node& node =
        isCall ? readCall(kCall, begin) : builder_.addValue(Role::Structure, "global", name);
    if (!isCall) node.name = name;
    node.callee = name.substr(1);
    return node;
  }

  Expression readParentheses() {
    const size_t begin = cursor_.position();
    cursor_.advance();
    skipTrivia(cursor_);
    if (Cursor ahead = cursor_; ahead.eatWord("let") || !readBindingName(ahead).empty()) {
      const Value result = readStatements(')');
      if (!result) return builder_.addValue(Role::Structure, kUnreadable, cursor_.since(begin));
      return result;
    }
    std::vector<Value> members;
    readList([&] { members.push_back(readOperand()); });
    const std::string_view text = cursor_.since(begin);
    if (members.size() == 1 && !trim(text.substr(0, text.size() - 1)).ends_with(','))
      return members[0];
    return builder_.addTuple(std::move(members), text);
  }

  Node& addLiteral(std::string_view text) {
    Node& constant = builder_.addValue(Role::Constant, "constant", text);
    constant.name = text;
    readAnnotation(cursor_).applyTo(constant);
    setConstantValue(constant, text);
    return constant;
  }

  Node& readMeta(size_t begin) {
    while (cursor_.peek() == '[') cursor_.takeGroup();
    Node& constant = builder_.addValue(Role::Constant, "constant", cursor_.since(begin));
    constant.name = cursor_.since(begin);
    return constant;
  }

  Node& readLiteralFunction(size_t begin) {
    Node& function = readFunction("fn", begin, {});
    function.results.emplace_back();
    groups_.noteLiteral(function, scope_);
    return function;
  }

  /// A `function` that is a value becomes the last operand.
  Node& readCall(std::string_view op, size_t begin, Value function = {}) {
    Node& call = builder_.create(Role::Op, op, cursor_.since(begin));
    call.results.emplace_back();
    cursor_.advance();
    readList([&] {
      if (!readAttribute(cursor_, call.attributes)) call.operands.push_back(readOperand());
    });
    const bool invokes = isAnyOf(op, {"vm.invoke_tvm_op", "memory.invoke_tvm_op", "vm.shape_func",
                                      "memory.shape_func", "call_lowered"}) &&
                         call.operands.size() >= 2;
    if (function) call.operands.push_back(function);
    if (invokes) function = call.operands[0];
    if (function) {
      const Node& callee = builder_.at(function.node);
      call.callee = callee.role == Role::Function ? callee.name : callee.callee;
      if (!op.ends_with("shape_func"))
        groups_.noteCall(call, function, scope_, cursor_.since(begin));
    }
    if (invokes) builder_.traceWrites(call);
    builder_.place(call);
    return call;
  }

  Node& startControl(std::string_view op, size_t begin) {
    Node& node = builder_.create(Role::Op, op, cursor_.since(begin));
    node.results.emplace_back();
    node.operands = {readOperand()};
    return node;
  }

  Node& readIf(size_t begin) {
    Node& node = startControl("if", begin);
    builder_.openRegion("then_branch");
    readBody(node);
    builder_.openRegion("else_branch");
    if (cursor_.eatWord("else"))
      readBranch(node);
    else
      builder_.closeRegion(node);
    builder_.place(node);
    return node;
  }

  /// A body in braces or a bare expression, into the open region, which it closes.
  void readBranch(Node& owner) {
    skipTrivia(cursor_);
    if (cursor_.peek() == '{') return readBody(owner);
    const std::string_view text = cursor_.rest();
    builder_.addReturn({readOperand()}, text);
    builder_.closeRegion(owner);
  }

  Node& readMatch(size_t begin) {
    cursor_.eat("?");
    Node& node = startControl("match", begin);
    cursor_.expect("{");
    while (skipTrivia(cursor_), !cursor_.atEnd() && !cursor_.eat("}")) {
      const std::string_view pattern = before(cursor_.restOfLine(), "=>");
      const size_t end = cursor_.position() + pattern.size();
      builder_.openRegion(trim(before(pattern, "(")));
      while (cursor_.position() < end) {
        if (cursor_.peek() == '%')
          readParameter();
        else
          cursor_.advance();
      }
      cursor_.expect("=>");
      readBranch(node);
      cursor_.eat(",");
    }
    builder_.place(node);
    return node;
  }

  DumpBuilder& builder_;
  Cursor cursor_;
  Groups groups_;
  size_t depth_ = 0;
  /// Numbers the body that is being read.
  size_t scope_ = 0;
  size_t scopeCount_ = 0;
  std::unordered_map<std::string_view, Value> numbered_;
};

}  // namespace
}  // namespace irscope::dumps::relay

void irscope::dumps::readRelay(DumpBuilder& builder) { relay::RelayReader(builder).readModule(); }
