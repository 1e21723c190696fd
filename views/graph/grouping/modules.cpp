#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "views/graph/grouping/levels.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

/// As many boxes of modules as one takes in at a glance.
constexpr size_t kBoxesAtAGlance = 12;
/// A module with this share of the ops is opened even if that shows more.
constexpr double kMostOfTheModel = 0.6;
constexpr size_t kMaxOpenedBoxes = 26;

/// Empty where nothing is known; null for the model itself.
using Home = std::optional<const AuthoredModule*>;

Home sharedHome(Home a, Home b) { return a && b ? commonModule(*a, *b) : a ? a : b; }

/// That of its heaviest op for a kernel, and else the one around all its ops.
Home homeOf(const Diagram& diagram, const Item& item) {
  const bool isKernel =
      item.group >= 0 && diagram.groups[item.group].kind == BoxGroup::Kind::Kernel;
  Home home;
  for (const uint32_t index : item.boxes) {
    const GraphBox& box = diagram.boxes[index];
    const AuthorshipPtr& written = diagram.nodeOf(box)->authorship;
    // Old exporters name too few weights after their modules to go by those.
    if (!written || !written->module ||
        (written->evidence == Authorship::Evidence::WeightName && !written->isWholeModule))
      continue;
    if (isKernel && box.family <= Family::Matrix) return written->module.get();
    home = sharedHome(home, written->module.get());
  }
  return home;
}

/// One that has none goes between its latest operand and its users. Where no operand has one, as
/// with what only prepares a weight, it goes to its users.
std::vector<Home> homesOf(const Diagram& diagram, const Items& items) {
  std::vector<Home> homes;
  homes.reserve(items.size());
  for (const Item& item : items) homes.push_back(homeOf(diagram, item));
  std::vector<Home> below(items.size());
  for (size_t at = items.size(); at-- > 0;)
    for (const uint32_t input : items[at].inputs)
      below[input] = sharedHome(below[input], homes[at] ? homes[at] : below[at]);
  std::vector<Home> above = homes;
  for (size_t at = 0; at < items.size(); ++at) {
    if (homes[at]) continue;
    for (const uint32_t input : items[at].inputs | std::views::reverse)
      if (above[input]) above[at] = above[input];
    if (below[at]) homes[at] = sharedHome(above[at], below[at]);
  }
  return homes;
}

class ModuleNester {
 public:
  ModuleNester(Diagram& diagram, const Items& items)
      : diagram_(diagram), items_(items), homes_(homesOf(diagram, items)), partOf_(items.size()) {}

  void nest(const std::vector<uint32_t>& members, int parent, size_t depth) {
    std::vector<Part> parts;
    std::map<const AuthoredModule*, uint32_t> latestCall;
    for (const uint32_t item : members) {
      std::set<uint32_t> read;
      for (const uint32_t input : items_[item].inputs)
        if (std::ranges::binary_search(members, input)) read.insert(partOf_[input]);
      const AuthoredModule* module = homes_[item].value_or(nullptr);
      while (module && module->depth > depth) module = module->caller.get();
      if (module && module->depth < depth) module = nullptr;

      const auto call = latestCall.find(module);
      const bool joins = module && call != latestCall.end() && !leadsTo(parts, call->second, read);
      const uint32_t part = partOf_[item] = joins ? call->second : parts.size();
      if (!joins) parts.push_back({module});
      latestCall[module] = part;
      parts[part].items.push_back(item);
      for (const uint32_t source : read)
        if (source != part) parts[source].readers.insert(part);
    }
    for (const Part& part : parts) {
      if (!part.module)
        moveInto(diagram_, items_[part.items.front()], parent);
      else
        nest(part.items,
             part.module->path.empty()
                 ? parent
                 : addGroup(diagram_, {.parent = parent, .module = part.module}),
             depth + 1);
    }
  }

 private:
  /// A call of a module, or an item beside those.
  struct Part {
    const AuthoredModule* module = nullptr;
    std::vector<uint32_t> items;
    std::set<uint32_t> readers;
  };

  /// Whether what `call` has computed comes back through other parts: then this is another call.
  static bool leadsTo(const std::vector<Part>& parts, uint32_t call,
                      const std::set<uint32_t>& read) {
    if (read.size() == read.count(call)) return false;
    std::set<uint32_t> seen = parts[call].readers;
    for (std::vector<uint32_t> open(seen.begin(), seen.end()); !open.empty();) {
      const uint32_t part = open.back();
      open.pop_back();
      if (read.contains(part)) return true;
      for (const uint32_t reader : parts[part].readers)
        if (seen.insert(reader).second) open.push_back(reader);
    }
    return false;
  }

  Diagram& diagram_;
  const Items& items_;
  std::vector<Home> homes_;
  /// Within the level that is being nested.
  std::vector<uint32_t> partOf_;
};

bool isNamed(const Diagram& diagram, const Item& item) {
  return item.group >= 0 && !diagram.groups[item.group].isAtom();
}

/// Once each stretch of ops between modules has become a section.
size_t boxesFor(const Diagram& diagram, const Items& items) {
  size_t boxes = 0;
  for (size_t at = 0; at < items.size(); ++at)
    if (at == 0 || isNamed(diagram, items[at]) || isNamed(diagram, items[at - 1])) ++boxes;
  return boxes;
}

}  // namespace

void groupByModule(Diagram& diagram) {
  const Items items = std::move(levelsOf(diagram)[-1]);
  std::vector<uint32_t> all(items.size());
  std::iota(all.begin(), all.end(), 0);
  ModuleNester(diagram, items).nest(all, -1, 0);
}

void openOuterModules(Diagram& diagram) {
  if (std::ranges::count(diagram.groups, BoxGroup::Kind::Module, &BoxGroup::kind) == 0) return;
  std::map<int, Items> levels = levelsOf(diagram);
  std::vector<bool> isDissolved(diagram.groups.size());
  std::multimap<size_t, int, std::greater<>> bySize;
  double ops = 0;
  const auto offer = [&](const Items& items) {
    for (const Item& item : items)
      if (item.group >= 0 && diagram.groups[item.group].kind == BoxGroup::Kind::Module)
        bySize.emplace(item.ops, item.group);
  };
  offer(levels[-1]);
  for (const Item& item : levels[-1]) ops += static_cast<double>(item.ops);
  for (size_t shown = boxesFor(diagram, levels[-1]); !bySize.empty();) {
    const auto [size, group] = *bySize.begin();
    bySize.erase(bySize.begin());
    const Items& items = levels[group];
    const double share = static_cast<double>(size) / ops;
    const size_t then = shown - 1 + boxesFor(diagram, items);
    const bool isWorthIt =
        share > 0.3 &&
        std::ranges::any_of(items, [&](const Item& i) { return isNamed(diagram, i); }) &&
        then <= (share >= kMostOfTheModel ? kMaxOpenedBoxes : kBoxesAtAGlance);
    if (!isWorthIt && share < 0.95) continue;
    isDissolved[group] = true;
    shown = then;
    offer(items);
  }
  dissolveGroups(diagram, isDissolved);
}

}  // namespace irscope
