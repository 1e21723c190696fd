#pragma once

#include <map>

#include "views/common/snapshot.h"

namespace irscope {

/// The rows on screen: a stage's lines, with the removed lines of the diff's base among them, and
/// without those that are folded away.
class TextRows {
 public:
  struct Row {
    const Listing* listing = nullptr;
    size_t line = 0;
    /// Set if the line is the base's.
    const RemovedLine* removed = nullptr;
    /// How many lines are folded away below it.
    size_t folded = 0;

    std::string_view text() const { return listing->line(line); }
    size_t start() const { return listing->lineStart(line); }
  };

  TextRows() = default;
  explicit TextRows(SnapshotPtr snapshot);

  /// Null while nothing is open.
  const SnapshotPtr& snapshot() const { return snapshot_; }
  const Listing& listing() const { return *snapshot_->listing; }
  size_t size() const;
  Row operator[](size_t row) const;
  /// For a line that is folded away, the row that stands for it.
  size_t rowOfLine(size_t line) const;
  size_t rowOfOffset(size_t offset) const { return rowOfLine(listing().lineAt(offset)); }
  /// The row on which a node's text begins.
  std::optional<size_t> rowOf(NodeId node) const;

  /// Whether it opens a function or a region, or has lines indented below it.
  bool canFold(size_t line) const;
  /// The line itself if it can fold, else the nearest around it that can.
  std::optional<size_t> foldAround(size_t line) const;
  void toggleFolds(const std::vector<size_t>& lines);
  /// Opens the folds that hide a line. False if there were none.
  bool expose(size_t line);
  /// The first line of each fold, with the last that it hides.
  const std::map<size_t, size_t>& folds() const { return folds_; }

  /// The spans that begin on a row.
  static std::span<const Span> spansOn(const Row& row);
  /// The first node whose text begins on a row; else `None`.
  static NodeId nodeOn(const Row& row);

 private:
  /// Rows that are folded away, counted as if none were.
  struct Gap {
    size_t begin = 0;
    size_t end = 0;
    /// The rows of this gap and of those above.
    size_t hiddenSoFar = 0;
  };

  size_t unfoldedRowOf(size_t line) const;
  const Span* regionOpenedOn(size_t line) const;
  size_t lastLineUnder(size_t line) const;
  void findGaps();

  SnapshotPtr snapshot_;
  std::span<const RemovedLine> removed_;
  std::map<size_t, size_t> folds_;
  std::vector<Gap> gaps_;
};

/// A column is one character of UTF-8.
size_t columnOf(std::string_view line, size_t byte);
size_t byteOf(std::string_view line, size_t column);

}  // namespace irscope
