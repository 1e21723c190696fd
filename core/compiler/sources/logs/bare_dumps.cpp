#include "core/compiler/sources/logs/bare_dumps.h"

#include <algorithm>

#include "core/compiler/sources/logs/text/excerpt.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {

namespace {

using Kind = Landmark::Kind;

/// TVM calls the function of nearly every module "main", so its first parameter has to tell.
std::string markOf(std::string_view function, std::string_view head) {
  if (function != "main") return std::string(function);
  return cat("main(", before(before(before(after(head, "("), ":"), " "), ")"));
}

}  // namespace

void BareDumps::add(const LogLine& line) {
  const std::string_view code =
      open_ ? line.text.substr(repeatedPrefix(line.text, open_->entry.prefix)) : line.text;
  if (trimLeft(code).empty()) return;
  if (open_ && (continuesScript(line, code) || continuesBody(line, code))) return;

  const auto landmark = findLandmark(code);
  if (landmark && landmark->kind != Kind::Statement) return addLandmark(line, *landmark, code);
  if (landmark && !fragment_) fragment_ = entryAt(line, *landmark);
  addOther(line, trimLeft(code));
}

/// Takes a line inside braces, unless it shows that the dump was cut off and another begins.
bool BareDumps::continuesBody(const LogLine& line, std::string_view code) {
  OpenDump& dump = *open_;
  if (dump.depth == 0 && !dump.awaitsResult) return false;
  const std::string_view text = trimLeft(code);
  if (isSpace(code[0])) {
    dump.isIndented = true;
  } else if (const auto landmark = text[0] == '%' ? std::nullopt : findLandmark(code)) {
    const bool mayNest =
        landmark->format == Format::Mlir
            ? !dump.isIndented && landmark->column == 0
            : landmark->kind == Kind::Variable || code.substr(landmark->column).starts_with("fn ");
    if (!mayNest && landmark->kind != Kind::Statement) return false;
  }
  dump.depth = std::max<int64_t>(0, dump.depth + braceBalance(text));
  dump.entry.text.end = line.end;
  const bool binds = text.ends_with(';') || text.starts_with("free_var") ||
                     (text[0] == '%' && contains(text, " = "));
  if (dump.depth == 0 && dump.awaitsResult && !binds) {
    dump.awaitsResult = false;
    dump.isComplete = true;
  }
  return true;
}

/// TVMScript has no braces: a dump runs on until a module begins or a function comes again.
bool BareDumps::continuesScript(const LogLine& line, std::string_view code) {
  if (open_->entry.format != Format::Relax) return false;
  const std::string_view text = trimLeft(code);
  if (text.starts_with("class ") && !open_->hasCode) {
    const std::string_view name = leading(text.substr(6), isWordChar);
    if (open_->entry.name.empty() && name != "Module") open_->entry.name = name;
    open_->hasCode = true;
  }
  if (decorator_ && text.starts_with("def ")) {
    const std::string name(leading(text.substr(4), isWordChar));
    // Local functions, which are indented further, may share a name.
    if (open_->symbols.contains(name) && code.size() - text.size() <= 4) open(*decorator_);
    open_->symbols.insert(name);
    open_->entry.marks.push_back(markOf(name, text));
    open_->hasCode = true;
    decorator_.reset();
  } else if (!isSpace(code[0]) || text[0] == '@') {
    return false;
  }
  open_->entry.text.end = line.end;
  return true;
}

bool BareDumps::startsAnew(const Landmark& landmark, std::string_view code) const {
  if (!open_ || open_->entry.format != landmark.format) return true;
  const OpenDump& dump = *open_;
  if (!dump.hasCode) return landmark.kind == Kind::Opening;
  if (landmark.format == Format::Mlir && landmark.kind == Kind::Preamble)
    return dump.isComplete && !contains(code, " = loc(");
  if (landmark.kind != Kind::Function) return true;
  if (landmark.format == Format::Relax || landmark.format == Format::Hlo) return false;
  return dump.isComplete || dump.symbols.contains(landmark.symbol) ||
         (landmark.format == Format::Relay && landmark.symbol.empty());
}

void BareDumps::addLandmark(const LogLine& line, Landmark landmark, std::string_view code) {
  const bool isPrefixed = !trim(code.substr(0, landmark.column)).empty();
  landmark.column += line.text.size() - code.size();
  if (isPrefixed) {
    const std::string_view prefix = line.text.substr(0, landmark.column);
    if (pass_.empty())
      notePass(std::string_view(lastOther_).substr(repeatedPrefix(lastOther_, prefix)));
    notePass(prefix);
  }
  if (landmark.format == Format::Relax && landmark.kind == Kind::Function)
    decorator_ = entryAt(line, landmark);
  if (startsAnew(landmark, code) || (isPrefixed && open_->hasCode))
    open(entryAt(line, landmark));
  else if (isPrefixed)
    open_->entry.prefix = line.text.substr(0, landmark.column);

  OpenDump& dump = *open_;
  dump.entry.text.end = line.end;
  const int64_t opened = std::max<int64_t>(0, braceBalance(line.text.substr(landmark.column)));
  dump.depth = landmark.format == Format::Relax ? 0 : opened;
  dump.awaitsResult = landmark.kind == Kind::Variable;
  if (landmark.kind == Kind::Preamble || landmark.kind == Kind::Opening) {
    // HLO's computations and LLVM's globals bear no landmark.
    dump.hasCode |= landmark.format == Format::Hlo || landmark.format == Format::Llvm;
    return;
  }
  dump.hasCode = true;
  dump.isComplete = landmark.kind == Kind::Module;
  if (landmark.symbol.empty()) return;
  dump.symbols.emplace(landmark.symbol);
  dump.entry.marks.push_back(landmark.format == Format::Relay ? markOf(landmark.symbol, code)
                                                              : std::string(landmark.symbol));
}

void BareDumps::notePass(std::string_view line) {
  const std::string pass = passNamedIn(line);
  if (pass.empty()) return;
  // Older TVM says "Before Running Pass:" on a line of its own.
  pass_ = pass_ == "before Running Pass" ? "before " + pass : pass;
  passLine_ = trim(line);
}

/// A line outside braces that bears no landmark.
void BareDumps::addOther(const LogLine& line, std::string_view code) {
  notePass(code);
  lastOther_ = line.text;
  if (!open_) return;
  OpenDump& dump = *open_;
  const Format format = dump.entry.format;
  const bool hasLooseLines = format != Format::Relay && format != Format::Mlir;
  const bool opensBody = format != Format::Relax && braceBalance(code) > 0 &&
                         (code.size() == 1 || hasLooseLines || !dump.isComplete);
  // A signature or a long alias may take several lines.
  const bool continuesLine = !dump.isComplete && isSpace(line.text[0]);
  if (hasLooseLines || opensBody || continuesLine ||
      startsWithAny(code, {"#[metadata]", "]>", "@"})) {
    dump.entry.text.end = line.end;
    dump.depth = opensBody;
  } else if (!code.starts_with("//") || code.starts_with("// -----")) {
    dump.isComplete = dump.hasCode;
  }
}

DumpEntry BareDumps::entryAt(const LogLine& line, const Landmark& landmark) const {
  return {.text = {line.begin, line.end, line.number},
          .prefix = std::string(line.text.substr(0, landmark.column)),
          .format = landmark.format,
          .name = pass_,
          .header = passLine_};
}

void BareDumps::open(DumpEntry entry) {
  close();
  open_ = OpenDump{.entry = std::move(entry)};
  pass_.clear();
  passLine_.clear();
  lastOther_.clear();
}

void BareDumps::close() {
  if (open_ && open_->hasCode) entries_.push_back(std::move(open_->entry));
  open_.reset();
}

std::vector<DumpEntry> BareDumps::finish(uint64_t fileSize, bool takesFragment) {
  close();
  if (entries_.empty() && fragment_ && takesFragment) {
    fragment_->text.end = fileSize;
    entries_.push_back(*fragment_);
  }
  return std::move(entries_);
}

}  // namespace irscope::dumps
