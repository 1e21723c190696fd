#pragma once

#include "views/common/snapshot.h"

namespace irscope {

/// The rows on screen: a stage's lines, with the removed lines of the diff's base among them.
class TextRows {
 public:
  struct Row {
    const Listing* listing = nullptr;
    size_t line = 0;
    /// Set if the line is the base's.
    const RemovedLine* removed = nullptr;

    std::string_view text() const { return listing->line(line); }
    size_t start() const { return listing->lineStart(line); }
  };

  TextRows() = default;
  explicit TextRows(SnapshotPtr snapshot);

  /// Null while nothing is open.
  const SnapshotPtr& snapshot() const { return snapshot_; }
  const Listing& listing() const { return *snapshot_->listing; }
  size_t size() const { return snapshot_ ? listing().lineCount() + removed_.size() : 0; }
  Row operator[](size_t row) const;
  size_t rowOfLine(size_t line) const;
  size_t rowOfOffset(size_t offset) const { return rowOfLine(listing().lineAt(offset)); }
  /// The row on which a node's text begins.
  std::optional<size_t> rowOf(NodeId node) const;

  /// The spans that begin on a row.
  static std::span<const Span> spansOn(const Row& row);

 private:
  SnapshotPtr snapshot_;
  std::span<const RemovedLine> removed_;
};

/// A column is one character of UTF-8.
size_t columnOf(std::string_view line, size_t byte);
size_t byteOf(std::string_view line, size_t column);

}  // namespace irscope
