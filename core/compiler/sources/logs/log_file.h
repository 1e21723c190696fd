#pragma once

#include <cstdint>
#include <fstream>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/support/progress.h"

namespace irscope::dumps {

/// The text of a log. A large file is read piece by piece, and not mapped: a compiler that is run
/// again truncates its log, and touching a mapping of it would then end the program.
class LogFile {
 public:
  /// Throws an `Error` that names the file and the cause.
  static std::shared_ptr<const LogFile> open(const std::string& path);
  static std::shared_ptr<const LogFile> ofText(std::string text);

  /// Empty for pasted text.
  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  /// Its first few kilobytes.
  std::string_view start() const;
  /// Whether it starts with bytes that no text holds.
  bool isBinary() const;

  /// Bytes [begin, end). Throws an `Error` if the file has been rewritten since it was opened.
  std::string read(uint64_t begin, uint64_t end) const;

  /// Gives the text in pieces of whole lines, each with its offset.
  using PieceVisitor = std::function<void(std::string_view piece, uint64_t offset)>;
  void scan(const PieceVisitor& visit, const Progress& progress) const;

 private:
  void setText(std::string text);
  size_t readFromDisk(uint64_t offset, char* bytes, size_t count) const;

  std::string path_;
  uint64_t size_ = 0;
  /// The whole text, unless the file is large.
  std::string text_;
  /// Of a large file: its two ends, by which to tell that it has been rewritten.
  std::string head_;
  std::string tail_;
  mutable std::mutex streamMutex_;
  mutable std::ifstream stream_;
};

using LogFilePtr = std::shared_ptr<const LogFile>;

}  // namespace irscope::dumps
