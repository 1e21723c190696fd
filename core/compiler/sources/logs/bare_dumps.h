#pragma once

#include <optional>
#include <set>

#include "core/compiler/sources/logs/log_index.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/sources/logs/text/log_line.h"

namespace irscope::dumps {

/// Finds dumps that have no header by following their syntax, line by line. A new dump starts where
/// a format's opening line comes, where a function comes again, or where IR resumes after other
/// text.
class BareDumps {
 public:
  void add(const LogLine& line);
  /// What the log puts ahead of the lines of the latest dump.
  std::string_view prefix() const { return open_ ? std::string_view(open_->entry.prefix) : ""; }
  std::vector<DumpEntry> finish(uint64_t fileSize, bool takesFragment);

 private:
  struct OpenDump {
    DumpEntry entry;
    int64_t depth = 0;
    std::set<std::string, std::less<>> symbols;
    bool hasCode = false;
    bool isIndented = false;
    /// Nothing can be added but what trails: locations, metadata.
    bool isComplete = false;
    /// A Relay expression whose last line is yet to come.
    bool awaitsResult = false;
  };

  bool continuesBody(const LogLine& line, std::string_view code);
  bool continuesScript(const LogLine& line, std::string_view code);
  bool startsAnew(const Landmark& landmark, std::string_view code) const;
  void addLandmark(const LogLine& line, Landmark landmark, std::string_view code);
  void notePass(std::string_view line);
  void addOther(const LogLine& line, std::string_view code);
  DumpEntry entryAt(const LogLine& line, const Landmark& landmark) const;
  void open(DumpEntry entry);
  void close();

  std::vector<DumpEntry> entries_;
  std::optional<OpenDump> open_;
  /// From the first op outside any dump. It is used only if there is nothing better.
  std::optional<DumpEntry> fragment_;
  /// A TVMScript decorator, whose function is named only on the next line.
  std::optional<DumpEntry> decorator_;
  /// The pass last named since a dump began, and the line that named it.
  std::string pass_;
  std::string passLine_;
  /// The latest line that was no IR. Its log prefix is known only once a dump follows.
  std::string lastOther_;
};

}  // namespace irscope::dumps
