#include <algorithm>

#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/syntax/literals.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

constexpr std::string_view kMachineFunction = "# Machine code for function ";

/// With its `%` or `@`.
std::string_view nameAt(std::string_view text) {
  return text.substr(0, text.empty() ? 0 : 1 + symbolAt(text.substr(1)).size());
}

std::string_view withoutComment(std::string_view line) {
  for (size_t at = 0; (at = line.find_first_of(";\"", at)) != kNowhere; at = stringEnd(line, at))
    if (line[at] == ';') return trim(line.substr(0, at));
  return trim(line);
}

bool endsBlock(std::string_view opcode) {
  return isAnyOf(opcode, {"ret", "br", "switch", "indirectbr", "callbr", "resume", "catchswitch",
                          "catchret", "cleanupret", "unreachable"});
}

bool mayLackResult(std::string_view opcode) {
  return endsBlock(opcode) || isAnyOf(opcode, {"call", "invoke", "store", "fence"});
}

/// The first type that `text` names.
Type firstType(std::string_view text) {
  for (const std::string_view word : splitList(text, ' ')) {
    const std::string_view type = word.ends_with(',') ? word.substr(0, word.size() - 1) : word;
    const std::string_view name = leading(type, isWordChar);
    if (isAnyOf(name, {"ptr", "void", "half", "bfloat", "float", "double"}) ||
        (name.starts_with('i') && parseInteger(name.substr(1))) ||
        startsWithAny(type, {"<", "[", "{", "%"}))
      return otherType(type);
  }
  return {};
}

Type resultType(std::string_view opcode, std::string_view rest) {
  if (isAnyOf(opcode, {"alloca", "getelementptr"})) return otherType("ptr");
  if (isAnyOf(opcode, {"extractelement", "extractvalue", "shufflevector", "cmpxchg", "atomicrmw"}))
    return {};
  if (opcode.ends_with("cmp")) return contains(rest, "<") ? Type{} : otherType("i1");
  if (opcode == "select") return firstType(after(rest, ","));
  const bool converts =
      contains(rest, " to ") && !isAnyOf(opcode, {"call", "invoke", "load", "phi"});
  return firstType(converts ? after(rest, " to ") : rest);
}

/// Reads LLVM's IR, and the blocks of its machine IR, whose instructions stay text.
class LlvmReader {
 public:
  explicit LlvmReader(DumpBuilder& builder) : builder_(builder), cursor_(builder.code()) {}

  void readModule() {
    while (cursor_.skipWhitespace(), !cursor_.atEnd()) {
      const std::string_view line = trim(cursor_.restOfLine());
      if (line.starts_with(kMachineFunction))
        readMachineFunction();
      else if (line.starts_with("define "))
        readFunction();
      else if (!hasFunction_ && startsFragment(line))
        readFragment();
      else if (startsWithAny(line, {";", "@", "!", "%", "$", "declare ", "attributes ", "target ",
                                    "source_filename", "module asm"}))
        builder_.include(cursor_.takeLine());
      else
        builder_.skip(cursor_.takeLine(), "it is no LLVM definition");
    }
  }

 private:
  struct Instruction {
    Node* node;
    std::string_view operands;
  };

  static bool startsFragment(std::string_view line) {
    return startsWithAny(line, {"; Preheader:", "; Loop:", "Loop at depth"}) ||
           (line.starts_with('%') && !contains(line, "= type"));
  }

  Node& openFunction(std::string_view op, std::string_view name, std::string_view text) {
    Node& function = builder_.create(Role::Function, op, text);
    function.name = unquote(name);
    builder_.openRegion("body", true);
    builder_.include(text);
    hasFunction_ = true;
    return function;
  }

  void readFunction() {
    const std::string_view line = cursor_.takeLine();
    const std::string_view name = symbolAt(after(line, "@"));
    Node& function = openFunction("define", name, line);
    const std::string_view signature = after(line, "@").substr(name.size());
    for (const std::string_view parameter : splitList(enclosed(signature, '('))) {
      const std::string_view last = splitList(parameter, ' ').back();
      if (last.starts_with('%') && last != parameter)
        builder_.addArgument(last, firstType(parameter), parameter);
    }
    if (!readBlocks(false)) builder_.markTruncated();
    builder_.closeFunction(function, line);
  }

  /// The blocks that a loop pass prints, or instructions that were pasted on their own.
  void readFragment() {
    const std::string_view line = cursor_.restOfLine();
    Node& function = openFunction("define", "loop", line);
    builder_.expectUnboundNames();
    readBlocks(true);
    builder_.closeFunction(function, line);
  }

  /// Tells whether the closing brace came.
  bool readBlocks(bool isFragment) {
    std::vector<Instruction> instructions;
    bool isClosed = false;
    while (cursor_.skipWhitespace(), !cursor_.atEnd() && !isClosed) {
      if (startsWithAny(cursor_.rest(), {"define ", kMachineFunction})) break;
      const std::string_view line = cursor_.takeLine();
      const std::string_view code = withoutComment(line);
      const std::string_view label = symbolAt(code);
      if (line.starts_with("; <label>:"))
        builder_.openBlock(leading(after(line, ":"), isDigit));
      else if (!label.empty() && code.substr(label.size()) == ":")
        builder_.openBlock(label);
      else if (code == "}")
        isClosed = true;
      else if (!code.empty() && !code.starts_with("#dbg_") && !readInstruction(code, instructions))
        continue;
      builder_.include(line);
    }
    // Only now is every value known: a phi uses those of later blocks.
    for (const Instruction& instruction : instructions) resolve(instruction, isFragment);
    return isClosed;
  }

  bool readInstruction(std::string_view code, std::vector<Instruction>& instructions) {
    const std::string_view name = code.starts_with('%') ? nameAt(code) : "";
    Cursor words(code.substr(name.size()));
    const bool assigns = !name.empty() && words.eat("=");
    for (const std::string_view marker : {"tail", "musttail", "notail"}) words.eatWord(marker);
    words.skipBlanks();
    const std::string_view opcode = words.takeWhile(isWordChar);
    if (opcode.empty() || (!assigns && !mayLackResult(opcode))) {
      builder_.skip(code, "it is no LLVM instruction");
      return false;
    }
    const std::string_view operands = takeContinuation(words.rest());
    const bool ends = !assigns && endsBlock(opcode);
    Node& node = builder_.create(ends ? Role::Terminator : Role::Op, opcode, code);
    if (assigns) {
      node.results.push_back({.type = resultType(opcode, operands)});
      builder_.bindResult(name, node);
    }
    if (isAnyOf(opcode, {"call", "invoke"})) node.callee = calleeIn(operands);
    for (std::string_view rest = operands; !(rest = after(rest, "label %")).empty();)
      builder_.addSuccessor(symbolAt(rest));
    builder_.place(node);
    builder_.define(node, spanning(code, operands));
    instructions.push_back({&node, operands});
    return true;
  }

  /// A switch's cases, an invoke's targets and a landing pad's clauses have lines of their own.
  std::string_view takeContinuation(std::string_view text) {
    bool isListOpen = text.ends_with('[');
    while (!cursor_.atEnd()) {
      const std::string_view next = trim(cursor_.restOfLine());
      if (isListOpen ? !next.starts_with(']') && !contains(next, ", label %")
                     : !startsWithAny(next, {"to label", "catch ", "filter "}) && next != "cleanup")
        break;
      isListOpen &= !next.starts_with(']');
      text = spanning(text, withoutComment(cursor_.takeLine()));
    }
    return text;
  }

  static std::string_view calleeIn(std::string_view operands) {
    const std::string_view target = after(operands, "@");
    const std::string_view name = symbolAt(target);
    return charAt(target, name.size()) == '(' ? unquote(name) : "";
  }

  /// Links the operands, and keeps the rest as "syntax", without the numbers that passes renumber.
  void resolve(const Instruction& instruction, bool isFragment) {
    std::string syntax;
    std::string_view text = before(instruction.operands, ", !");
    for (size_t at = 0; (at = text.find_first_of("%!#")) != kNowhere;) {
      const std::string_view ahead = text.substr(0, at);
      const std::string_view name = nameAt(text.substr(at));
      text.remove_prefix(at + name.size());
      const bool isBlock =
          ahead.ends_with("label ") || (instruction.node->op == "phi" && text.starts_with(" ]"));
      const bool isType = startsWithAny(unquote(name.substr(1)), {"struct.", "class.", "union."});
      if (name[0] == '%' && !isBlock && (builder_.find(name) || (isFragment && !isType)))
        instruction.node->operands.push_back(builder_.use(name));
      syntax += cat(ahead, isType ? name : name.substr(0, 1));
    }
    instruction.node->attributes.set("syntax", abridged(syntax += text));
  }

  void readMachineFunction() {
    const std::string_view first = cursor_.takeLine();
    Node& function =
        openFunction("machine function", symbolAt(after(first, kMachineFunction)), first);
    bool isClosed = false;
    bool hasBlock = false;
    while (!isClosed && !cursor_.atEnd()) {
      const std::string_view line = trim(cursor_.takeLine());
      // After register allocation, a slot index such as "16B" leads each line.
      const std::string_view code =
          isDigit(charAt(line, 0)) ? trim(line.substr(leading(line, isWordChar).size())) : line;
      builder_.include(line);
      isClosed = line.starts_with("# End machine code");
      if (code.starts_with("bb.")) {
        builder_.openBlock(cat("bb.", leading(code.substr(3), isDigit)));
        hasBlock = true;
      } else if (code.starts_with("successors:")) {
        for (auto rest = before(code, ";"); !(rest = after(rest, "%")).empty();)
          builder_.addSuccessor(leading(rest, isNameChar));
      } else if (hasBlock && !isClosed && !code.empty() &&
                 !startsWithAny(code, {";", "liveins:"})) {
        addMachineInstruction(code);
      }
    }
    if (!isClosed) builder_.markTruncated();
    builder_.closeFunction(function, first);
  }

  void addMachineInstruction(std::string_view code) {
    const std::vector<std::string_view> words =
        splitList(contains(before(code, "::"), " = ") ? after(code, " = ") : code, ' ');
    const auto opcode = std::ranges::find_if(
        words, [](std::string_view word) { return std::ranges::any_of(word, isUpper); });
    Node& node =
        builder_.create(Role::Structure, opcode == words.end() ? "instruction" : *opcode, code);
    node.attributes.set("syntax", abridged(code));
    builder_.place(node);
    builder_.define(node, code);
  }

  DumpBuilder& builder_;
  Cursor cursor_;
  bool hasFunction_ = false;
};

}  // namespace

void readLlvm(DumpBuilder& builder) { LlvmReader(builder).readModule(); }

}  // namespace irscope::dumps
