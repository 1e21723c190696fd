#include "core/compiler/sources/logs/splicer.h"

#include <algorithm>
#include <unordered_set>

#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

using ExcerptPtr = std::shared_ptr<const Excerpt>;

Section sectionAt(const ExcerptPtr& excerpt, size_t first, size_t end, std::string_view op = {},
                  std::string_view symbol = {}) {
  return {std::string(op), std::string(unquote(symbol)), excerpt, first, end, first, end};
}

std::string_view genericSymbol(std::string_view line) {
  return symbolAt(after(line, "sym_name = "));
}

/// The section that an MLIR line opens, if it is of the sort that passes run on.
std::optional<Section> mlirSectionAt(const ExcerptPtr& excerpt, size_t index) {
  const std::string_view line = trim(excerpt->codeLine(index));
  const std::string_view name = symbolAt(line);
  const std::string_view op = lastComponent(unquote(name));
  const bool opens = line.ends_with('{');
  if (op.empty() || (!opens && op != "func")) return std::nullopt;
  const std::string_view symbol =
      line[0] == '"' ? genericSymbol(line) : symbolAt(after(before(before(line, "("), "{"), "@"));
  if (symbol.empty() && !isAnyOf(op, {"module", "func", "initializer"})) return std::nullopt;
  Section section = sectionAt(excerpt, index, opens ? excerpt->lineCount() : index + 1, op, symbol);
  section.isCutOff = opens;
  return section;
}

/// Finds the end and the children of a section whose first line opens a brace.
void outline(Section& section, size_t nesting) {
  const Excerpt& excerpt = *section.excerpt;
  int64_t depth = 1;
  for (size_t index = section.first + 1; index < excerpt.lineCount(); ++index) {
    const std::string_view line = trim(excerpt.codeLine(index));
    auto child = depth == 1 && section.op != "func" && nesting < kMaxNesting
                     ? mlirSectionAt(section.excerpt, index)
                     : std::nullopt;
    if (child) {
      if (child->isCutOff) outline(*child, nesting + 1);
      index = child->end - 1;
      section.children.push_back(std::move(*child));
    } else if (depth += braceStep(line); depth == 0) {
      if (section.symbol.empty()) section.symbol = unquote(genericSymbol(line));
      section.end = section.slotEnd = index + 1;
      section.isCutOff = false;
      return;
    }
  }
}

/// A pass prints one op, with its aliases around it. What follows is other output.
std::vector<Section> mlirSections(const ExcerptPtr& excerpt) {
  const auto isAlias = [&](size_t at) { return isAliasDefinition(trim(excerpt->codeLine(at))); };
  size_t firstAlias = kNowhere;
  for (size_t index = 0; index < excerpt->lineCount(); ++index) {
    if (firstAlias == kNowhere && isAlias(index)) firstAlias = index;
    auto section = mlirSectionAt(excerpt, index);
    if (!section) continue;
    if (section->isCutOff) outline(*section, 0);
    section->first = std::min(firstAlias, index);
    while (section->end < excerpt->lineCount() && isAlias(section->end)) ++section->end;
    return {std::move(*section)};
  }
  return {};
}

std::vector<Section> llvmSections(const ExcerptPtr& excerpt) {
  std::vector<Section> functions;
  for (size_t index = 0; index < excerpt->lineCount(); ++index) {
    const std::string_view line = trim(excerpt->codeLine(index));
    const bool isOpen = !functions.empty() && functions.back().isCutOff;
    if (isOpen && startsWithAny(line, {"}", "# End machine code"})) {
      functions.back().end = functions.back().slotEnd = index + 1;
      functions.back().isCutOff = false;
    } else if (!isOpen && startsWithAny(line, {"define ", "# Machine code for function "})) {
      const auto symbol = symbolAt(after(line, line[0] == '#' ? "function " : "@"));
      functions.push_back(sectionAt(excerpt, index, excerpt->lineCount(), "func", symbol));
      functions.back().isCutOff = true;
    }
  }
  return functions;
}

size_t indentOf(const Excerpt& excerpt, size_t line) {
  return leading(excerpt.codeLine(line), isSpace).size();
}

void write(const Section& section, size_t indent, Excerpt& out) {
  const Excerpt& own = *section.excerpt;
  size_t next = section.first;
  for (const Section& child : section.children) {
    out.append(own, next, child.slotFirst, indent);
    const size_t wanted = indent + indentOf(own, child.slotFirst);
    write(child, wanted - std::min(wanted, indentOf(*child.excerpt, child.first)), out);
    next = child.slotEnd;
  }
  out.append(own, next, section.end, indent);
}

void collectNamesakes(std::vector<Section>& sections, const Section& part, size_t nesting,
                      std::vector<Section*>& found) {
  if (nesting > kMaxNesting) return;
  for (Section& section : sections) {
    if (section.op == part.op && section.symbol == part.symbol) found.push_back(&section);
    if (section.op != part.op || part.op == "module")
      collectNamesakes(section.children, part, nesting + 1, found);
  }
}

size_t sharedChildren(const Section& a, const Section& b) {
  std::unordered_set<std::string_view> symbols;
  for (const Section& child : a.children) {
    symbols.insert(child.symbol);
    for (const Section& grandchild : child.children) symbols.insert(grandchild.symbol);
  }
  return std::ranges::count_if(b.children, [&](const Section& child) {
    return !child.symbol.empty() && symbols.contains(child.symbol);
  });
}

/// The symbols that a section mentions, and its lines.
std::unordered_set<std::string_view> featuresOf(const Section& section) {
  std::unordered_set<std::string_view> features;
  for (size_t index = section.first; index < section.end; ++index) {
    std::string_view line = trim(section.excerpt->codeLine(index));
    features.insert(line);
    while (!(line = after(line, "@")).empty()) features.insert(symbolAt(line));
  }
  return features;
}

/// Of several sections with one name, or with none, the one that `part` is a later form of.
Section* likeliest(const std::vector<Section*>& candidates, const Section& part) {
  if (candidates.size() <= 1) return candidates.empty() ? nullptr : candidates[0];
  const auto features = featuresOf(part);
  Section* best = nullptr;
  std::pair<size_t, double> bestScore;
  for (Section* candidate : candidates) {
    const auto own = featuresOf(*candidate);
    const auto shared = std::ranges::count_if(own, [&](auto f) { return features.contains(f); });
    const std::pair score(sharedChildren(*candidate, part),
                          static_cast<double>(shared) / (own.size() + features.size()));
    if (best && score <= bestScore) continue;
    best = candidate;
    bestScore = score;
  }
  return best;
}

}  // namespace

void Splicer::add(Excerpt excerpt, const DumpEntry& entry) {
  const auto shared = std::make_shared<const Excerpt>(std::move(excerpt));
  Section whole = sectionAt(shared, 0, shared->lineCount());
  std::vector<Section> parts;
  if (entry.isPassDump)
    parts = entry.format == Format::Llvm ? llvmSections(shared) : mlirSections(shared);
  if (entry.format != format_ || !entry.mayBePart) sections_.clear();
  format_ = entry.format;
  focus_.clear();
  alone_.clear();

  if (!entry.mayBePart && (entry.format != Format::Mlir || parts.empty())) {
    whole.children = std::move(parts);
    sections_ = {std::move(whole)};
  } else if (parts.empty()) {
    // A loop's blocks, unless the log says that it has left the dump out.
    if (!contains(entry.header, " omitted ") && !contains(entry.header, " filtered out"))
      alone_ = {std::move(whole)};
  } else if (parts.back().isCutOff && entry.mayBePart) {
    alone_ = std::move(parts);
  } else {
    for (Section& part : parts) splice(std::move(part));
  }
}

void Splicer::splice(Section part) {
  if (part.op == "func") focus_ = part.symbol;
  std::vector<Section*> candidates;
  collectNamesakes(sections_, part, 0, candidates);
  const bool isUnnamedModule = part.op == "module" && part.symbol.empty();
  if (isUnnamedModule)
    std::erase_if(candidates, [&](const Section* known) { return !sharedChildren(*known, part); });
  if (Section* slot = likeliest(candidates, part)) {
    part.slotFirst = slot->slotFirst;
    part.slotEnd = slot->slotEnd;
    *slot = std::move(part);
    return;
  }
  if (isUnnamedModule) sections_.clear();
  sections_.push_back(std::move(part));
}

StageText Splicer::text() const {
  StageText text{.focus = focus_};
  for (const Section& section : alone_.empty() ? sections_ : alone_)
    write(section, 0, text.excerpt);
  return text;
}

}  // namespace irscope::dumps
