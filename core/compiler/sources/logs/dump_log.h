#pragma once

#include <list>
#include <mutex>

#include "core/compiler/sources/logs/log_index.h"
#include "core/compiler/sources/logs/readers/dump_builder.h"
#include "core/compiler/sources/logs/splicer.h"

namespace irscope::dumps {

struct Dump {
  LogFilePtr file;
  DumpEntry entry;
};

/// Reads the dumps of a log on demand, and keeps the latest few. Any thread may call.
class DumpLog {
 public:
  struct Reading : ParsedDump {
    /// Equal for two modules that differ only in the names of their values.
    uint64_t fingerprint = 0;
  };
  using ReadingPtr = std::shared_ptr<const Reading>;

  explicit DumpLog(std::vector<Dump> dumps) : dumps_(std::move(dumps)) {}

  const std::vector<Dump>& dumps() const { return dumps_; }
  ReadingPtr read(size_t index, const Progress& progress);
  /// The error that the log reports ahead of a failed pass's dump; else empty.
  std::string errorAhead(size_t index) const;

 private:
  StageText compose(size_t index, const Progress& progress);
  ReadingPtr findCached(size_t index);
  void cache(size_t index, ReadingPtr reading);

  const std::vector<Dump> dumps_;

  std::mutex splicerMutex_;
  Splicer splicer_;
  /// How many dumps the splicer has got past.
  size_t spliced_ = 0;

  std::mutex cacheMutex_;
  /// The latest first.
  std::list<std::pair<size_t, ReadingPtr>> cache_;
};

}  // namespace irscope::dumps
