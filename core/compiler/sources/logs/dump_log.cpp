#include "core/compiler/sources/logs/dump_log.h"

#include <algorithm>

#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/analysis/structural_diff_hashes.h"
#include "core/compiler/sources/logs/readers/mlir_aliases.h"
#include "core/compiler/sources/logs/readers/readers.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// A module takes about ten times the memory of its text.
constexpr size_t kCachedText = 8 << 20;
constexpr size_t kFewestCached = 3;
constexpr size_t kMostCached = 64;
constexpr size_t kCachedAliases = 4;

void readAs(const DumpEntry& entry, DumpBuilder& builder) {
  if (entry.isTorchRecord && entry.name == "output_code") return readInductorCode(builder);
  if (entry.isTorchRecord && entry.name == "fusion") return readInductorFusion(builder);
  if (entry.format == Format::Relay) readRelay(builder);
  if (entry.format == Format::Relax) readTvmScript(builder);
  if (entry.format == Format::Mlir) readMlir(builder);
  if (entry.format == Format::Llvm) readLlvm(builder);
  if (entry.format == Format::Hlo) readHlo(builder);
  if (entry.format == Format::Fx) readFx(builder);
  if (entry.format == Format::TorchScript) readTorchScript(builder);
}

std::string_view withoutLocation(std::string_view line) {
  const size_t at = line.ends_with(')') ? line.rfind(" loc(") : kNowhere;
  return at != kNowhere && bracketEnd(line, at + 4) == line.size() ? line.substr(0, at) : line;
}

/// A module that says nothing of itself is no different from none.
bool isEmptyShell(const Module& module) {
  return std::ranges::all_of(module.allNodes(), [](const Node* node) {
    return node->role == Role::Module && node->attributes.empty();
  });
}

/// The order of a section's children, which their own fingerprints do not tell.
uint64_t orderOf(const Section& section) {
  uint64_t order = 0;
  if (section.children.size() > 1)
    for (const Section& child : section.children)
      order = hashes::mix(order, hashes::ofText(child.symbol));
  return order;
}

std::shared_ptr<const Census> takeCensus(const ParsedDump& parsed, const Section& piece) {
  const Module& module = *parsed.module;
  const Fingerprint print = isEmptyShell(module) ? Fingerprint() : fingerprintsOf(module);
  return std::make_shared<const Census>(countOps(module), countKinds(module),
                                        print.whole + orderOf(piece), print.unnamed,
                                        parsed.truncated ? 1 : 0);
}

void addCounts(std::map<std::string, int64_t>& total, const std::map<std::string, int64_t>& part,
               int64_t sign) {
  for (const auto& [name, count] : part) {
    const auto entry = total.try_emplace(name).first;
    entry->second += sign * count;
    if (entry->second == 0) total.erase(entry);
  }
}

}  // namespace

void Census::add(const Census& other, int64_t sign) {
  addCounts(counts.byOp, other.counts.byOp, sign);
  addCounts(kinds, other.kinds, sign);
  counts.ops += sign * other.counts.ops;
  counts.dynamic += sign * other.counts.dynamic;
  counts.unknown += sign * other.counts.unknown;
  fingerprint += static_cast<uint64_t>(sign) * other.fingerprint;
  cutOff += sign * other.cutOff;
}

/// The aliases of one dump, which all its pieces share.
struct DumpLog::AliasText {
  size_t dump = 0;
  Excerpt text;
  /// Of those that are no locations.
  uint64_t key = 0;
  std::optional<mlir::Aliases> table;
};

DumpLog::DumpLog(std::vector<Dump> dumps, size_t sectionCount)
    : dumps_(std::move(dumps)), keys_(sectionCount), fingerprints_(dumps_.size()) {}

Pieces DumpLog::leftBy(size_t stage) const {
  const Dump& dump = dumps_[stage];
  return dump.isWhole && dump.facts.previous ? piecesOf(dumps_, *dump.facts.previous) : dump.left;
}

DumpLog::ReadingPtr DumpLog::read(size_t stage, const Progress& progress) {
  if (ReadingPtr cached = findCached(stage)) return cached;
  const Dump& dump = dumps_[stage];
  const Excerpt text = textOf(dumps_, stage);
  DumpBuilder builder(text, dump.entry.format, progress);
  readAs(dump.entry, builder);
  auto reading = std::make_shared<const ParsedDump>(builder.finish(dump.facts.function));
  cache(stage, reading);
  if (dump.isWhole && dump.entered.size() == 1 && dumps_.size() > 1) {
    const std::scoped_lock lock(pieceMutex_);
    auto& census = censuses_[keyOf(*dump.entered[0])];
    if (!census) census = takeCensus(*reading, *dump.entered[0]);
  }
  return reading;
}

ModulePtr DumpLog::read(const Pieces& pieces, const Progress& progress) {
  return parse(pieces, true, progress).module;
}

std::shared_ptr<DumpLog::AliasText> DumpLog::aliasesOf(size_t index) {
  const auto found = std::ranges::find(aliases_, index, &AliasText::dump);
  if (found != aliases_.end()) {
    aliases_.splice(aliases_.begin(), aliases_, found);
    return *found;
  }
  const Dump& dump = dumps_[index];
  auto aliases = std::make_shared<AliasText>();
  aliases->dump = index;
  const Section& outer = dump.entry.sections.front();
  for (const Stretch& stretch :
       outer.op.empty() && !outer.children.empty() ? outer.ownText() : dump.entry.aliases)
    dump.read(stretch, aliases->text);
  if (aliases->text.lineCount() == 0) return aliases;
  for (size_t line = 0; line < aliases->text.lineCount(); ++line)
    if (const std::string_view code = trim(aliases->text.codeLine(line));
        !contains(code, " = loc("))
      aliases->key = hashes::mix(aliases->key, hashes::ofText(code));
  aliases_.push_front(aliases);
  if (aliases_.size() > kCachedAliases) aliases_.pop_back();
  return aliases;
}

ParsedDump DumpLog::parse(const Pieces& pieces, bool withLocations, const Progress& progress) {
  const std::scoped_lock lock(pieceMutex_);
  Excerpt text;
  std::vector<size_t> ends;
  for (const Section* piece : pieces) {
    for (const Stretch& stretch : piece->ownText()) dumps_[piece->dump].read(stretch, text);
    ends.push_back(text.code.size());
  }
  const DumpEntry& entry = dumps_[pieces.front()->dump].entry;
  DumpBuilder builder(text, entry.format, progress);
  builder.omitListing();
  if (entry.format != Format::Mlir || (pieces[0]->op.empty() && pieces[0]->children.empty())) {
    readAs(entry, builder);
    return builder.finish({});
  }
  for (size_t index = 0; index < pieces.size(); ++index) {
    const auto aliases = aliasesOf(pieces[index]->dump);
    if (!aliases->table) aliases->table.emplace(aliases->text.code);
    readMlir(builder,
             {index == 0 ? 0 : ends[index - 1], ends[index], *aliases->table, withLocations});
  }
  return builder.finish({});
}

uint64_t DumpLog::keyOf(const Section& piece) {
  const std::scoped_lock lock(pieceMutex_);
  if (keys_[piece.number] != 0) return keys_[piece.number];
  const Dump& dump = dumps_[piece.dump];
  const bool isMlir = dump.entry.format == Format::Mlir && !piece.op.empty();
  uint64_t key = hashes::mix(static_cast<uint64_t>(dump.entry.format), orderOf(piece));
  for (const Stretch& stretch : piece.ownText()) {
    if (stretch.begin >= stretch.end) continue;
    const std::string raw = dump.file->read(stretch.begin, stretch.end);
    if (!isMlir) {
      key = hashes::mix(key, hashes::ofText(raw));
      continue;
    }
    for (Cursor cursor(raw); !cursor.atEnd();) {
      std::string_view line = cursor.takeLine();
      line = trim(line.substr(repeatedPrefix(line, dump.entry.prefix)));
      if (!isAliasDefinition(line)) key = hashes::mix(key, hashes::ofText(withoutLocation(line)));
    }
  }
  if (isMlir) key = hashes::mix(key, aliasesOf(piece.dump)->key);
  return keys_[piece.number] = key;
}

std::shared_ptr<const Census> DumpLog::censusOf(const Section& piece, const Progress& progress) {
  const std::scoped_lock lock(pieceMutex_);
  progress.throwIfCancelled();
  auto& census = censuses_[keyOf(piece)];
  if (!census) census = takeCensus(parse({&piece}, false, progress), piece);
  return census;
}

Census DumpLog::censusOf(size_t stage, const Progress& progress) {
  const std::scoped_lock lock(totalMutex_);
  if (totalStage_ == stage) return total_;
  const Dump& dump = dumps_[stage];
  const bool goesOn = !dump.isWhole && totalStage_ && totalStage_ == dump.facts.previous;
  totalStage_.reset();
  if (!goesOn) total_ = {};
  for (const Section* piece : goesOn ? dump.entered : piecesOf(dumps_, stage))
    total_.add(*censusOf(*piece, progress), 1);
  for (const Section* piece : goesOn ? dump.left : Pieces())
    total_.add(*censusOf(*piece, progress), -1);
  totalStage_ = stage;
  fingerprints_[stage] = total_.fingerprint;
  return total_;
}

uint64_t DumpLog::fingerprintOf(size_t stage, const Progress& progress) {
  {
    const std::scoped_lock lock(totalMutex_);
    if (const auto known = fingerprints_[stage]) return *known;
  }
  return censusOf(stage, progress).fingerprint;
}

DumpLog::ReadingPtr DumpLog::findCached(size_t stage) {
  const std::scoped_lock lock(cacheMutex_);
  const auto found = std::ranges::find(cache_, stage, &decltype(cache_)::value_type::first);
  if (found == cache_.end()) return nullptr;
  cache_.splice(cache_.begin(), cache_, found);
  return found->second;
}

void DumpLog::cache(size_t stage, ReadingPtr reading) {
  const std::scoped_lock lock(cacheMutex_);
  cache_.emplace_front(stage, std::move(reading));
  size_t kept = 0;
  size_t bytes = 0;
  cache_.remove_if([&](const auto& cached) {
    bytes += cached.second->listing->text().size();
    ++kept;
    return kept > kFewestCached && (bytes > kCachedText || kept > kMostCached);
  });
}

}  // namespace irscope::dumps
