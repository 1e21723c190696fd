#include <algorithm>
#include <cmath>
#include <set>

#include "core/compiler/ops/traits.h"
#include "views/common/strings.h"
#include "views/graph/grouping/levels.h"
#include "views/graph/grouping/steps.h"

namespace irscope {
namespace {

/// With more items than these, an open group and the outermost level are cut up.
constexpr size_t kMaxItemsInGroup = 32;
constexpr size_t kMaxOutermostItems = 10;
/// How many sections the rest is cut into.
constexpr size_t kSections = 9;
/// So many modules and repeats keep a box of their own; the others go into sections.
constexpr size_t kMaxNamedBoxes = 14;
constexpr size_t kMinSectionItems = 3;

/// "52×52" or "64 channels", of a convolution's result. In a dump, whose layout is not known, its
/// whole shape.
QString resolutionOf(const Node& convolution, bool isDump) {
  const auto& dims = convolution.results.empty() ? std::nullopt : convolution.results[0].type.dims;
  if (!dims || dims->size() < 3) return {};
  if (convolution.results[0].type.hasUnknown() && isDump) return {};
  if (isDump) return qstr(convolution.results[0].type.shapeLabel());
  const bool isLast = takesChannelsLast(convolution) || convolution.kind.empty();
  const auto spatial = std::span(*dims).subspan(isLast ? 1 : 2, dims->size() - 2);
  if (std::ranges::all_of(spatial, &Dim::isStatic))
    return qstr(join(spatial, "×", [](Dim dim) { return dim.value(); }));
  return qcat((isLast ? dims->back() : (*dims)[1]).brief(), " channels");
}

class SectionFinder {
 public:
  SectionFinder(Diagram& diagram, const Items& items, const LinkIndex& incoming)
      : diagram_(diagram), items_(items), incoming_(incoming), crossings_(crossingsOf(items)) {
    QString latest;
    for (const Item& item : items) {
      // Light ops count a little, so that a long stretch of them is cut up too.
      weights_.push_back(weights_.back() + static_cast<double>(item.heavyOps) +
                         static_cast<double>(item.ops) / 20 + 0.01);
      const QStringList own = resolutionsIn(std::span(&item, 1));
      changesResolution_.push_back(!own.isEmpty() && !latest.isEmpty() && own.front() != latest);
      if (!own.isEmpty()) latest = own.back();
    }
  }

  void cut(size_t begin, size_t end, int parent) {
    if (end - begin <= (parent < 0 ? kMaxOutermostItems : kMaxItemsInGroup)) return;
    std::set<size_t> bounds =
        boundsAroundNamed(begin, end, parent < 0 ? kMaxNamedBoxes : kMaxItemsInGroup);
    const double large = weightOf(begin, end) / kSections;
    for (size_t cuts = 0; bounds.size() <= kSections || cuts < 2; ++cuts) {
      std::pair<size_t, size_t> heaviest{begin, begin};
      for (auto from = bounds.begin(), to = std::next(from); to != bounds.end(); from = to++)
        if (*to - *from > 1 && weightOf(*from, *to) > weightOf(heaviest.first, heaviest.second))
          heaviest = {*from, *to};
      const auto [from, to] = heaviest;
      if (weightOf(from, to) <= large || (to - from <= kMaxItemsInGroup && weightOf(from, to) < 3))
        break;
      bounds.insert(bestCutIn(from, to));
    }
    size_t shown = bounds.size() - 1;
    for (auto from = bounds.begin(), to = std::next(from); to != bounds.end(); from = to++) {
      const size_t count = *to - *from;
      if (count == end - begin || count == 1) continue;
      if (count < kMinSectionItems && shown++ < kMaxNamedBoxes) continue;
      const auto members = std::span(items_).subspan(*from, count);
      const int section = addGroup(
          diagram_, {.kind = BoxGroup::Kind::Section, .title = titleOf(members), .parent = parent});
      for (const Item& item : members) moveInto(diagram_, item, section);
      cut(*from, *to, section);
    }
  }

 private:
  double weightOf(size_t begin, size_t end) const { return weights_[end] - weights_[begin]; }

  /// The heaviest modules, and the repeats that are much of the whole, stand alone.
  std::set<size_t> boundsAroundNamed(size_t begin, size_t end, size_t most) const {
    std::vector<size_t> named;
    for (size_t at = begin; at < end; ++at) {
      if (items_[at].group < 0 || diagram_.groups[items_[at].group].isAtom()) continue;
      const bool isOfModules = std::ranges::any_of(items_[at].boxes, [&](uint32_t box) {
        for (int group = diagram_.boxes[box].group;; group = diagram_.groups[group].parent)
          if (diagram_.groups[group].module || group == items_[at].group)
            return diagram_.groups[group].module != nullptr;
      });
      if (isOfModules || weightOf(at, at + 1) > weightOf(begin, end) / kSections)
        named.push_back(at);
    }
    std::ranges::stable_sort(named, std::greater(),
                             [&](size_t at) { return weightOf(at, at + 1); });
    std::set<size_t> bounds{begin, end};
    for (const size_t at : named) {
      // A long row of small modules is better cut evenly.
      const bool isMinor = weightOf(at, at + 1) < weightOf(begin, end) / kSections;
      if (bounds.size() > kMaxOutlineBoxes * 3 / 5 || (named.size() > most && isMinor)) break;
      bounds.insert({at, at + 1});
    }
    return bounds;
  }

  /// Where few links cross, the resolution changes, and neither part is tiny.
  size_t bestCutIn(size_t begin, size_t end) const {
    std::pair<double, size_t> best{INFINITY, begin + 1};
    bool isBeforeChange = false;
    for (size_t at = end - 1; at > begin; --at) {
      if (items_[at].heavyOps > 0) isBeforeChange = changesResolution_[at];
      const double imbalance = std::abs(weightOf(begin, at) / weightOf(begin, end) - 0.5);
      const double cost = crossings_[at] + 12 * imbalance * imbalance +
                          (imbalance > 0.45 ? 100 : 0) - (isBeforeChange ? 2.5 : 0) -
                          (items_[at].heavyOps > 0 ? 0.3 : 0);
      best = std::min(best, {cost, at});
    }
    return best.second;
  }

  QStringList resolutionsIn(std::span<const Item> members) const {
    QStringList found;
    for (const Item& item : members)
      for (const uint32_t index : item.boxes)
        if (const GraphBox& box = diagram_.boxes[index]; box.family == Family::Convolution)
          found << resolutionOf(*diagram_.nodeOf(box), diagram_.snapshot->module().isDump());
    // A squeeze-and-excitation branch is at 1×1 within any stage.
    if (found.count("1×1") < found.size() || members.size() == 1) found.removeAll("1×1");
    found.removeAll(QString());
    return found;
  }

  /// Those whose values it reads, not just their sizes.
  std::set<QString> inputsReadBy(std::span<const Item> members) const {
    std::set<QString> inputs;
    for (const Item& item : members)
      for (const uint32_t box : item.boxes)
        for (const uint32_t link : incoming_[box])
          if (const GraphBox& source = diagram_.boxes[diagram_.links[link].from];
              source.kind == BoxKind::Port &&
              !hasTrait(*diagram_.nodeOf(diagram_.boxes[box]), Trait::ReadsOnlySizes))
            inputs.insert(source.title);
    return inputs;
  }

  /// The one around all their ops that have one.
  const AuthoredModule* moduleOf(std::span<const Item> members) const {
    std::optional<const AuthoredModule*> shared;
    for (const Item& item : members)
      for (const uint32_t box : item.boxes)
        if (const AuthorshipPtr& written = diagram_.nodeOf(diagram_.boxes[box])->authorship;
            written && written->module && written->evidence != Authorship::Evidence::WeightName)
          shared = commonModule(shared.value_or(written->module.get()), written->module.get());
    return shared.value_or(nullptr);
  }

  /// Empty where its ops are all that can be said of it.
  QString titleOf(std::span<const Item> members) const {
    if (const QStringList sizes = resolutionsIn(members); !sizes.isEmpty())
      return sizes.front() == sizes.back() || diagram_.snapshot->module().isDump()
                 ? (diagram_.snapshot->module().isDump() ? "layers up to " : "layers at ") +
                       sizes.back()
                 : "layers at " + sizes.front() + " to " + sizes.back();
    size_t heavyOps = 0;
    for (const Item& item : members) heavyOps += item.heavyOps;
    if (const std::set<QString> inputs = inputsReadBy(members); inputs.size() == 1 && heavyOps < 2)
      return "from " + *inputs.begin();
    const AuthoredModule* module = moduleOf(members);
    return module && !module->path.empty() ? qcat("part of ", module->shortPath) : QString();
  }

  Diagram& diagram_;
  const Items& items_;
  const LinkIndex& incoming_;
  std::vector<int> crossings_;
  /// Of the items before each place.
  std::vector<double> weights_{0};
  std::vector<bool> changesResolution_;
};

}  // namespace

void findSections(Diagram& diagram, const Progress& progress) {
  const LinkIndex incoming(diagram.boxes.size(), diagram.links, &Link::to);
  for (const auto& [parent, items] : levelsOf(diagram)) {
    progress.throwIfCancelled();
    const bool isWhole = parent >= 0 && (diagram.groups[parent].isAtom() ||
                                         diagram.groups[parent].kind == BoxGroup::Kind::Repeat);
    if (!isWhole && items.size() > kMaxOutermostItems)
      SectionFinder(diagram, items, incoming).cut(0, items.size(), parent);
  }
}

}  // namespace irscope
