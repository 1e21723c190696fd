#include "views/text/text_rows.h"

#include <algorithm>

namespace irscope {
namespace {

bool startsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace

TextRows::TextRows(SnapshotPtr snapshot) : snapshot_(std::move(snapshot)) {
  if (snapshot_->changes) removed_ = snapshot_->changes->removedLines;
}

TextRows::Row TextRows::operator[](size_t row) const {
  const auto rowOfRemoved = [&](const RemovedLine& line) {
    return line.above + static_cast<size_t>(&line - removed_.data());
  };
  const auto next = std::ranges::lower_bound(removed_, row, {}, rowOfRemoved);
  if (next != removed_.end() && rowOfRemoved(*next) == row)
    return {snapshot_->changes->baseListing.get(), next->baseLine, &*next};
  return {&listing(), row - (next - removed_.begin())};
}

size_t TextRows::rowOfLine(size_t line) const {
  return line +
         (std::ranges::upper_bound(removed_, line, {}, &RemovedLine::above) - removed_.begin());
}

std::optional<size_t> TextRows::rowOf(NodeId node) const {
  const Span* span = snapshot_ && node != NodeId::None ? listing().definitionOf(node) : nullptr;
  return span ? std::optional(rowOfOffset(span->begin)) : std::nullopt;
}

std::span<const Span> TextRows::spansOn(const Row& row) {
  const auto& spans = row.listing->spans();
  const auto from = [&](size_t offset) {
    return std::ranges::lower_bound(spans, offset, {}, &Span::begin);
  };
  return {from(row.start()), from(row.start() + row.text().size())};
}

size_t columnOf(std::string_view line, size_t byte) {
  return std::ranges::count_if(line.substr(0, byte), startsCharacter);
}

size_t byteOf(std::string_view line, size_t column) {
  for (size_t byte = 0; byte < line.size(); ++byte)
    if (startsCharacter(line[byte]) && column-- == 0) return byte;
  return line.size();
}

}  // namespace irscope
