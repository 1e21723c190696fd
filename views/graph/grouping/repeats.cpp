#include <QHashFunctions>

#include <algorithm>
#include <ranges>

#include "core/compiler/syntax/scanning.h"
#include "views/common/strings.h"
#include "views/graph/grouping/levels.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

/// Longer periods are found by where this many items next occur together.
constexpr size_t kGram = 6;
constexpr size_t kOccurrencesTried = 8;
/// Fewer ops than this in a run are easier to read as they are.
constexpr size_t kMinFoldedOps = 9;

/// Items [begin, end) repeat with a period.
struct Run {
  size_t begin = 0;
  size_t end = 0;
  size_t period = 0;

  size_t copies() const { return (end - begin) / period; }
};

/// The longest first.
std::vector<Run> findRuns(const std::vector<size_t>& items) {
  std::vector<size_t> nextAlike(items.size(), items.size());
  std::unordered_map<size_t, size_t> latest;
  for (size_t at = 0; at + kGram <= items.size(); ++at) {
    const auto [found, isNew] = latest.try_emplace(qHashRange(&items[at], &items[at] + kGram), at);
    if (!isNew) nextAlike[std::exchange(found->second, at)] = at;
  }

  std::vector<Run> runs;
  std::unordered_map<size_t, size_t> examinedUntil;
  const auto examine = [&](size_t at, size_t period) {
    if (at + period >= items.size() || items[at] != items[at + period]) return;
    size_t& end = examinedUntil[period];
    if (at < end) return;
    size_t begin = at;
    while (begin > 0 && items[begin - 1] == items[begin - 1 + period]) --begin;
    for (end = at; end + period < items.size() && items[end] == items[end + period];) ++end;
    if (end - begin >= period) runs.push_back({begin, end + period, period});
  };
  for (size_t at = 0; at < items.size(); ++at) {
    for (size_t period = 1; period < kGram; ++period) examine(at, period);
    size_t next = nextAlike[at];
    for (size_t tried = 0; tried < kOccurrencesTried && next < items.size(); ++tried)
      examine(at, std::exchange(next, nextAlike[next]) - at);
  }
  std::ranges::sort(runs, {}, [](const Run& run) {
    return std::tuple(run.begin - run.end, run.period, run.begin);
  });
  return runs;
}

/// Its op, and the static sizes of its results and, for a heavy op, of its operands.
size_t signatureOfBox(const Diagram& diagram, const GraphBox& box) {
  const Node& node = *diagram.nodeOf(box);
  size_t signature = qHash(box.title);
  const auto add = [&](const Type& type) {
    for (const Dim dim : type.dims.value_or(Dims()))
      signature = qHashMulti(signature, dim.isStatic() ? dim.value() : -1);
  };
  for (const Result& result : node.results) add(result.type);
  const Module& module = diagram.snapshot->module();
  if (box.family <= Family::Matrix)
    for (const Value operand : node.operands)
      if (operand && operand.index < module.producer(operand).results.size())
        add(module.type(operand));
  return signature;
}

/// It tells blocks apart, and an exporter does not share it between them.
bool isLayer(const GraphBox& box) { return box.family <= Family::Pooling; }

/// "layers" for "layers.12". q_proj and k_proj are no copies of each other, however alike.
std::string withoutDigits(std::string path) {
  std::erase_if(path, [](char c) { return dumps::isDigit(c) || c == '.' || c == '_'; });
  return path;
}

/// Finds the repeats among the items of one group.
class RepeatFinder {
 public:
  RepeatFinder(Diagram& diagram, int parent, const Items& items)
      : diagram_(diagram),
        parent_(parent),
        items_(items),
        crossings_(crossingsOf(items)),
        isTaken_(items.size()) {
    signatures_.reserve(items.size());
    for (const Item& item : items) signatures_.push_back(signatureOf(item));
  }

  /// First by the layers alone: exporters share the ops between them, so that the first block has
  /// some that the others lack. Then op by op, where there are no layers.
  void run() {
    std::vector<size_t> layers;
    std::vector<size_t> all;
    for (size_t at = 0; at < items_.size(); ++at) {
      all.push_back(at);
      const auto hasLayer = [&](uint32_t box) { return isLayer(diagram_.boxes[box]); };
      if (std::ranges::any_of(items_[at].boxes, hasLayer) || isA(items_[at], Kind::Module) ||
          isA(items_[at], Kind::Idiom))
        layers.push_back(at);
    }
    foldRunsOf(layers);
    foldRunsOf(all);
  }

 private:
  using Kind = BoxGroup::Kind;
  /// Where each copy begins, and where the last one ends.
  using Bounds = std::vector<size_t>;

  bool isA(const Item& item, Kind kind) const {
    return item.group >= 0 && diagram_.groups[item.group].kind == kind;
  }

  size_t signatureOf(const Item& item) const {
    size_t signature = 0;
    const bool isNamed = isA(item, Kind::Module) || isA(item, Kind::Idiom);
    for (const uint32_t index : item.boxes)
      if (const GraphBox& box = diagram_.boxes[index];
          !isNamed || item.heavyOps == 0 || isLayer(box))
        signature += signatureOfBox(diagram_, box);
    if (!isA(item, Kind::Module)) return signature;
    const AuthoredModule& module = *diagram_.groups[item.group].module;
    return qHashMulti(signature, qstr(withoutDigits(module.path)), qstr(module.className));
  }

  void foldRunsOf(const std::vector<size_t>& chosen) {
    std::vector<size_t> signatures;
    signatures.reserve(chosen.size());
    for (const size_t at : chosen) signatures.push_back(signatures_[at]);
    for (Run run : findRuns(signatures)) {
      while (run.begin < run.end && isTaken_[chosen[run.begin]]) ++run.begin;
      for (size_t at = run.begin; at < run.end; ++at)
        if (isTaken_[chosen[at]]) run.end = at;
      if (run.copies() < 2) continue;
      const Bounds bounds = boundsOf(run, chosen);
      // Copies that are wired otherwise, or have many more ops, end one repeat and begin another.
      for (size_t first = 0, last = 1; last < bounds.size(); ++last) {
        if (last + 1 < bounds.size() && areAlike(bounds, first, last)) continue;
        addGroups(std::span(bounds).subspan(first, last - first + 1));
        first = last;
      }
    }
  }

  /// The last of the places between two items that the fewest links cross.
  size_t narrowestBetween(size_t above, size_t below) const {
    size_t best = below;
    for (size_t at = below; at > above; --at)
      if (crossings_[at] < crossings_[best]) best = at;
    return best;
  }

  Bounds boundsOf(const Run& run, const std::vector<size_t>& chosen) const {
    const auto cutBefore = [&](size_t at) { return narrowestBetween(chosen[at - 1], chosen[at]); };
    // Where the run is longer than its copies, they start where they cut the fewest links.
    size_t start = run.begin;
    for (size_t at = start; at <= run.begin + (run.end - run.begin) % run.period; ++at)
      if (crossings_[cutBefore(at + run.period)] <= crossings_[cutBefore(start + run.period)])
        start = at;
    Bounds bounds{chosen[start]};
    for (size_t copy = 1; copy < run.copies(); ++copy)
      bounds.push_back(cutBefore(start + copy * run.period));
    const size_t last = start + run.copies() * run.period - 1;
    bounds.push_back(chosen[last] + 1);

    // The first and the last take in what their neighbours have around their layers.
    const auto matches = [&](size_t own, size_t other) {
      return own < items_.size() && !isTaken_[own] && signatures_[own] == signatures_[other];
    };
    for (size_t other = chosen[start + run.period];
         other > bounds[1] && matches(bounds[0] - 1, other - 1); --other)
      --bounds[0];
    for (size_t other = chosen[last - run.period] + 1;
         other < bounds[bounds.size() - 2] && matches(bounds.back(), other); ++other)
      ++bounds.back();
    return bounds;
  }

  size_t opsIn(size_t begin, size_t end) const {
    size_t ops = 0;
    for (size_t at = begin; at < end; ++at) ops += items_[at].ops;
    return ops;
  }

  size_t wiringOf(size_t begin, size_t end) const {
    size_t hash = 0;
    for (size_t at = begin; at < end; ++at)
      for (const uint32_t input : items_[at].inputs)
        if (input >= begin) hash += qHashMulti(0, at - begin, input - begin);
    return hash;
  }

  bool areAlike(const Bounds& bounds, size_t a, size_t b) const {
    const auto signaturesOf = [&](size_t copy) {
      return std::span(signatures_).subspan(bounds[copy], bounds[copy + 1] - bounds[copy]);
    };
    if (std::ranges::equal(signaturesOf(a), signaturesOf(b)))
      return wiringOf(bounds[a], bounds[a + 1]) == wiringOf(bounds[b], bounds[b + 1]);
    const size_t first = opsIn(bounds[a], bounds[a + 1]);
    const size_t second = opsIn(bounds[b], bounds[b + 1]);
    return 2 * std::max(first, second) <= 3 * std::min(first, second);
  }

  void addGroups(std::span<const size_t> bounds) {
    const size_t copies = bounds.size() - 1;
    const auto taken =
        std::ranges::subrange(isTaken_.begin() + bounds.front(), isTaken_.begin() + bounds.back());
    if (copies < 2 || opsIn(bounds.front(), bounds.back()) < kMinFoldedOps ||
        std::ranges::count(taken, true) > 0)
      return;
    std::fill(taken.begin(), taken.end(), true);
    const int repeat =
        addGroup(diagram_, {.kind = Kind::Repeat, .parent = parent_, .copies = copies});
    const bool isOneEach = taken.size() == copies;
    for (size_t copy = 0; copy < copies; ++copy) {
      const int holder =
          isOneEach ? repeat : addGroup(diagram_, {.kind = Kind::Copy, .parent = repeat});
      for (size_t at = bounds[copy]; at < bounds[copy + 1]; ++at)
        moveInto(diagram_, items_[at], holder);
      const Item& first = items_[bounds[copy]];
      if (isOneEach && (!isA(first, Kind::Module) || first.boxes.size() == 1)) continue;
      BoxGroup& group = diagram_.groups[isOneEach ? first.group : holder];
      group.copy = copy;
      group.copies = copies;
    }
  }

  Diagram& diagram_;
  int parent_;
  const Items& items_;
  std::vector<int> crossings_;
  std::vector<size_t> signatures_;
  std::vector<bool> isTaken_;
};

}  // namespace

void findRepeats(Diagram& diagram, const Progress& progress) {
  for (const auto& [parent, items] : levelsOf(diagram)) {
    progress.throwIfCancelled();
    if (parent < 0 || !diagram.groups[parent].isAtom()) RepeatFinder(diagram, parent, items).run();
  }
}

}  // namespace irscope
