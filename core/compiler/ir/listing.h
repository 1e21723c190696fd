#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/compiler/ir/ids.h"

namespace irscope {

enum class SpanKind : uint8_t {
  Definition,  ///< the text of a node; it may hold other spans
  Use,         ///< a mention of one of the node's results
  Unreadable,  ///< text that a reader gave up on; it has no node
};

/// Bytes [begin, end) of a listing's text.
struct Span {
  size_t begin = 0;
  size_t end = 0;
  NodeId node = NodeId::None;
  SpanKind kind = SpanKind::Definition;
};

/// A stage as UTF-8 text, with the links between text and nodes. For a dump it is the user's own.
class Listing {
 public:
  /// `firstLine` is the number of the text's first line in the user's file.
  Listing(std::string text, std::vector<Span> spans, uint32_t firstLine = 1);
  /// For text spliced from several places of the file: the number of each line.
  Listing(std::string text, std::vector<Span> spans, std::vector<uint32_t> lineNumbers);

  const std::string& text() const { return text_; }
  /// By `begin`, outer ones first.
  const std::vector<Span>& spans() const { return spans_; }
  uint32_t firstLine() const { return firstLine_; }

  /// Lines are indexed from 0 and given without their ending.
  size_t lineCount() const { return lineStarts_.size(); }
  std::string_view line(size_t index) const;
  size_t lineStart(size_t index) const { return lineStarts_[index]; }
  size_t lineAt(size_t offset) const;
  /// The number of a line in the user's file.
  uint32_t lineNumber(size_t index) const {
    return index < lineNumbers_.size() ? lineNumbers_[index] : firstLine_ + index;
  }

  /// The innermost span that holds `offset`; else null.
  const Span* spanAt(size_t offset) const;
  const Span* definitionOf(NodeId node) const;

 private:
  std::string text_;
  std::vector<Span> spans_;
  uint32_t firstLine_;
  std::vector<uint32_t> lineNumbers_;
  std::vector<size_t> lineStarts_;
  /// Indices into `spans_`, or -1: the span around each span, and each node's definition.
  std::vector<int64_t> enclosing_;
  std::vector<int64_t> definitions_;
};

using ListingPtr = std::shared_ptr<const Listing>;

}  // namespace irscope
