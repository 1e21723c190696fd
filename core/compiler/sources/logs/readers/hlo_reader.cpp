#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/syntax/literals.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"

namespace irscope::dumps {
namespace {

/// Long lists carry comments such as "/*index=5*/".
std::string_view withoutIndex(std::string_view item) {
  return item.starts_with("/*") ? trim(after(item, "*/")) : item;
}

/// "f32[1,<=8,?]{1,0}", or a tuple.
Type parseShape(std::string_view text, size_t& depth) {
  const Nesting nesting(depth);
  if (text.starts_with('(')) {
    Type tuple{.kind = TypeKind::Tuple};
    for (const std::string_view member : splitList(enclosed(text, '(')))
      tuple.members.push_back(parseShape(withoutIndex(member), depth));
    return tuple;
  }
  const std::string_view element = leading(text, isWordChar);
  if (isAnyOf(element, {"token", "opaque"})) return otherType(element);
  Dims dims;
  for (const std::string_view extent : splitList(enclosed(text, '[')))
    dims.push_back(parseExtent(extent));
  return Type::tensor(parseElementType(element), std::move(dims));
}

std::string_view bareName(std::string_view name) { return name.substr(name.starts_with('%')); }

Role roleOf(std::string_view opcode) {
  if (opcode == "constant") return Role::Constant;
  return isAnyOf(opcode, {"tuple", "get-tuple-element"}) ? Role::Structure : Role::Op;
}

class HloReader {
 public:
  explicit HloReader(DumpBuilder& builder) : builder_(builder), cursor_(builder.code()) {}

  void readModule() {
    while (!cursor_.atEnd()) {
      const std::string_view line = trim(cursor_.takeLine());
      if (line.ends_with('{') && !line.starts_with("HloModule"))
        readComputation(line);
      else if (startsWithAny(line, {"%", "ROOT "}))
        readOrSkip(line);
      else if (line.starts_with("HloModule") || !hasComputation_)
        builder_.include(line);  // Tables of source locations come ahead of the code.
      else if (!line.empty())
        builder_.skip(line, "it is outside any computation");
    }
    if (!hasComputation_ && !root_ && trimLeft(builder_.code()).starts_with("HloModule"))
      builder_.markTruncated();
  }

 private:
  void readComputation(std::string_view header) {
    Node& function = builder_.create(Role::Function, "computation", header);
    Cursor words(header);
    const bool isEntry = words.eatWord("ENTRY");
    const std::string_view name = symbolAt(bareName(trimLeft(words.rest())));
    function.name = name;
    if (isEntry) builder_.markEntry(name);
    builder_.openRegion("body", true);
    builder_.include(header);
    hasComputation_ = true;
    root_ = last_ = {};

    std::string_view line;
    while (!cursor_.atEnd() && !(line = trim(cursor_.takeLine())).starts_with('}'))
      if (!line.empty() && !line.starts_with("//")) readOrSkip(withContinuation(line));
    if (line.starts_with('}')) {
      builder_.include(line);
      if (last_) builder_.addReturn({root_ ? root_ : last_}, line);
    } else {
      builder_.markTruncated();
    }
    builder_.closeFunction(function, header);
  }

  /// An attribute in JSON may take several lines.
  std::string_view withContinuation(std::string_view line) {
    if (!endsWithAny(line, {"{", "(", ","})) return line;
    while (!cursor_.atEnd() && !startsWithAny(trimLeft(cursor_.rest()), {"%", "ROOT ", "}\n"}) &&
           !contains(cursor_.restOfLine(), " = "))
      line = spanning(line, trimRight(cursor_.takeLine()));
    return line;
  }

  void readOrSkip(std::string_view line) {
    try {
      readInstruction(line);
    } catch (const Unreadable& problem) {
      builder_.skip(line, problem.reason);
      if (line.starts_with('%') && contains(line, " = "))
        builder_.bindResult(before(line, " = "),
                            builder_.addValue(Role::Structure, kUnreadable, line));
    }
  }

  /// "ROOT %name = shape opcode(operands), key=value".
  void readInstruction(std::string_view line) {
    Cursor cursor(line);
    const bool isRoot = cursor.eatWord("ROOT");
    cursor.skipBlanks();
    const std::string_view name =
        cursor.takeWhile([](char c) { return isSymbolChar(c) || c == '%'; });
    cursor.expect("=");
    cursor.skipBlanks();
    const size_t shapeBegin = cursor.position();
    cursor.takeWhile(isWordChar);
    while (cursor.peek() == '(' || cursor.peek() == '[' || cursor.peek() == '{') cursor.takeGroup();
    Type type = parseShape(cursor.since(shapeBegin), depth_);
    cursor.skipBlanks();
    const std::string_view opcode = cursor.takeWhile(isSymbolChar);
    if (name.empty() || opcode.empty() || cursor.peek() != '(')
      throw Unreadable{"it is no HLO instruction"};
    const std::string_view operands = enclosed(cursor.takeGroup(), '(');

    Node& node = opcode == "parameter"
                     ? builder_.addArgument(name, std::move(type), line)
                     : addInstruction(name, opcode, std::move(type), operands, line);
    for (const std::string_view attribute : splitList(cursor.rest()))
      readAttribute(node, before(attribute, "="), after(attribute, "="));
    last_ = node.result();
    if (isRoot) root_ = last_;
  }

  Node& addInstruction(std::string_view name, std::string_view opcode, Type type,
                       std::string_view operands, std::string_view line) {
    std::vector<Value> values;
    // An operand's shape may stand ahead of its name.
    if (opcode != "constant")
      for (const std::string_view operand : splitList(operands))
        values.push_back(builder_.use(withoutIndex(operand.substr(operand.rfind(' ') + 1))));
    Node& node = builder_.addValue(roleOf(opcode), opcode, line, std::move(values));
    node.results[0].type = std::move(type);
    if (opcode == "constant") setConstantValue(node, operands);
    builder_.bindResult(name, node);
    builder_.define(node, line);
    return node;
  }

  static void readAttribute(Node& node, std::string_view key, std::string_view value) {
    if (key == "metadata") {
      node.location.source = unquote(symbolAt(after(value, "op_name=")));
    } else if (isAnyOf(key, {"calls", "to_apply", "body", "true_computation"})) {
      node.callee = bareName(value);
    } else if (key == "window") {
      for (const std::string_view field : splitList(enclosed(value, '{'), ' '))
        node.attributes.set(before(field, "="), parseAttribute(asList(after(field, "="))));
    } else if (!value.empty() && !contains(value, "%")) {
      // Names of other instructions and computations are renumbered, and so are left out.
      node.attributes.set(key, parseAttribute(value));
    }
  }

  /// "1_1x1_1" becomes "[1,1,1,1]".
  static std::string asList(std::string_view text) {
    std::string list = "[";
    for (const char c : text) list += c == 'x' || c == '_' ? ',' : c;
    return list + "]";
  }

  DumpBuilder& builder_;
  Cursor cursor_;
  size_t depth_ = 0;
  bool hasComputation_ = false;
  Value root_;
  Value last_;
};

}  // namespace

void readHlo(DumpBuilder& builder) { HloReader(builder).readModule(); }

}  // namespace irscope::dumps
