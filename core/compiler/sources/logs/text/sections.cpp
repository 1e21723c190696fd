#include "core/compiler/sources/logs/text/sections.h"

#include <algorithm>

#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

std::string_view genericSymbol(std::string_view line) {
  return symbolAt(after(line, "sym_name = "));
}

}  // namespace

std::vector<Stretch> Section::ownText() const {
  std::vector<Stretch> own{text};
  own.reserve(children.size() + 1);
  for (const Section& child : children) {
    own.back().end = child.text.begin;
    own.push_back({child.text.end, text.end, child.endLine});
  }
  return own;
}

void Outliner::addMlir(const LogLine& line, std::string_view code) {
  last_ = line;
  if (open_.empty()) return addOutside(line, code);
  OpenSection& top = open_.back();
  if (top.depth == 1 && top.holdsSections && opensSection(line, code)) return;
  if (top.depth += braceStep(trimLeft(code)); top.depth > 0) return;
  if (top.section.symbol.empty()) top.section.symbol = unquote(genericSymbol(code));
  close();
}

void Outliner::addOutside(const LogLine& line, std::string_view code) {
  const std::string_view text = trimLeft(code);
  if (!isOfPass_) {
    if (looseDepth_ > 0 || !opensSection(line, code))
      looseDepth_ = std::max<int64_t>(0, looseDepth_ + braceStep(text));
  } else if (closed_.empty()) {
    if (aliases_.empty() && isAliasDefinition(text))
      aliases_.push_back({line.begin, line.end, line.number});
    if (!aliases_.empty()) aliases_.back().end = line.begin;
    opensSection(line, code);
  } else if (Section& op = closed_.back(); op.text.end == line.begin && isAliasDefinition(text)) {
    if (aliases_.empty() || aliases_.back().end != line.begin)
      aliases_.push_back({line.begin, line.end, line.number});
    aliases_.back().end = op.text.end = line.end;
    op.endLine = line.number + 1;
  }
}

/// If the line opens something of the sort that passes run on.
bool Outliner::opensSection(const LogLine& line, std::string_view code) {
  const std::string_view text = trimLeft(code);
  const std::string_view op = lastComponent(unquote(symbolAt(text)));
  const bool hasBody = text.ends_with('{');
  if (op.empty() || (!hasBody && op != "func")) return false;
  const std::string_view symbol =
      text[0] == '"' ? genericSymbol(text) : symbolAt(after(before(before(text, "("), "{"), "@"));
  if (symbol.empty() && !isAnyOf(op, {"module", "func", "initializer"})) return false;
  open(line, code, op, symbol);
  if (open_.size() == 1 && !aliases_.empty()) open_.back().section.text = aliases_.front();
  if (!hasBody) close();
  return true;
}

void Outliner::addLlvm(const LogLine& line, std::string_view code) {
  last_ = line;
  const std::string_view text = trimLeft(code);
  if (!open_.empty()) {
    if (startsWithAny(text, {"}", "# End machine code"})) close();
  } else if (startsWithAny(text, {"define ", "# Machine code for function "})) {
    open(line, code, "func", symbolAt(after(text, text[0] == '#' ? "function " : "@")));
  }
}

void Outliner::open(const LogLine& line, std::string_view code, std::string_view op,
                    std::string_view symbol) {
  open_.push_back({{.op = std::string(op),
                    .symbol = std::string(unquote(symbol)),
                    .text = {line.begin, line.end, line.number},
                    .headLine = line.number,
                    .indent = static_cast<uint32_t>(leading(code, isSpace).size())},
                   !isAnyOf(op, {"func", "initializer"}) && open_.size() < kMaxNesting});
}

void Outliner::close() {
  Section section = std::move(open_.back().section);
  open_.pop_back();
  section.text.end = last_.end;
  section.endLine = last_.number + 1;
  (open_.empty() ? closed_ : open_.back().section.children).push_back(std::move(section));
}

std::vector<Section> Outliner::finish() {
  while (!open_.empty()) {
    open_.back().section.isCutOff = true;
    close();
  }
  return std::move(closed_);
}

}  // namespace irscope::dumps
