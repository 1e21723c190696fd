#include <algorithm>

#include "core/compiler/sources/logs/readers/mlir_signature.h"
#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/literals.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope::dumps::mlir {
namespace {

constexpr int64_t kMaxResults = 65536;

Role roleOf(std::string_view op, bool hasResults) {
  const std::string_view name = lastComponent(op);
  if (hasResults) {
    if (isAnyOf(name, {"constant", "const", "Constant", "Const", "const_shape", "const_size",
                       "pseudo_const", "pseudo_qconst", "NoValue", "no_value"}) ||
        startsWithAny(op, {"torch.constant.", "vm.const."}) || op.ends_with("tensor.literal"))
      return Role::Constant;
    const bool isStructure = isAnyOf(name, {"tuple", "get_tuple_element", "ListConstruct",
                                            "TupleConstruct", "TupleIndex", "TupleUnpack"});
    return isStructure ? Role::Structure : Role::Op;
  }
  if (isAnyOf(name, {"func", "initializer"}) || op == "vm.import") return Role::Function;
  if (isAnyOf(name, {"module", "executable"}) || op == "hal.executable.variant")
    return Role::Module;
  if (isAnyOf(name, {"global", "variable", "rodata"}) ||
      startsWithAny(op, {"vm.global.i", "vm.global.f", "vm.global.ref"}))
    return Role::Structure;
  const bool ends = endsWithAny(name, {"return", "Return", "yield", "Yield", "terminator"}) ||
                    isAnyOf(name, {"br", "cond_br", "br_table", "condition", "fetch", "unreachable",
                                   "module_end", "executable_end", "variant_end"});
  return ends ? Role::Terminator : Role::Op;
}

/// Of the text after an op's name: whether it is "@name(%argument: type) {", in whatever dialect.
bool opensFunction(std::string_view text) {
  const std::string_view symbol = after(before(text, "("), "@");
  const std::string_view first = before(after(text, "("), " ");
  return !symbol.empty() && symbol == symbolAt(symbol) && trim(text).ends_with('{') &&
         first.starts_with('%') && first.ends_with(':');
}

struct ResultName {
  std::string_view name;
  int64_t count = 1;
};

/// "%a, %b:2 =".
std::vector<ResultName> readResultNames(Cursor& cursor) {
  std::vector<ResultName> names;
  if (cursor.peek() != '%') return names;
  const std::string_view list = before(cursor.restOfLine(), "=");
  cursor.advance(list.size() + 1);
  for (const std::string_view item : splitList(list))
    names.push_back(
        {trim(before(item, ":")),
         std::clamp<int64_t>(parseInteger(after(item, ":")).value_or(1), 1, kMaxResults)});
  return names;
}

class MlirReader {
 public:
  MlirReader(DumpBuilder& builder, const MlirPart& part)
      : builder_(builder),
        cursor_(builder.code().substr(0, part.end)),
        aliases_(part.aliases),
        withLocations_(part.withLocations) {
    cursor_.seek(part.begin);
  }

  void readModule() {
    while (readBlocks()) builder_.skip(cursor_.takeLine(), "a brace closes that was not opened");
  }

 private:
  /// Reads up to a "}", and tells whether there is one.
  bool readBlocks() {
    while (cursor_.skipWhitespace(), !cursor_.atEnd() && cursor_.peek() != '}') {
      if (cursor_.rest().starts_with("//"))
        cursor_.takeLine();
      else if (cursor_.rest().starts_with("{-#"))
        builder_.include(cursor_.take(before(cursor_.rest(), "#-}").size() + 3));
      else if (isAliasDefinition(cursor_.rest()))
        builder_.include(takeAliasDefinition(cursor_));
      else if (cursor_.peek() == '^')
        readLabel();
      else
        readOpOrSkip();
    }
    return !cursor_.atEnd();
  }

  void readLabel() {
    const size_t begin = cursor_.position();
    cursor_.advance();
    cursor_.takeWhile(isSymbolChar);
    builder_.openBlock(cursor_.since(begin));
    if (cursor_.peek() == '(') {
      const std::string_view arguments = enclosed(cursor_.restOfLine(), '(');
      for (const std::string_view argument : splitList(arguments))
        addArgument(trim(before(argument, ":")), argument);
      cursor_.advance(std::min(arguments.size() + 2, cursor_.restOfLine().size()));
    }
    cursor_.eat(":");
    builder_.include(cursor_.since(begin));
  }

  /// `context` holds the name, and goes on with its type or its initial value.
  void addArgument(std::string_view name, std::string_view context) {
    const std::string_view rest = context.substr(name.data() + name.size() - context.data());
    Type type;
    if (rest.starts_with(" = %"))
      if (const Value initial = builder_.find(rest.substr(3, 1 + symbolAt(rest.substr(4)).size())))
        type = builder_.type(initial);
    describeArgument(builder_.addArgument(name, std::move(type), name), rest, aliases_);
  }

  void readOpOrSkip() {
    const Cursor start = cursor_;
    const auto checkpoint = builder_.checkpoint();
    try {
      readOp();
    } catch (const Unreadable& problem) {
      builder_.rollBack(checkpoint);
      cursor_ = start;
      skipOp(problem.reason);
    }
  }

  void skipOp(std::string_view reason) {
    Cursor names = cursor_;
    const bool isOp = startsOp(cursor_.restOfLine());
    const size_t begin = cursor_.position();
    int64_t depth = braceStep(trim(cursor_.takeLine()));
    while (isOp && depth > 0 && !cursor_.atEnd()) depth += braceStep(trim(cursor_.takeLine()));
    builder_.skip(cursor_.since(begin), reason);
    if (!isOp) return;
    if (cursor_.atEnd()) builder_.markTruncated();
    if (names.peek() != '%') return;
    Node& standIn = builder_.create(Role::Structure, kUnreadable, cursor_.since(begin));
    addResults(standIn, readResultNames(names));
    builder_.place(standIn);
  }

  void readOp() {
    const Nesting nesting(depth_);
    const size_t begin = cursor_.position();
    if (!startsOp(cursor_.restOfLine())) throw Unreadable{"it is no MLIR op"};
    const std::vector<ResultName> results = readResultNames(cursor_);
    cursor_.skipBlanks();
    const std::string_view op = unquote(cursor_.take(symbolAt(cursor_.rest()).size()));
    if (op.empty()) throw Unreadable{"the name of an op is missing"};
    Node& node = builder_.create(roleOf(op, !results.empty()), op, cursor_.since(begin));
    if (results.empty() && opensFunction(cursor_.restOfLine())) node.role = Role::Function;

    const size_t lineStart = builder_.code().substr(0, begin).rfind('\n') + 1;
    OpScanner scanner(cursor_, begin - lineStart);
    readOperandsAndRegions(node, scanner);
    addResults(node, results);
    const std::span<const Token> tokens = withoutLocation(node, scanner.tokens());
    describeOp(node, tokens, aliases_, [this](std::string_view name) {
      const Value tied = builder_.find(before(name, "#")) ? use(name) : Value();
      return tied ? builder_.type(tied) : Type();
    });
    refine(node, tokens);
    if (node.role == Role::Module && computes(node.body())) node.role = Role::Function;
    builder_.place(node);
    builder_.define(node, cursor_.since(begin));
  }

  /// Gives the node the location that its tokens end with.
  std::span<const Token> withoutLocation(Node& node, std::span<const Token> tokens) {
    if (tokens.size() < 2 || tokens[tokens.size() - 2].text != "loc") return tokens;
    if (withLocations_) {
      const SourceLocation& location = aliases_.locationOf(enclosed(tokens.back().text, '('));
      node.location.source = location.source;
      node.location.trail = location.trail;
      node.authorship = location.authorship;
    }
    return tokens.first(tokens.size() - 2);
  }

  /// A module that holds ops with results is shown as a function.
  bool computes(const Block& block) {
    return std::ranges::any_of(block.nodes, [&](NodeId id) {
      return builder_.at(id).isOp() && !builder_.at(id).results.empty();
    });
  }

  /// A name that is not bound, ahead of a region, is an argument of that region.
  void readOperandsAndRegions(Node& node, OpScanner& scanner) {
    std::vector<std::string_view> arguments;
    for (bool hasRegion = true; hasRegion;) {
      hasRegion = scanToRegion(node, scanner);
      // Both regions of a `while` take the arguments that stand ahead of the first.
      if (!node.op.ends_with("hlo.while")) arguments.clear();
      const bool isSignature = node.role == Role::Function;
      for (const std::string_view name : scanner.names()) {
        if (name[0] == '^')
          builder_.addSuccessor(name);
        else if (isSignature || (hasRegion && !builder_.find(before(name, "#"))))
          arguments.push_back(name);
        else
          node.operands.push_back(use(name));
      }
      if (hasRegion) readRegion(node, arguments);
    }
    if (node.regions.empty() && (node.role == Role::Function || node.role == Role::Module)) {
      builder_.openRegion("body");
      builder_.closeRegion(node);
    }
  }

  /// A whole region is not given up for what follows it.
  bool scanToRegion(const Node& node, OpScanner& scanner) {
    const Cursor start = cursor_;
    try {
      return scanner.scan() == OpScanner::Stop::Region;
    } catch (const Unreadable& problem) {
      if (node.regions.empty()) throw;
      cursor_ = start;
      builder_.skip(cursor_.takeLine(), problem.reason);
      return false;
    }
  }

  void readRegion(Node& node, const std::vector<std::string_view>& arguments) {
    const bool isBranch = lastComponent(node.op) == "if" || lastComponent(node.op) == "If";
    const std::string name = isBranch ? (node.regions.empty() ? "then_branch" : "else_branch")
                             : node.regions.empty() ? "body"
                                                    : cat("region ", node.regions.size());
    builder_.openRegion(name, node.role == Role::Function);
    const std::string_view code = builder_.code();
    const std::string_view first = trimLeft(cursor_.rest());
    if (!first.starts_with('^') || !contains(before(first, ":"), "("))
      for (const std::string_view argument : arguments)
        if (!builder_.find(argument) || node.role == Role::Function)
          addArgument(argument, spanning(argument, code.substr(0, cursor_.position())));
    if (readBlocks())
      builder_.include(cursor_.take(1));
    else
      builder_.markTruncated();
    builder_.closeRegion(node);
  }

  /// "%0#1" is the second of the results that "%0" names.
  Value use(std::string_view name) {
    Value value = builder_.use(before(name, "#"));
    const int64_t index =
        value.index +
        std::clamp<int64_t>(parseInteger(after(name, "#")).value_or(0), 0, kMaxResults);
    if (index < std::ssize(builder_.at(value.node).results)) value.index = index;
    return value;
  }

  void addResults(Node& node, const std::vector<ResultName>& names) {
    if (!names.empty()) node.name = names[0].name;
    for (const auto& [name, count] : names) {
      builder_.bind(name, node.result(node.results.size()));
      for (int64_t i = 0; i < count; ++i)
        node.results.push_back({count == 1 ? std::string(name) : cat(name, '#', i)});
    }
  }

  /// Reads what only some sorts of op have: a name, a callee, a value.
  static void refine(Node& node, std::span<const Token> tokens) {
    const auto symbolToken = std::ranges::find_if(
        tokens, [](const Token& token) { return token.text.starts_with('@'); });
    std::string symbol(symbolToken == tokens.end() ? "" : symbolToken->text);
    for (const std::string_view key : {"sym_name", "callee"})
      if (const auto* named = std::get_if<std::string>(node.attributes.find(key))) symbol = *named;
    symbol = std::string(unquote(std::string_view(symbol).substr(symbol.rfind('@') + 1)));

    const std::string_view name = lastComponent(node.op);
    if (node.role == Role::Constant) {
      readValue(node, tokens);
    } else if (node.isOp() &&
               (contains(name, "call") || isAnyOf(name, {"dispatch", "launch_func"}))) {
      node.callee = symbol;
    } else if (!node.isOp() && node.role != Role::Terminator && node.results.empty()) {
      node.name = symbol.empty() ? name : symbol;
    }
    if (const auto* layer = std::get_if<std::string>(node.attributes.find("onnx_node_name")))
      node.location.source = *layer;
  }

  static void readValue(Node& constant, std::span<const Token> tokens) {
    const auto value = std::ranges::find_if(tokens, [](const Token& token) {
      return token.text.starts_with("dense<") || parseReal(token.text) ||
             isAnyOf(token.text, {"true", "false"});
    });
    if (value == tokens.end()) return;
    const bool hasType = tokens.end() - value > 2 && value[1].text == ":";
    setConstantValue(constant, spanning(value->text, value[hasType ? 2 : 0].text));
    constant.attributes.erase("syntax");
  }

  DumpBuilder& builder_;
  Cursor cursor_;
  Aliases& aliases_;
  bool withLocations_;
  size_t depth_ = 0;
};

}  // namespace
}  // namespace irscope::dumps::mlir

void irscope::dumps::readMlir(DumpBuilder& builder, const MlirPart& part) {
  mlir::MlirReader(builder, part).readModule();
}

void irscope::dumps::readMlir(DumpBuilder& builder) {
  mlir::Aliases aliases(builder.code());
  readMlir(builder, {0, builder.code().size(), aliases, true});
}
