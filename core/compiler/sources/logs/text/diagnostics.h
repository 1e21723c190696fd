#pragma once

#include <utility>

#include "core/compiler/sources/logs/text/log_line.h"
#include "core/compiler/timeline/remark.h"

namespace irscope::dumps {

/// The most remarks of one level that are kept for a dump, and the most notes for a remark.
inline constexpr size_t kMostRemarks = 50;

/// One line of a message, cut if it is very long.
std::string messageOf(std::string_view text);

/// Collects MLIR's and LLVM's diagnostics, and Python's exceptions, from the lines between dumps.
class DiagnosticReader {
 public:
  /// `code` is the line without its log prefix.
  void add(const LogLine& line, std::string_view code);
  /// Those since the last time.
  std::vector<Remark> take() { return std::exchange(remarks_, {}); }

 private:
  void addNote(std::string_view location, std::string_view message);
  void addException(const LogLine& line, std::string_view code);

  std::vector<Remark> remarks_;
  bool isFull_ = false;
  bool isInTraceback_ = false;
  /// Of the latest exception's message, which may go on.
  uint32_t exceptionLine_ = 0;
};

}  // namespace irscope::dumps
