#include "core/compiler/ir/listing.h"

#include <algorithm>

namespace irscope {

Listing::Listing(std::string text, std::vector<Span> spans, uint32_t firstLine)
    : text_(std::move(text)), spans_(std::move(spans)), firstLine_(firstLine), lineStarts_{0} {
  for (size_t end = text_.find('\n'); end != std::string::npos && end + 1 < text_.size();
       end = text_.find('\n', end + 1))
    lineStarts_.push_back(end + 1);

  std::ranges::stable_sort(spans_, [](const Span& a, const Span& b) {
    return a.begin != b.begin ? a.begin < b.begin : a.end > b.end;
  });
  enclosing_.reserve(spans_.size());
  for (int64_t i = 0; i < std::ssize(spans_); ++i) {
    const Span& span = spans_[i];
    int64_t outer = i - 1;
    while (outer >= 0 && spans_[outer].end <= span.begin) outer = enclosing_[outer];
    enclosing_.push_back(outer);

    if (span.kind != SpanKind::Definition) continue;
    if (definitions_.size() <= indexOf(span.node)) definitions_.resize(indexOf(span.node) + 1, -1);
    if (definitions_[indexOf(span.node)] < 0) definitions_[indexOf(span.node)] = i;
  }
}

Listing::Listing(std::string text, std::vector<Span> spans, std::vector<uint32_t> lineNumbers)
    : Listing(std::move(text), std::move(spans), lineNumbers.empty() ? 1 : lineNumbers.front()) {
  lineNumbers_ = std::move(lineNumbers);
}

std::string_view Listing::line(size_t index) const {
  const size_t end = index + 1 < lineStarts_.size() ? lineStarts_[index + 1] : text_.size();
  auto line = std::string_view(text_).substr(lineStarts_[index], end - lineStarts_[index]);
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

size_t Listing::lineAt(size_t offset) const {
  return std::ranges::upper_bound(lineStarts_, offset) - lineStarts_.begin() - 1;
}

const Span* Listing::spanAt(size_t offset) const {
  int64_t index = std::ranges::upper_bound(spans_, offset, {}, &Span::begin) - spans_.begin() - 1;
  while (index >= 0 && spans_[index].end <= offset) index = enclosing_[index];
  return index >= 0 ? &spans_[index] : nullptr;
}

const Span* Listing::definitionOf(NodeId node) const {
  if (indexOf(node) >= definitions_.size() || definitions_[indexOf(node)] < 0) return nullptr;
  return &spans_[definitions_[indexOf(node)]];
}

}  // namespace irscope
