#include <QHashFunctions>

#include <algorithm>
#include <map>
#include <ranges>

#include "views/common/strings.h"
#include "views/graph/diagram/presentation.h"

namespace irscope {
namespace {

using Kind = BoxGroup::Kind;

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

/// A box, or a group with all that is in it.
struct Item {
  int group = -1;
  std::vector<uint32_t> boxes;
  size_t signature = 0;
};

class RepeatFinder {
 public:
  explicit RepeatFinder(Diagram& diagram)
      : diagram_(diagram),
        outgoing_(diagram.boxes.size(), diagram.links, &Link::from),
        positions_(diagram.boxes.size(), kNowhere) {}

  void run(const Progress& progress) {
    for (const auto& [parent, items] : itemsByParent()) {
      progress.throwIfCancelled();
      const Kind kind = parent < 0 ? Kind::Scope : diagram_.groups[parent].kind;
      if (kind != Kind::Kernel && kind != Kind::ShapeArithmetic) foldRuns(parent, items);
    }
    adoptGhosts();
  }

 private:
  static constexpr size_t kNowhere = SIZE_MAX;

  size_t signatureOf(uint32_t box) const {
    size_t signature = qHash(diagram_.boxes[box].title);
    const auto links = outgoing_[box];
    if (!links.empty()) signature = qHashMulti(signature, diagram_.links[links.front()].label);
    return signature;
  }

  std::map<int, std::vector<Item>> itemsByParent() const {
    std::map<int, std::vector<Item>> items;
    std::vector<size_t> itemOfGroup(diagram_.groups.size(), kNowhere);
    for (uint32_t index = 0; index < diagram_.boxes.size(); ++index) {
      const GraphBox& box = diagram_.boxes[index];
      if (box.isGhost || (box.kind != BoxKind::Op && box.kind != BoxKind::Structure)) continue;
      const size_t signature = signatureOf(index);
      items[box.group].push_back({-1, {index}, signature});
      for (int group = box.group; group >= 0; group = diagram_.groups[group].parent) {
        std::vector<Item>& siblings = items[diagram_.groups[group].parent];
        if (itemOfGroup[group] == kNowhere) {
          itemOfGroup[group] = siblings.size();
          siblings.push_back({group});
        }
        Item& item = siblings[itemOfGroup[group]];
        item.boxes.push_back(index);
        item.signature = qHashMulti(item.signature, signature);
      }
    }
    return items;
  }

  struct Wiring {
    size_t ops = 0;
    size_t hash = 0;
    size_t linksWithin = 0;
  };

  Wiring wiringOf(std::span<const Item> copy) {
    std::vector<uint32_t> boxes;
    for (const Item& item : copy) std::ranges::copy(item.boxes, std::back_inserter(boxes));
    for (size_t position = 0; position < boxes.size(); ++position)
      positions_[boxes[position]] = position;
    Wiring wiring{boxes.size()};
    for (const uint32_t box : boxes) {
      for (const uint32_t link : outgoing_[box]) {
        const size_t user = positions_[diagram_.links[link].to];
        if (user == kNowhere) continue;
        wiring.hash = qHashMulti(wiring.hash, positions_[box], user);
        ++wiring.linksWithin;
      }
    }
    for (const uint32_t box : boxes) positions_[box] = kNowhere;
    return wiring;
  }

  /// Where the run is longer than its copies, they start where they cut the fewest links.
  size_t bestStart(const Run& run, std::span<const Item> items) {
    constexpr size_t kMaxTried = 64;
    const size_t slack = std::min((run.end - run.begin) % run.period, kMaxTried);
    std::pair<size_t, size_t> best{0, run.begin};
    for (size_t start = run.begin; start <= run.begin + slack; ++start)
      best = std::max(best, {wiringOf(items.subspan(start, run.period)).linksWithin, start});
    return best.second;
  }

  void foldRuns(int parent, std::span<const Item> items) {
    std::vector<size_t> signatures;
    signatures.reserve(items.size());
    for (const Item& item : items) signatures.push_back(item.signature);
    std::vector<bool> isTaken(items.size());
    for (Run run : findRuns(signatures)) {
      while (run.begin < run.end && isTaken[run.begin]) ++run.begin;
      run.end =
          std::find(isTaken.begin() + run.begin, isTaken.begin() + run.end, true) - isTaken.begin();
      if (run.copies() < 2) continue;
      run.begin = bestStart(run, items);
      while (run.copies() >= 2) {
        const Wiring first = wiringOf(items.subspan(run.begin, run.period));
        Run alike{run.begin, run.begin + run.period, run.period};
        while (alike.end + run.period <= run.end &&
               wiringOf(items.subspan(alike.end, run.period)).hash == first.hash)
          alike.end += run.period;
        run.begin = alike.end;
        if (alike.copies() < 2 || alike.copies() * first.ops < kMinFoldedOps) continue;
        std::fill(isTaken.begin() + alike.begin, isTaken.begin() + alike.end, true);
        addGroups(parent, items.subspan(alike.begin, alike.end - alike.begin), alike);
      }
    }
  }

  int addGroup(Kind kind, const Item& first, const QString& title, int parent) {
    const size_t key = qHashMulti(diagram_.boxes[first.boxes.front()].key, static_cast<int>(kind));
    diagram_.groups.push_back({kind, key, title, parent});
    return static_cast<int>(diagram_.groups.size()) - 1;
  }

  /// "layer" for the scopes "layer.0" to "layer.11".
  QString nameOf(const Item& item, size_t period) const {
    if (period > 1) return "block";
    if (item.group < 0) return diagram_.boxes[item.boxes.front()].title;
    QString title = diagram_.groups[item.group].title;
    while (!title.isEmpty() && !title.back().isLetter()) title.chop(1);
    return title.isEmpty() ? "block" : title;
  }

  void addGroups(int parent, std::span<const Item> items, const Run& run) {
    const QString title = nameOf(items.front(), run.period) + qcat(" × ", run.copies());
    const int repeat = addGroup(Kind::Repeat, items.front(), title, parent);
    int copy = repeat;
    for (size_t index = 0; index < items.size(); ++index) {
      const Item& item = items[index];
      if (run.period > 1 && index % run.period == 0)
        copy = addGroup(Kind::Copy, item,
                        qcat("block ", index / run.period + 1, " of ", run.copies()), repeat);
      (item.group < 0 ? diagram_.boxes[item.boxes.front()].group
                      : diagram_.groups[item.group].parent) = copy;
    }
  }

  /// A removed op goes with the block that it was in.
  void adoptGhosts() {
    const auto repeatAround = [&](int group) {
      while (group >= 0 && diagram_.groups[group].kind != Kind::Copy &&
             diagram_.groups[group].kind != Kind::Repeat)
        group = diagram_.groups[group].parent;
      return group;
    };
    const auto adopt = [&](uint32_t ghost, uint32_t neighbour) {
      GraphBox& box = diagram_.boxes[ghost];
      if (!box.isGhost) return;
      const bool isClustered =
          box.group >= 0 && diagram_.groups[box.group].kind == Kind::ShapeArithmetic;
      int& home = isClustered ? diagram_.groups[box.group].parent : box.group;
      if (home < 0) home = repeatAround(diagram_.boxes[neighbour].group);
    };
    for (const Link& link : std::views::reverse(diagram_.links)) adopt(link.from, link.to);
    for (const Link& link : diagram_.links) adopt(link.to, link.from);
  }

  Diagram& diagram_;
  LinkIndex outgoing_;
  /// Within the copy that is being looked at.
  std::vector<size_t> positions_;
};

}  // namespace

void findRepeats(Diagram& diagram, const Progress& progress) {
  RepeatFinder(diagram).run(progress);
}

}  // namespace irscope
