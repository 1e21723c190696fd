#include "views/text/text_rows.h"

#include <algorithm>
#include <cstring>

namespace irscope {
namespace {

/// How far up a line's enclosing one is looked for by indentation.
constexpr size_t kMaxLinesBack = 100'000;

bool startsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

/// `npos` for a blank line, which so counts as deeper than any.
size_t indentOf(std::string_view line) { return line.find_first_not_of(" \t"); }

}  // namespace

TextRows::TextRows(SnapshotPtr snapshot) : snapshot_(std::move(snapshot)) {
  if (snapshot_->changes) removed_ = snapshot_->changes->removedLines;
}

size_t TextRows::size() const {
  if (!snapshot_) return 0;
  return listing().lineCount() + removed_.size() - (gaps_.empty() ? 0 : gaps_.back().hiddenSoFar);
}

TextRows::Row TextRows::operator[](size_t row) const {
  const auto gap =
      std::ranges::upper_bound(gaps_, row, {}, [](const Gap& g) { return g.end - g.hiddenSoFar; });
  if (gap != gaps_.begin()) row += std::prev(gap)->hiddenSoFar;
  const auto rowOfRemoved = [&](const RemovedLine& line) {
    return line.above + static_cast<size_t>(&line - removed_.data());
  };
  const auto next = std::ranges::lower_bound(removed_, row, {}, rowOfRemoved);
  if (next != removed_.end() && rowOfRemoved(*next) == row)
    return {snapshot_->changes->baseListing.get(), next->baseLine, &*next};
  const size_t line = row - (next - removed_.begin());
  const auto fold = folds_.find(line);
  return {&listing(), line, nullptr, fold == folds_.end() ? 0 : fold->second - line};
}

size_t TextRows::unfoldedRowOf(size_t line) const {
  return line +
         (std::ranges::upper_bound(removed_, line, {}, &RemovedLine::above) - removed_.begin());
}

size_t TextRows::rowOfLine(size_t line) const {
  const size_t row = unfoldedRowOf(line);
  const auto next = std::ranges::upper_bound(gaps_, row, {}, &Gap::begin);
  if (next == gaps_.begin()) return row;
  const Gap& gap = *std::prev(next);
  return std::max(row, gap.end - 1) - gap.hiddenSoFar;
}

std::optional<size_t> TextRows::rowOf(NodeId node) const {
  const Span* span = snapshot_ && node != NodeId::None ? listing().definitionOf(node) : nullptr;
  return span ? std::optional(rowOfOffset(span->begin)) : std::nullopt;
}

/// Pasted dumps have often lost their indentation, so the nodes are asked first.
const Span* TextRows::regionOpenedOn(size_t line) const {
  if (line + 2 >= listing().lineCount()) return nullptr;
  for (const Span& span : spansOn({&listing(), line})) {
    const Node* node =
        span.kind == SpanKind::Definition ? snapshot_->module().find(span.node) : nullptr;
    if (node && node->role != Role::Module && span.end > listing().lineStart(line + 2))
      return &span;
  }
  return nullptr;
}

bool TextRows::canFold(size_t line) const {
  if (line + 1 >= listing().lineCount()) return false;
  const size_t below = indentOf(listing().line(line + 1));
  return (below != std::string_view::npos && below > indentOf(listing().line(line))) ||
         regionOpenedOn(line);
}

size_t TextRows::lastLineUnder(size_t line) const {
  if (const Span* span = regionOpenedOn(line)) return listing().lineAt(span->end - 1);
  const size_t indent = indentOf(listing().line(line));
  size_t last = line;
  for (size_t next = line + 1; next < listing().lineCount(); ++next) {
    const size_t depth = indentOf(listing().line(next));
    if (depth <= indent) break;
    if (depth != std::string_view::npos) last = next;
  }
  return last;
}

std::optional<size_t> TextRows::foldAround(size_t line) const {
  if (canFold(line)) return line;
  const size_t indent = indentOf(listing().line(line));
  for (size_t back = 1; back <= line && back < kMaxLinesBack; ++back) {
    const size_t above = line - back;
    if ((indentOf(listing().line(above)) < indent || regionOpenedOn(above)) &&
        lastLineUnder(above) >= line)
      return above;
  }
  return std::nullopt;
}

void TextRows::toggleFolds(const std::vector<size_t>& lines) {
  for (const size_t line : lines)
    if (folds_.erase(line) == 0 && canFold(line)) folds_[line] = lastLineUnder(line);
  findGaps();
}

bool TextRows::expose(size_t line) {
  if (std::erase_if(folds_, [line](const auto& fold) {
        return fold.first < line && line <= fold.second;
      }) == 0)
    return false;
  findGaps();
  return true;
}

void TextRows::findGaps() {
  gaps_.clear();
  size_t hidden = 0;
  for (const auto [first, last] : folds_) {
    const size_t begin = unfoldedRowOf(first) + 1;
    const size_t end = unfoldedRowOf(last) + 1;
    if (!gaps_.empty() && begin <= gaps_.back().end) continue;
    gaps_.push_back({begin, end, hidden += end - begin});
  }
}

std::span<const Span> TextRows::spansOn(const Row& row) {
  const auto& spans = row.listing->spans();
  const auto from = [&](size_t offset) {
    return std::ranges::lower_bound(spans, offset, {}, &Span::begin);
  };
  return {from(row.start()), from(row.start() + row.text().size())};
}

NodeId TextRows::nodeOn(const Row& row) {
  const auto spans = spansOn(row);
  const auto own = std::ranges::find(spans, SpanKind::Definition, &Span::kind);
  return own == spans.end() ? NodeId::None : own->node;
}

size_t columnOf(std::string_view line, size_t byte) {
  line = line.substr(0, byte);
  size_t columns = 0;
  // Lines of a megabyte are ASCII, which is counted eight bytes at a time.
  for (uint64_t word = 0; columns + sizeof word <= line.size(); columns += sizeof word) {
    std::memcpy(&word, line.data() + columns, sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  return columns + std::ranges::count_if(line.substr(columns), startsCharacter);
}

size_t byteOf(std::string_view line, size_t column) {
  // No character is shorter than a byte, so that many bytes can be counted without looking back.
  size_t byte = 0;
  while (column > 0 && byte < line.size()) {
    const std::string_view stretch = line.substr(byte, column);
    column -= columnOf(stretch, stretch.size());
    byte += stretch.size();
  }
  while (byte < line.size() && !startsCharacter(line[byte])) ++byte;
  return byte;
}

}  // namespace irscope
