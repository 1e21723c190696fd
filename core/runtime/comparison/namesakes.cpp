#include "core/runtime/comparison/namesakes.h"

#include <algorithm>

#include "core/compiler/ops/family.h"
#include "core/support/text.h"

namespace irscope {
namespace {

using Names = std::set<std::string>;

/// PyTorch writes "/block/Add_output_0", then "/block/Add_1_output_0"; other exports end a name
/// with a count of all nodes so far, as in "add_135" or "687".
struct NumberedName {
  std::string stem;
  std::string number;

  explicit NumberedName(const std::string& name) : stem(name.substr(0, name.rfind("_output_"))) {
    const size_t digits = stem.find_last_not_of("0123456789") + 1;
    number = stem.substr(digits);
    stem.resize(digits);
    if (stem.ends_with('_') || stem.ends_with('.')) stem.pop_back();
  }
};

/// "/block/" of "/block/Add".
std::string scopeOf(const std::string& name) { return name.substr(0, name.rfind('/') + 1); }

/// The numbers that a model has given to each stem.
std::map<std::string, Names> numbersByStem(const Layers& layers) {
  std::map<std::string, Names> numbers;
  for (const Step& step : layers.schedule().steps) {
    for (const Value result : step.results) {
      const NumberedName name(layers.module().name(result));
      numbers[name.stem].insert(name.number);
    }
  }
  return numbers;
}

bool countsWithoutGap(const Names& numbers) {
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!numbers.contains(i == 0 ? "" : cat(i))) return false;
  }
  return true;
}

/// A tool that edits a model takes names away or adds its own. It does not renumber the rest.
bool wereNumberedApart(const Names& a, const Names& b) {
  if (a == b) return false;
  const bool isEdit = std::ranges::includes(a, b) || std::ranges::includes(b, a);
  return !isEdit || (countsWithoutGap(a) && countsWithoutGap(b));
}

/// Whether `other` has a layer of that name with the next op of `own` folded into it.
bool isFoldedIn(const Layers& own, const Layers& other, const std::string& name) {
  const Value after = foldableAfter(own, own.find(name));
  if (!after) return false;
  const std::string kind = layerKind(own.module().producer(after));
  return std::ranges::none_of(other.users(other.find(name)), [&](const Node* user) {
    return user != nullptr &&
           (layerKind(*user) == kind || own.module().name(after) == user->results.at(0).name);
  });
}

}  // namespace

Value foldableAfter(const Layers& layers, Value value) {
  const Family family = familyOf(layers.module().producer(value));
  if (family != Family::Convolution && family != Family::Matrix) return {};
  const std::vector<const Node*> users = layers.users(value);
  if (users.size() != 1 || users[0] == nullptr) return {};
  const Node& user = *users[0];
  const bool folds = user.is("BatchNormalization") || user.is("Add") || user.is("Mul");
  return folds && layers.activationsOf(user).size() == 1 ? user.result() : Value{};
}

std::unordered_set<std::string> mereNamesakes(const Layers& a, const Layers& b) {
  const std::map<std::string, Names> ours = numbersByStem(a);
  // Where one stem was numbered apart, the others agree only by chance.
  std::unordered_set<std::string> renumbered;
  for (const auto& [stem, numbers] : numbersByStem(b)) {
    if (ours.contains(stem) && wereNumberedApart(ours.at(stem), numbers))
      renumbered.insert(scopeOf(stem));
  }
  std::unordered_set<std::string> names;
  for (const Step& step : a.schedule().steps) {
    for (const Value result : step.results) {
      const std::string& name = a.module().name(result);
      if (!b.find(name) || a.isOutput(result)) continue;
      if (renumbered.contains(scopeOf(name)) || isFoldedIn(a, b, name) || isFoldedIn(b, a, name)) {
        names.insert(name);
      }
    }
  }
  return names;
}

}  // namespace irscope
