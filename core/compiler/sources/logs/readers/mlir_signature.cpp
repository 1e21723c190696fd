#include "core/compiler/sources/logs/readers/mlir_signature.h"

#include <algorithm>

#include "core/compiler/syntax/literals.h"

namespace irscope::dumps::mlir {
namespace {

using Kind = Token::Kind;
using Tokens = std::span<const Token>;

constexpr size_t kLongestEncoding = 120;
constexpr size_t kLongestSyntax = 400;
/// Two compilations often differ only deep in a device's description.
constexpr size_t kLongestDeclaration = 8000;

/// A quantised type is taken for the type that stores it.
DType elementTypeOf(std::string_view text) {
  if (text.starts_with("!quant.")) text = leading(after(text, "<"), isWordChar);
  return text == "complex<f32>" ? DType::C64 : parseElementType(leading(text, isWordChar));
}

/// "1x?x3xf32, layout".
Type parseShaped(std::string_view text) {
  if (text.starts_with("*x")) return Type::unranked(elementTypeOf(text.substr(2)));
  Dims dims;
  while (isDigit(charAt(text, 0)) || startsWithAny(text, {"?", "["})) {
    dims.push_back(parseExtent(trim(before(text, "x"))));
    text = trimLeft(after(text, "x"));
  }
  Type type = Type::tensor(elementTypeOf(text), std::move(dims));
  const std::string_view rest = text.substr(leading(text, isWordChar).size());
  if (!rest.empty() && type.dtype != DType::C64)
    type.text = abridged(rest[0] == ',' ? rest.substr(1) : text, kLongestEncoding);
  return type;
}

/// "[1,?,3],f32".
Type parseTorchTensor(std::string_view text) {
  const DType dtype = elementTypeOf(trim(text.substr(text.rfind(',') + 1)));
  if (!text.starts_with('[')) return Type::unranked(dtype);
  Dims dims;
  for (const std::string_view extent : splitList(enclosed(text, '[')))
    dims.push_back(parseExtent(extent));
  return Type::tensor(dtype, std::move(dims));
}

bool isType(std::string_view text) {
  const std::string_view name = leading(text, isWordChar);
  return text.starts_with('!') ||
         isAnyOf(name, {"tensor", "memref", "vector", "tuple", "complex", "none"}) ||
         (name == text && !text.starts_with("pred") && parseElementType(text) != DType::Unknown) ||
         (text.starts_with('i') && parseInteger(text.substr(1)));
}

size_t findLast(Tokens tokens, Words words) {
  for (size_t i = tokens.size(); i-- > 0;)
    if (isAnyOf(tokens[i].text, words)) return i;
  return kNowhere;
}

/// The comma-separated types that `tokens` start with. IREE follows a type with its sizes in
/// braces, and writes "%operand as type" for a result that is tied to an operand.
std::vector<std::string_view> leadingTypes(Tokens tokens) {
  if (!tokens.empty() && tokens[0].text.starts_with('(')) {
    std::vector<std::string_view> types = splitList(enclosed(tokens[0].text, '('));
    for (std::string_view& type : types)
      if (contains(type, " as ")) type = after(type, " as ");
    return types;
  }
  std::vector<std::string_view> types;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool isTied = token.kind == Kind::Value;
    if (isTied && i + 1 < tokens.size() && tokens[i + 1].text == "as") {
      ++i;
    } else if (isTied || (token.kind == Kind::Word && isType(token.text))) {
      types.push_back(token.text);
    } else if (token.text != "," && !token.text.starts_with("{%")) {
      break;
    }
  }
  return types;
}

std::vector<std::string_view> printedResultTypes(Tokens tokens) {
  const size_t colon = findLast(tokens, {":"});
  const size_t arrow = findLast(tokens, {"->"});
  const size_t conversion = findLast(tokens, {"to", "into"});
  const size_t outs = findLast(tokens, {"outs"});
  const auto typesAfter = [&](size_t at) {
    return at == kNowhere ? std::vector<std::string_view>{} : leadingTypes(tokens.subspan(at + 1));
  };
  std::vector<std::string_view> types = typesAfter(arrow);
  if (!types.empty() && colon != kNowhere && colon > arrow && !isType(types[0])) types.clear();
  if (types.empty() && conversion > colon) types = typesAfter(conversion);
  // A constant may give its type first, and then its value with a type of its own.
  if (types.empty() && !tokens.empty() && tokens[0].text == ":") types = typesAfter(0);
  if (types.empty()) types = typesAfter(colon);
  if (types.empty() && outs != kNowhere && outs + 1 < tokens.size())
    types = splitList(after(enclosed(tokens[outs + 1].text, '('), ":"));
  for (size_t i = 0; i < tokens.size(); ++i)
    if (tokens[i].text == "=>") std::ranges::copy_if(typesAfter(i), back_inserter(types), isType);
  if (types.empty() && !tokens.empty() && isAnyOf(tokens[0].text, {"true", "false"})) return {"i1"};
  return types;
}

/// Some ops print only the type of their operand.
Type impliedResultType(std::string_view op, Type printed) {
  const std::string_view name = lastComponent(op);
  const std::string_view dialect = op == name ? "std" : before(op, ".");
  if (!isAnyOf(dialect, {"std", "arith", "tensor", "memref", "affine", "llvm"})) return printed;
  if (isAnyOf(name, {"dim", "rank"})) return parseType("index");
  if (printed.kind != TypeKind::Tensor) return printed;
  if (isAnyOf(name, {"load", "extract", "extract_element"}) && dialect != "llvm")
    return Type::tensor(printed.dtype, {});
  if (isAnyOf(name, {"cmpi", "cmpf", "icmp", "fcmp"})) printed.dtype = DType::Bool;
  return printed;
}

void setResultTypes(Node& node, Tokens tokens, Aliases& aliases, const TypeOfValue& typeOf) {
  // A dispatch ends with the signature of the region that counts its workgroups.
  if (node.op.starts_with("flow.dispatch."))
    tokens = tokens.first(std::min(findLast(tokens, {"count"}), tokens.size()));
  const std::vector<std::string_view> types = printedResultTypes(tokens);
  const size_t count = node.results.size();
  for (size_t i = 0; i < count && !types.empty(); ++i) {
    // Operands' types come first where both are listed, and one type may serve all results.
    const size_t index = types.size() >= count ? types.size() - count + i
                         : types.size() == 1   ? 0
                                               : i;
    if (index < types.size() && isType(types[index]))
      node.results[i].type = impliedResultType(node.op, parseType(aliases.expand(types[index])));
    else if (index < types.size() && types[index].starts_with('%'))
      node.results[i].type = typeOf(before(types[index], "{"));
  }
}

/// Values are left out, since their numbers change from dump to dump.
std::string withoutValues(std::string_view text) {
  std::string result;
  for (size_t at = 0; (at = text.find_first_of("%^")) != kNowhere;) {
    result += text.substr(0, at + 1);
    text.remove_prefix(at + 1);
    text.remove_prefix(leading(text, [](char c) { return isSymbolChar(c) || c == '#'; }).size());
  }
  return result += text;
}

void setAttribute(Node& node, std::string_view key, std::string_view value, Aliases& aliases) {
  std::string text = withoutValues(aliases.expand(value));
  // What a `linalg.generic` computes is read off these, so they stay whole.
  const bool isMap = isAnyOf(key, {"indexing_maps", "iterator_types"});
  node.attributes.set(unquote(key), isMap ? Attribute(std::move(text)) : parseAttribute(text));
}

void readDictionary(Node& node, std::string_view text, Aliases& aliases) {
  for (const std::string_view entry : splitList(enclosed(text, '{'))) {
    const std::string_view key = symbolAt(entry);
    if (!key.empty())
      setAttribute(node, key, contains(entry, "=") ? after(entry, "=") : "1", aliases);
  }
}

bool isDictionary(std::string_view text) {
  return startsWithAny(text, {"{", "<{"}) && !contains(before(text, "\""), "%");
}

/// The end of the value that starts at `first`: the tokens that touch, as in "[b, f]x[i, o]".
size_t valueEnd(Tokens tokens, size_t first) {
  size_t end = first + 1;
  while (end < tokens.size() && tokens[end].text != "," &&
         tokens[end - 1].text.end() == tokens[end].text.begin())
    ++end;
  return end;
}

/// Whether a token says something that the op's operands and result types do not.
bool isSyntax(const Node& node, Tokens tokens, size_t index) {
  const auto [kind, text] = tokens[index];
  // A function and a global have no results, so their types count.
  const bool declares = node.results.empty() && !node.isOp() && node.role != Role::Terminator;
  if (kind == Kind::Word)
    return isType(text) ? declares
                        : !isAnyOf(text, {"ins", "outs", "to", "into", "attributes", "loc"});
  if (kind != Kind::Group) return false;
  if (text.starts_with('[') || (text.starts_with('(') && isDigit(charAt(text, 1)))) return true;
  if (index == 0 || contains(text, "%") || text == "()") return false;
  const Token& ahead = tokens[index - 1];
  return declares
             ? ahead.text != "loc"
             : ahead.kind == Kind::Word && ahead.text.end() == text.begin() && ahead.text != "loc";
}

void setAttributes(Node& node, Tokens tokens, Aliases& aliases) {
  std::string syntax;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const auto [kind, text] = tokens[i];
    if (isDictionary(text)) {
      readDictionary(node, text, aliases);
    } else if (kind == Kind::Word && isLetter(text[0]) && !isType(text) && i + 2 < tokens.size() &&
               tokens[i + 1].text == "=") {
      const size_t end = valueEnd(tokens, i + 2);
      if (text == "window")
        readDictionary(node, tokens[i + 2].text, aliases);
      else
        setAttribute(node, text, spanning(tokens[i + 2].text, tokens[end - 1].text), aliases);
      i = end - 1;
    } else if (isSyntax(node, tokens, i)) {
      (syntax += withoutValues(aliases.expand(text))) += ' ';
    }
  }
  if (!syntax.empty())
    node.attributes.set("syntax",
                        abridged(syntax, node.isOp() ? kLongestSyntax : kLongestDeclaration));
}

}  // namespace

Type parseType(std::string_view text) {
  const std::string_view name = trim(before(text, "<"));
  const std::string_view arguments = trim(enclosed(text, '<'));
  if (isAnyOf(name, {"tensor", "memref", "vector"})) return parseShaped(arguments);
  if (isAnyOf(name, {"!torch.vtensor", "!torch.tensor"})) return parseTorchTensor(arguments);
  if (name.ends_with("dispatch.tensor")) {
    const std::string_view tensor = after(arguments, ":");
    return parseShaped(tensor.starts_with("tensor<") ? enclosed(tensor, '<') : tensor);
  }
  const DType dtype = parseElementType(name);
  if (dtype == DType::Unknown) return otherType(before(text, "{%"));
  Type number = Type::tensor(dtype, {});
  number.isPlainNumber = true;
  return number;
}

void describeArgument(Node& argument, std::string_view text, Aliases& aliases) {
  Cursor cursor(text);
  if (!cursor.eat(":")) return;
  cursor.skipBlanks();
  const size_t begin = cursor.position();
  cursor.eat("!");
  cursor.takeWhile(isNameChar);
  if (cursor.peek() == '<') cursor.seek(bracketEnd(text, cursor.position()));
  if (const std::string_view type = cursor.since(begin); isType(type))
    argument.results[0].type = parseType(aliases.expand(type));
  cursor.skipBlanks();
  if (cursor.peek() == '{' && bracketEnd(cursor.restOfLine(), 0) != kNowhere)
    readDictionary(argument, cursor.rest(), aliases);
}

void describeOp(Node& node, Tokens tokens, Aliases& aliases, const TypeOfValue& typeOf) {
  if (!node.results.empty()) setResultTypes(node, tokens, aliases, typeOf);
  setAttributes(node, tokens, aliases);
}

}  // namespace irscope::dumps::mlir
