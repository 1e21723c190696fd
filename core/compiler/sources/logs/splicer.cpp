#include "core/compiler/sources/logs/splicer.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// A name that more sections have says nothing of where a dump belongs.
constexpr size_t kMostNamesakes = 8;

const Section& asOf(const Section& section, size_t stage) {
  const Section* newest = &section;
  while (newest->successor && newest->successor->dump <= stage) newest = newest->successor;
  return *newest;
}

void collectPieces(const Section& slot, size_t stage, Pieces& pieces) {
  const Section& section = asOf(slot, stage);
  pieces.push_back(&section);
  for (const Section& child : section.children) collectPieces(child, stage, pieces);
}

void write(const std::vector<Dump>& dumps, const Section& slot, size_t stage, size_t indent,
           Excerpt& out) {
  const Section& section = asOf(slot, stage);
  indent += slot.indent - std::min(slot.indent, section.indent);
  const std::vector<Stretch> own = section.ownText();
  for (size_t index = 0; index < own.size(); ++index) {
    dumps[section.dump].read(own[index], out, indent);
    if (index < section.children.size()) write(dumps, section.children[index], stage, indent, out);
  }
}

bool isOutermost(const Section& section) {
  return section.op.empty() ||
         (section.op == "module" && (!section.holder || section.holder->op.empty()));
}

/// Of the function that it is, or else of the only one that it holds.
std::string functionIn(const Pieces& pieces) {
  const bool hasOne = std::ranges::count_if(pieces, &Section::isDefinition) == 1;
  return (hasOne ? *std::ranges::find_if(pieces, &Section::isDefinition) : pieces.front())->symbol;
}

class Splicer {
 public:
  explicit Splicer(std::vector<Dump>& dumps) : dumps_(dumps) {}

  size_t sectionCount() const { return sectionCount_; }

  void add(size_t index) {
    Dump& dump = dumps_[stage_ = index];
    DumpEntry& entry = dump.entry;
    std::vector<Section>& parts = entry.sections;
    dump.facts.previous = last_;
    if (entry.format != format_ || !entry.mayBePart) startAfresh();
    format_ = entry.format;
    if (entry.mayBePart && parts.empty() &&
        (contains(entry.header, " omitted ") || contains(entry.header, " filtered out")))
      return finish(dump);

    if (parts.empty() ||
        (!entry.mayBePart && !(entry.isPassDump && entry.format == Format::Mlir))) {
      Section whole{.text = entry.text, .headLine = entry.text.firstLine, .endLine = UINT32_MAX};
      whole.children = std::exchange(parts, {});
      parts.push_back(std::move(whole));
    }
    for (Section& part : parts) adopt(part, nullptr, dump.entered);
    dump.isAside = entry.mayBePart && (parts.back().op.empty() || parts.back().isCutOff);
    if (dump.isAside) {
      auto alone = std::make_shared<Pieces>();
      for (const Section& part : parts) alone->push_back(&part);
      dump.rootCount = alone->size();
      dump.roots = std::move(alone);
      dump.isWhole = true;
      return;
    }
    for (Section& part : parts) place(part, dump);
    if (parts.size() == 1) describe(parts.front(), dump);
    finish(dump);
  }

 private:
  using Features = std::vector<size_t>;

  void startAfresh() {
    roots_ = std::make_shared<Pieces>();
    byName_.clear();
    features_.clear();
    unindexed_.clear();
  }

  void adopt(Section& section, Section* holder, Pieces& pieces) {
    section.dump = stage_;
    section.number = sectionCount_++;
    section.holder = holder;
    pieces.push_back(&section);
    for (Section& child : section.children) adopt(child, &section, pieces);
  }

  void finish(Dump& dump) {
    dump.roots = roots_;
    dump.rootCount = roots_->size();
    dump.isWhole = !roots_->empty() && std::ranges::all_of(*roots_, [&](const Section* root) {
      return root->dump == stage_;
    });
    last_ = stage_;
  }

  void place(Section& part, Dump& dump) {
    Section* slot = roots_->empty() ? nullptr : slotFor(part);
    if (slot && !(isOutermost(*slot) && slot->op == "module")) {
      collectPieces(*slot, stage_ - 1, dump.left);
      slot->successor = &part;
      part.holder = slot->holder;
    } else {
      if (slot || (part.op == "module" && part.symbol.empty())) startAfresh();
      roots_->push_back(&part);
    }
    unindexed_.push_back(&part);
  }

  static void describe(const Section& part, Dump& dump) {
    for (const Section* around = &part; around && !isOutermost(*around); around = around->holder)
      dump.facts.scope.push_back(around->symbol.empty() ? around->op : around->symbol);
    std::ranges::reverse(dump.facts.scope);
    if (!dump.facts.scope.empty()) dump.facts.function = functionIn(dump.entered);
  }

  void index(Section& section) {
    byName_[section.symbol].push_back(&section);
    for (Section& child : section.children) index(child);
  }

  std::vector<Section*>& named(const std::string& symbol) {
    for (Section* section : std::exchange(unindexed_, {})) index(*section);
    return byName_[symbol];
  }

  static void dropReplaced(std::vector<Section*>& sections) {
    std::erase_if(sections, [](const Section* section) {
      while (section && !section->successor) section = section->holder;
      return section != nullptr;
    });
  }

  Section* slotFor(const Section& part) {
    const auto isNamesake = [&](const Section* section) {
      return section && section->isNamesakeOf(part);
    };
    // Each child speaks for the sections that hold one of its name.
    std::map<size_t, std::pair<Section*, size_t>> votes;
    size_t most = 0;
    for (const Section& child : part.children) {
      if (child.symbol.empty()) continue;
      std::vector<Section*>& known = named(child.symbol);
      dropReplaced(known);
      if (known.size() > kMostNamesakes) continue;
      for (const Section* section : known) {
        Section* holder = section->holder;
        if (holder && !isNamesake(holder)) holder = holder->holder;
        if (!isNamesake(holder)) continue;
        auto& [voted, count] = votes[holder->number];
        voted = holder;
        most = std::max(most, ++count);
      }
    }
    std::vector<Section*> candidates;
    for (const auto& [number, vote] : votes)
      if (vote.second == most) candidates.push_back(vote.first);
    if (candidates.empty() && (part.op != "module" || !part.symbol.empty())) {
      dropReplaced(named(part.symbol));
      std::ranges::copy_if(named(part.symbol), std::back_inserter(candidates), isNamesake);
    }
    return likeliest(candidates, part);
  }

  /// The lines of a section and the symbols that they mention, hashed and sorted.
  const Features& featuresOf(const Section& section) {
    const auto [found, isNew] = features_.try_emplace(&section);
    Features& features = found->second;
    if (!isNew) return features;
    Excerpt excerpt;
    dumps_[section.dump].read(section.text, excerpt);
    const std::hash<std::string_view> hash;
    for (size_t index = 0; index < excerpt.lineCount(); ++index) {
      std::string_view line = trim(excerpt.codeLine(index));
      features.push_back(hash(before(line, " loc(")));
      while (!(line = after(line, "@")).empty()) features.push_back(hash(symbolAt(line)));
    }
    std::ranges::sort(features);
    features.erase(std::ranges::unique(features).begin(), features.end());
    return features;
  }

  /// Of several sections with one name, or with none, the one that `part` is a later form of.
  Section* likeliest(const std::vector<Section*>& candidates, const Section& part) {
    if (candidates.size() <= 1) return candidates.empty() ? nullptr : candidates[0];
    const Features& features = featuresOf(part);
    Features shared;
    Section* best = std::ranges::max(candidates, {}, [&](const Section* candidate) {
      const Features& own = featuresOf(*candidate);
      shared.clear();
      std::ranges::set_intersection(own, features, std::back_inserter(shared));
      return static_cast<double>(shared.size()) / static_cast<double>(own.size() + features.size());
    });
    features_.erase(best);
    return best;
  }

  std::vector<Dump>& dumps_;
  size_t stage_ = 0;
  size_t sectionCount_ = 0;
  std::optional<size_t> last_;
  Format format_ = Format::Mlir;
  std::shared_ptr<Pieces> roots_ = std::make_shared<Pieces>();
  /// Filled only once a dump needs it: most modules are followed by another.
  std::unordered_map<std::string, std::vector<Section*>> byName_;
  std::vector<Section*> unindexed_;
  std::unordered_map<const Section*, Features> features_;
};

}  // namespace

void Dump::read(const Stretch& stretch, Excerpt& excerpt, size_t indent) const {
  if (stretch.begin >= stretch.end) return;
  const std::string raw = file->read(stretch.begin, stretch.end);
  if (entry.isTorchRecord)
    excerpt.appendRecords(raw, stretch.firstLine);
  else
    excerpt.append(raw, stretch.firstLine, entry.prefix, indent);
}

size_t splice(std::vector<Dump>& dumps, const Progress& progress) {
  Splicer splicer(dumps);
  for (size_t index = 0; index < dumps.size(); ++index) {
    progress.throwIfCancelled();
    DumpEntry& entry = dumps[index].entry;
    if (!entry.isPassDump && entry.format == Format::Mlir && dumps.size() > 1)
      outlineBareDump(*dumps[index].file, entry);
    splicer.add(index);
  }
  return splicer.sectionCount();
}

Pieces piecesOf(const std::vector<Dump>& dumps, size_t stage) {
  Pieces pieces;
  for (size_t index = 0; index < dumps[stage].rootCount; ++index)
    collectPieces(*(*dumps[stage].roots)[index], stage, pieces);
  return pieces;
}

Excerpt textOf(const std::vector<Dump>& dumps, size_t stage) {
  Excerpt text;
  for (size_t index = 0; index < dumps[stage].rootCount; ++index)
    write(dumps, *(*dumps[stage].roots)[index], stage, 0, text);
  return text;
}

}  // namespace irscope::dumps
