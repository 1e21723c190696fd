#include "core/compiler/sources/logs/text/landmarks.h"

#include <algorithm>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

using Kind = Landmark::Kind;

/// No log prefix is longer.
constexpr size_t kLongestPrefix = 400;

struct Pattern {
  std::string_view text;
  Format format;
  Kind kind;
  /// What the line must go on to hold, so that prose about IR is not taken for it.
  std::string_view later = {};
};

constexpr Pattern kPatterns[] = {
    {"#[version = \"", Format::Relay, Kind::Opening},
    {"def @", Format::Relay, Kind::Function, "("},
    {"free_var %", Format::Relay, Kind::Variable},
    {"fn (%", Format::Relay, Kind::Function, "{"},
    {"fn () ", Format::Relay, Kind::Function, "{"},
    {"@I.ir_module", Format::Relax, Kind::Opening},
    {"@tvm.script.ir_module", Format::Relax, Kind::Opening},
    {"@ir_module", Format::Relax, Kind::Opening},
    {"@R.function", Format::Relax, Kind::Function},
    {"@relax.function", Format::Relax, Kind::Function},
    {"@T.prim_func", Format::Relax, Kind::Function},
    {"@Tx.prim_func", Format::Relax, Kind::Function},
    {"@tvm.script.tir", Format::Relax, Kind::Function},
    {"HloModule ", Format::Hlo, Kind::Opening},
    {"ENTRY ", Format::Hlo, Kind::Function, "{"},
    {"; ModuleID = ", Format::Llvm, Kind::Opening},
    {"# Machine code for function ", Format::Llvm, Kind::Function},
    {"define ", Format::Llvm, Kind::Function, " @"},
    {"\"builtin.module\"(", Format::Mlir, Kind::Module},
    {"\"module\"(", Format::Mlir, Kind::Module},
    {"\"func.func\"(", Format::Mlir, Kind::Function},
    {"module {", Format::Mlir, Kind::Module},
    {"module  {", Format::Mlir, Kind::Module},
    {"module @", Format::Mlir, Kind::Module, "{"},
    {"module attributes {", Format::Mlir, Kind::Module},
    {"func @", Format::Mlir, Kind::Function, "("},
    {"func private @", Format::Mlir, Kind::Function, "("},
    {"func public @", Format::Mlir, Kind::Function, "("},
};

std::optional<Landmark> match(std::string_view line, const Pattern& pattern) {
  size_t column = line.substr(0, kLongestPrefix).find(pattern.text);
  if (column == kNowhere) return std::nullopt;
  const std::string_view tail = line.substr(column + pattern.text.size());
  if (!contains(tail, pattern.later)) return std::nullopt;
  if (pattern.format == Format::Mlir && charAt(line, column - 1) == '.')
    while (isNameChar(charAt(line, column - 1))) --column;  // The dialect.
  const char previous = charAt(line, column - 1);
  if (isWordChar(previous) || previous == '`' || previous == '#') return std::nullopt;
  // Behind a prefix, only the whole opening line counts.
  const bool isPrefixed = !trim(line.substr(0, column)).empty();
  if (isPrefixed && !pattern.later.empty() && braceStep(trim(tail)) <= 0) return std::nullopt;
  if (isPrefixed && pattern.text[0] == '@' && !trim(before(tail, "(")).empty()) return std::nullopt;

  std::string_view symbol;
  if (pattern.text.ends_with('@') || pattern.text[0] == '#')
    symbol = symbolAt(tail);
  else if (pattern.format == Format::Llvm)
    symbol = symbolAt(after(tail, "@"));
  return Landmark{pattern.format, pattern.kind, column, symbol};
}

/// The format of a line that binds a name, by what follows the "=".
std::optional<Format> formatOfBinding(std::string_view line) {
  if (line.starts_with("let %")) return Format::Relay;
  const std::string_view value = after(line, " = ");
  const std::string_view word = leading(value, isNameChar);
  const char next = charAt(value, word.size());
  if (word.starts_with("R.") && next == '(') return Format::Relax;
  if (!startsWithAny(line, {"%", "ROOT "})) return std::nullopt;
  if (next == '[' && !contains(word, ".") && contains(value, "(")) return Format::Hlo;
  if (next == '(' && (line.ends_with(';') || contains(value, "ty="))) return Format::Relay;
  if (word == "fn") return Format::Relay;
  if (contains(value, " : ") && (next == '"' || contains(word, "."))) return Format::Mlir;
  if (isAnyOf(word, {"alloca", "load", "phi", "getelementptr", "icmp"})) return Format::Llvm;
  return std::nullopt;
}

/// Landmarks that are too plain to look for behind a log prefix.
std::optional<Landmark> matchAtStart(std::string_view line) {
  const std::string_view text = trim(line);
  const size_t column = text.data() - line.data();
  const std::string_view word = leading(text, isNameChar);
  if (isAliasDefinition(text) && !contains(text, "= !{"))
    return Landmark{Format::Mlir, Kind::Preamble, column};
  if (const auto format = formatOfBinding(text)) return Landmark{*format, Kind::Statement, column};
  if (!text.ends_with('{')) return std::nullopt;
  if (word == "type" && std::ranges::count(before(text, "["), ' ') <= 2)
    return Landmark{Format::Relay, Kind::Preamble, column};
  const std::string_view tail = text.substr(word.size());
  if (contains(word, ".") && startsWithAny(tail, {" @", " public @", " private @"}))
    return Landmark{Format::Mlir, Kind::Function, column, symbolAt(after(tail, "@"))};
  if (text.starts_with('%') && contains(text, ") -> ") && !contains(text, " = "))
    return Landmark{Format::Hlo, Kind::Function, column};
  return std::nullopt;
}

bool isDecoration(char c) { return isSpace(c) || contains("=-*#/:.<>[]", {&c, 1}); }

std::string_view undecorated(std::string_view text) {
  text.remove_prefix(leading(text, isDecoration).size());
  while (!text.empty() && isDecoration(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace

std::optional<DumpHeader> findHeader(std::string_view line) {
  constexpr std::string_view kMarker = "IR Dump ";
  const size_t marker = line.substr(0, kLongestPrefix).find(kMarker);
  if (marker == kNowhere) return std::nullopt;
  const std::string_view ahead = trimRight(line.substr(0, marker));
  std::string_view title = line.substr(marker + kMarker.size());
  if (!endsWithAny(ahead, {"//", "***", "---"}) ||
      !startsWithAny(title, {"After", "Before", "At Start"}))
    return std::nullopt;

  DumpHeader header;
  header.column = ahead.find_last_not_of("/*-;# ") + 1;
  header.column += leading(ahead.substr(header.column), isSpace).size();
  header.format = contains(ahead.substr(header.column), "//") ? Format::Mlir : Format::Llvm;
  title = trim(before(before(title, " //-"), " ***"));
  header.failed = contains(title, " Failed");
  header.function = unquote(symbolAt(header.format == Format::Mlir ? after(title, " operation: @")
                                                                   : after(title, " on ")));
  const bool isBefore = title.starts_with("Before");
  title = title.starts_with("At Start") ? "start" : after(title, " ");
  for (const std::string_view end : {" Failed", " (", ": ", " on "}) title = before(title, end);
  header.name = cat(isBefore ? "before " : "", title.empty() ? "pass" : title);
  return header;
}

std::string passNamedIn(std::string_view line) {
  line = trim(line.substr(0, kLongestPrefix));
  const std::string_view when = contains(line, "Before") ? "before " : "";
  for (const std::string_view marker : {"pass name: ", "PassInfo(", "Running pass "}) {
    std::string_view name = after(line, marker);
    if (marker.ends_with('(')) name = after(name, "name=\"");
    name = leading(name, isSymbolChar);
    if (!name.empty()) return cat(when, name);
  }
  if (contains(line, "PrintIR(")) {
    const std::string_view caption = enclosed(after(line, "PrintIR"), '(');
    return std::string(caption.empty() ? "PrintIR" : caption);
  }
  // A caption, not a sentence.
  const std::string_view caption = undecorated(line);
  if (std::ranges::count(caption, ' ') > 3 || line.ends_with('.')) return {};
  if (startsWithAny(caption, {"After ", "after "})) return std::string(after(caption, " "));
  if (startsWithAny(caption, {"Before ", "before "})) return cat("before ", after(caption, " "));
  return {};
}

std::optional<Landmark> findLandmark(std::string_view line) {
  if (const auto landmark = matchAtStart(line)) return landmark;
  if (startsWithAny(trimLeft(line), {"//", "%"})) return std::nullopt;
  std::optional<Landmark> first;
  for (const Pattern& pattern : kPatterns)
    if (const auto found = match(line, pattern); found && (!first || found->column < first->column))
      first = found;
  return first;
}

std::optional<TorchRecord> findTorchRecord(std::string_view line) {
  const std::string_view head = line.substr(0, kLongestPrefix);
  for (size_t at = 0; (at = head.find("__", at)) != kNowhere; at += 2) {
    const std::string_view artifact = leading(line.substr(at + 2), isWordChar);
    const std::string_view rest = line.substr(at + 2 + artifact.size());
    // Up to PyTorch 2.2 it is "torch._dynamo.output_graph.__graph_code: [DEBUG] text".
    if (charAt(line, at - 1) == '[' ? !rest.starts_with(']')
                                    : charAt(line, at - 1) != '.' || !rest.starts_with(": ["))
      continue;
    const std::string_view ahead = head.substr(0, at - 1);
    std::string_view id = ahead.substr(ahead.rfind('[') + 1);
    id = leading(id, [](char c) { return isDigit(c) || c == '/' || c == '!'; });
    const std::string_view text = after(rest, "]");
    return TorchRecord{artifact, contains(id, "/") ? id : "", text.substr(text.starts_with(' '))};
  }
  return std::nullopt;
}

bool isAliasDefinition(std::string_view line) {
  if (!startsWithAny(line, {"#", "!"}) || !isLetter(charAt(line, 1))) return false;
  return line.substr(1 + symbolAt(line.substr(1)).size()).starts_with(" = ");
}

int64_t braceBalance(std::string_view line) {
  if (!contains(line, "{") && !contains(line, "}")) return 0;
  int64_t balance = 0;
  for (size_t at = 0; at < line.size(); at = line[at] == '"' ? stringEnd(line, at) : at + 1) {
    if (line[at] == '/' && charAt(line, at + 1) == '/') break;
    balance += (line[at] == '{') - (line[at] == '}');
  }
  return balance;
}

int braceStep(std::string_view line) {
  if (line.empty()) return 0;
  return (line.back() == '{') - (line.front() == '}');
}

}  // namespace irscope::dumps
