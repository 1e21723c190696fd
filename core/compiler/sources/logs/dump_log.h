#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "core/compiler/sources/logs/readers/dump_builder.h"
#include "core/compiler/sources/logs/splicer.h"

namespace irscope::dumps {

/// What some IR holds. Those of the pieces of a stage add up to that of the stage.
struct Census {
  OpCounts counts;
  std::map<std::string, int64_t> kinds;
  /// Equal for two that differ only in the names of their values and in locations.
  uint64_t fingerprint = 0;
  /// The same, whatever its functions are called. Only of a piece.
  uint64_t bodyFingerprint = 0;
  int64_t cutOff = 0;

  void add(const Census& other, int64_t sign);
};

/// Reads the dumps of a log on demand. A function whose text it has met before is not parsed again
/// to be counted, so going through a log takes time in proportion to its size. Any thread may call.
class DumpLog {
 public:
  using ReadingPtr = std::shared_ptr<const ParsedDump>;

  DumpLog(std::vector<Dump> dumps, size_t sectionCount);

  const std::vector<Dump>& dumps() const { return dumps_; }
  size_t sectionCount() const { return keys_.size(); }
  /// The pieces of the stage that a dump was made from which its own stage no longer has.
  Pieces leftBy(size_t stage) const;

  /// A whole stage. The latest few are kept.
  ReadingPtr read(size_t stage, const Progress& progress);
  /// Some pieces of one stage, as a module of their own.
  ModulePtr read(const Pieces& pieces, const Progress& progress);

  /// Equal for two pieces with the same lines, but for indentation and locations.
  uint64_t keyOf(const Section& piece);
  std::shared_ptr<const Census> censusOf(const Section& piece, const Progress& progress);
  Census censusOf(size_t stage, const Progress& progress);
  uint64_t fingerprintOf(size_t stage, const Progress& progress);

 private:
  struct AliasText;

  std::shared_ptr<AliasText> aliasesOf(size_t dump);
  ParsedDump parse(const Pieces& pieces, bool withLocations, const Progress& progress);
  ReadingPtr findCached(size_t stage);
  void cache(size_t stage, ReadingPtr reading);

  const std::vector<Dump> dumps_;

  /// Held while a piece is read.
  std::recursive_mutex pieceMutex_;
  /// By the number of a section; 0 until it is known.
  std::vector<uint64_t> keys_;
  std::unordered_map<uint64_t, std::shared_ptr<const Census>> censuses_;
  /// The latest first.
  std::list<std::shared_ptr<AliasText>> aliases_;

  std::mutex totalMutex_;
  /// Of the stage that was counted last.
  std::optional<size_t> totalStage_;
  Census total_;
  std::vector<std::optional<uint64_t>> fingerprints_;

  std::mutex cacheMutex_;
  /// The latest first.
  std::list<std::pair<size_t, ReadingPtr>> cache_;
};

}  // namespace irscope::dumps
