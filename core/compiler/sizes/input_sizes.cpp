#include "core/compiler/sizes/input_sizes.h"

#include <algorithm>

namespace irscope {
namespace {

/// Tries sizes for one symbol after another, and goes back where no size is left for the next.
class SizeSearch {
 public:
  SizeSearch(const std::vector<const SizeCondition*>& conditions, std::vector<std::string> symbols,
             SymbolSizes& sizes, int64_t least)
      : symbols_(std::move(symbols)), decidedBy_(symbols_.size()), sizes_(sizes), least_(least) {
    // One that stands for a sum comes last, so that the parts keep their wanted sizes.
    std::ranges::stable_sort(symbols_, {},
                             [&](const std::string& symbol) { return sizes.at(symbol); });
    for (const SizeCondition* condition : conditions) {
      const std::vector<std::string> its = condition->symbols();
      for (size_t i = symbols_.size(); i-- > 0;) {
        if (std::ranges::count(its, symbols_[i]) == 0) continue;
        decidedBy_[i].push_back(condition);
        break;
      }
    }
  }

  bool run(size_t index = 0) {
    constexpr int kChoices = 8;
    constexpr int64_t kFarthest = 1 << 16;
    if (index == symbols_.size()) return true;
    int64_t& size = sizes_.at(symbols_[index]);
    const int64_t wanted = size;
    const auto holds = [&](const SizeCondition* condition) {
      return condition->holdsAt([&](const std::string& symbol) { return sizes_.at(symbol); });
    };
    int chosen = 0;
    const auto succeedsAt = [&](int64_t candidate) {
      size = candidate;
      return --triesLeft_ > 0 && std::ranges::all_of(decidedBy_[index], holds) && ++chosen > 0 &&
             run(index + 1);
    };
    for (int64_t distance = 0; distance < kFarthest && chosen < kChoices && triesLeft_ > 0;
         ++distance)
      if (succeedsAt(wanted + distance) ||
          (distance > 0 && distance < wanted && succeedsAt(wanted - distance)))
        return true;
    // Neighbours tend to fail alike, so a bound on a sum is met by going to the smallest.
    for (const int64_t small : {4, 1, 0})
      if (small >= least_ && small < wanted && succeedsAt(small)) return true;
    size = wanted;
    return false;
  }

 private:
  std::vector<std::string> symbols_;
  std::vector<std::vector<const SizeCondition*>> decidedBy_;
  SymbolSizes& sizes_;
  int64_t least_;
  int64_t triesLeft_ = 4'000'000;
};

/// Where a symbol must cover a sum of others, it starts at that sum. Among dozens of tied symbols,
/// as in a decoder's cache, the search would not get there.
void startAtSums(const std::vector<const SizeCondition*>& conditions, const SymbolSizes& wanted,
                 SymbolSizes& sizes) {
  for (const SizeCondition* condition : conditions) {
    if (!condition->isComparison() || condition->modulus != Dim(0) ||
        condition->holdsAt([&](const std::string& symbol) { return sizes.at(symbol); }))
      continue;
    const Dim gap = condition->left - condition->right;
    for (const std::string& symbol : condition->symbols())
      for (const Dim sum : {Dim::symbol(symbol) + gap, Dim::symbol(symbol) - gap}) {
        const std::vector<std::string> terms = sum.symbols();
        const Dim size = sum.substitute(sizes);
        if (wanted.contains(symbol) && terms.size() > 1 && std::ranges::count(terms, symbol) == 0 &&
            lessOrEqual(0, sum) == Answer::Yes && size.isStatic() && size.value() > sizes[symbol])
          sizes[symbol] = size.value();
      }
  }
}

/// Takes `first` out of `open`, with the symbols that conditions tie to it.
std::vector<std::string> takeTied(const std::string& first, std::set<std::string>& open,
                                  const std::map<std::string, std::vector<std::string>>& ties) {
  std::vector<std::string> tied{first};
  open.erase(tied[0]);
  for (size_t i = 0; i < tied.size(); ++i)
    for (const std::string& other : ties.at(tied[i]))
      if (open.erase(other) > 0) tied.push_back(other);
  return tied;
}

}  // namespace

std::vector<std::string> inputSymbols(const Module& module) {
  std::vector<std::string> symbols;
  for (const NodeId input : module.entry()->body().arguments)
    for (const Dim dim : module.type({input, 0}).dims.value_or(Dims{}))
      for (const std::string& symbol : dim.symbols())
        if (std::ranges::count(symbols, symbol) == 0) symbols.push_back(symbol);
  return symbols;
}

std::set<std::string> batchSymbols(const Module& module) {
  std::set<std::string> symbols;
  for (const NodeId input : module.entry()->body().arguments) {
    const Dims dims = module.type({input, 0}).dims.value_or(Dims{});
    for (size_t axis = 0; dims.size() > 1 && axis < dims.size(); ++axis)
      if (symbolOf(dims[axis]) && guessSize(dims, axis, 2) == 1)
        symbols.insert(dims[axis].toString());
  }
  return symbols;
}

int64_t guessSize(const Dims& dims, size_t axis, int64_t length, int64_t side) {
  const std::string name = lowercase(dims[axis].toString());
  const auto mentions = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  if (mentions("batch") || (axis == 0 && !mentions("seq") && !mentions("time"))) return 1;
  // A decoder's mask covers the past tokens and the new ones, as in "past_length + length".
  if (mentions("past") && name.ends_with("+ 1")) return length + 1;
  if (mentions("total") || (mentions("past") && mentions("+"))) return 2 * length;
  if (dims.size() != 4) return length;

  const auto isOpen = [&](size_t other) { return !dims[other].isStatic(); };
  const auto isColours = [&](size_t other) { return !isOpen(other) && dims[other].value() <= 4; };
  if (isOpen(1) && isOpen(2) && isOpen(3)) return axis == 1 ? 3 : side;
  const bool isImage = isOpen(2) && ((isColours(1) && isOpen(3)) || (isColours(3) && isOpen(1)));
  return isImage ? side : length;
}

SymbolSizes guessSizes(const Module& module, int64_t length, int64_t side) {
  SymbolSizes sizes;
  for (const NodeId input : module.entry()->body().arguments) {
    const Dims dims = module.type({input, 0}).dims.value_or(Dims{});
    for (size_t axis = 0; axis < dims.size(); ++axis)
      if (const auto symbol = symbolOf(dims[axis]))
        sizes.emplace(*symbol, guessSize(dims, axis, length, side));
  }
  return sizes;
}

SymbolSizes nearestSizes(const ConstraintReport& report, SymbolSizes wanted,
                         const SymbolSizes& given) {
  std::erase_if(wanted, [&](const auto& entry) { return given.contains(entry.first); });
  SymbolSizes sizes = wanted;
  sizes.insert(given.begin(), given.end());

  std::vector<const SizeCondition*> needed;
  needed.reserve(report.constraints.size());
  for (const Constraint& constraint : report.constraints) needed.push_back(&constraint.condition);
  std::vector<const SizeCondition*> wished = needed;
  for (const SizeCondition& wish : report.wishes) wished.push_back(&wish);
  std::map<std::string, std::vector<std::string>> ties;
  for (const SizeCondition* condition : wished) {
    const std::vector<std::string> its = condition->symbols();
    for (const std::string& symbol : its) {
      sizes.try_emplace(symbol, 1);
      std::ranges::copy(its, std::back_inserter(ties[symbol]));
    }
  }
  startAtSums(needed, wanted, sizes);
  std::set<std::string> open;
  for (const auto& [symbol, others] : ties)
    if (wanted.contains(symbol)) open.insert(symbol);
  while (!open.empty()) {
    const std::vector<std::string> tied = takeTied(*open.begin(), open, ties);
    // An empty axis meets many a condition, but leaves nothing to compute.
    if (!SizeSearch(wished, tied, sizes, 1).run() && !SizeSearch(needed, tied, sizes, 1).run())
      SizeSearch(needed, tied, sizes, 0).run();
  }
  for (auto& [symbol, size] : wanted) size = sizes.at(symbol);
  return wanted;
}

void checkStatedSizes(const Module& module, const SymbolSizes& sizes) {
  for (const auto& [input, condition] : module.info().statedSizes)
    if (condition.isFalseAt(sizes))
      fail("the model was exported for ", condition.toString(), ", and not for ",
           join(condition.symbols(), ", ", [&](const std::string& symbol) {
             return sizes.contains(symbol) ? cat(symbol, '=', sizes.at(symbol)) : symbol;
           }));
}

}  // namespace irscope
