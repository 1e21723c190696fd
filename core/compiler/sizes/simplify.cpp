#include "core/compiler/sizes/simplify.h"

#include <algorithm>
#include <set>

#include "core/compiler/sizes/normal_form.h"
#include "core/compiler/sizes/size_set.h"

namespace irscope {
namespace {

using Form = SizeCondition::Kind;

bool isBound(const SizeCondition& condition) {
  return condition.isPlain(Form::AtMost) || condition.isPlain(Form::AtLeast);
}

class Simplifier {
 public:
  explicit Simplifier(std::vector<Constraint> constraints) : all_(std::move(constraints)) {}

  std::vector<Constraint> run() && {
    // Each step can leave work for the others, though seldom more than once.
    constexpr int kRounds = 4;
    for (int round = 0; round < kRounds; ++round) {
      normalise();
      solveSingles();
      if (const auto never =
              std::ranges::find_if(all_, &SizeCondition::isFalse, &Constraint::condition);
          never != all_.end())
        return {*never};
      if (round + 1 < kRounds) useEachOnTheOthers();
    }
    dropWeakerChoices();
    return std::move(all_);
  }

 private:
  /// The ranges come from the conditions of one symbol, so these must not be simplified by them.
  void normalise() {
    std::vector<Constraint> split;
    std::set<std::string> seen;
    for (const Constraint& constraint : all_) {
      const bool isSingle = constraint.condition.symbols().size() == 1;
      const SizeCondition normal =
          isSingle ? constraint.condition : inNormalForm(constraint.condition, ranges_);
      for (const SizeCondition& part : isSingle ? std::vector{normal} : normal.joinedBy(Form::All))
        if (seen.insert(part.toString()).second)
          split.push_back({constraint.node, part, constraint.reason});
    }
    all_ = std::move(split);
  }

  void solveSingles() {
    std::map<std::string, std::vector<size_t>> bySymbol;
    for (size_t i = 0; i < all_.size(); ++i)
      if (const auto symbols = all_[i].condition.symbols(); symbols.size() == 1)
        bySymbol[symbols[0]].push_back(i);
    for (const auto& [symbol, indices] : bySymbol) solve(symbol, indices);
    std::erase_if(all_, [](const Constraint& constraint) { return constraint.condition.isTrue(); });
  }

  void solve(const std::string& symbol, const std::vector<size_t>& indices) {
    SizeSet sofar;
    std::vector<std::pair<size_t, SizeSet>> kept;
    for (const size_t index : indices) {
      SizeCondition& condition = all_[index].condition;
      auto own = SizeSet::of(condition);
      const auto both = own ? sofar.intersection(*own) : std::nullopt;
      if (!both) continue;
      if (!both->range() || sofar.isWithin(*own)) {
        condition = both->range() ? allOf({}) : anyOf({});
        continue;
      }
      if (const auto plain = own->inPlainTerms(Dim::symbol(symbol), sofar.range()->least)) {
        condition = *plain;
        if (auto restated = SizeSet::of(condition)) own = std::move(restated);
      }
      std::erase_if(kept, [&](const auto& earlier) { return dropIfImplied(earlier, *own); });
      kept.emplace_back(index, std::move(*own));
      sofar = *both;
    }
    for (auto one = kept.begin(); one != kept.end();) {
      SizeSet others;
      for (const auto& other : kept)
        if (&other != &*one) others = others.intersection(other.second).value_or(others);
      one = dropIfImplied(*one, others) ? kept.erase(one) : one + 1;
    }
    ranges_[symbol] = *sofar.range();
  }

  /// Only a bound goes for a later one's sake: any other names the first node that some size fails.
  bool dropIfImplied(const std::pair<size_t, SizeSet>& candidate, const SizeSet& by) {
    SizeCondition& condition = all_[candidate.first].condition;
    if (!isBound(condition) || !by.isWithin(candidate.second)) return false;
    condition = allOf({});
    return true;
  }

  /// "a == b + c" takes a out of the others, and "a + b <= 512" their minimums with 512.
  void useEachOnTheOthers() {
    for (size_t i = 0; i < all_.size(); ++i) {
      const SizeCondition fact = all_[i].condition;
      if (!fact.isComparison() || fact.modulus != Dim(0)) continue;
      const auto symbol = symbolOf(fact.left);
      const bool defines = fact.kind == Form::Equal && symbol &&
                           std::ranges::count(fact.right.symbols(), *symbol) == 0;
      if (!defines && (fact.kind != Form::AtMost || !fact.right.isStatic())) continue;
      const auto change = [&](Dim dim) {
        if (!defines) return withoutCaps(dim, fact.left, fact.right.value());
        return dim.substitute([&](const std::string& name) {
          return name == symbol ? std::optional(fact.right) : std::nullopt;
        });
      };
      const std::vector<std::string> about = fact.left.symbols();
      for (size_t other = 0; other < all_.size(); ++other) {
        const std::vector<std::string> its =
            other == i ? std::vector<std::string>{} : all_[other].condition.symbols();
        if (its.size() < 2 || std::ranges::find_first_of(its, about) == its.end()) continue;
        SizeCondition used = all_[other].condition;
        // "a == c" is its node's own need, which "b == c" would not be.
        const bool tiesTwo = used.isPlain(Form::Equal) && symbolOf(used.left) &&
                             symbolOf(used.right) && symbolOf(fact.right);
        use(change, used);
        if (!tiesTwo || !used.isComparison()) all_[other].condition = std::move(used);
      }
    }
  }

  static void use(const std::function<Dim(Dim)>& change, SizeCondition& condition) {
    try {
      condition = condition.changed(change);
    } catch (const Error&) {
      return;  // It is as true as it stands.
    }
  }

  /// "a == b or a == 1" says nothing beside "a == b".
  void dropWeakerChoices() {
    for (Constraint& weak : all_) {
      if (weak.condition.kind != Form::Any) continue;
      const auto isOffered = [&](const SizeCondition& way) {
        return std::ranges::count(weak.condition.parts, way) > 0;
      };
      if (std::ranges::any_of(all_, [&](const Constraint& strong) {
            return &strong != &weak &&
                   std::ranges::all_of(strong.condition.joinedBy(Form::Any), isOffered);
          }))
        weak.condition = allOf({});
    }
    std::erase_if(all_, [](const Constraint& constraint) { return constraint.condition.isTrue(); });
  }

  std::vector<Constraint> all_;
  SizeRanges ranges_;
};

}  // namespace

std::vector<Constraint> simplified(std::vector<Constraint> constraints) {
  return Simplifier(std::move(constraints)).run();
}

SizeCondition summaryOf(const std::vector<SizeCondition>& conditions) {
  SizeCondition all = allOf(conditions);
  const auto set = SizeSet::of(all);
  const auto plain = set ? set->inPlainTerms(Dim::symbol(all.symbols().at(0)), 0) : std::nullopt;
  return plain && plain->toString().size() <= all.toString().size() ? *plain : all;
}

}  // namespace irscope
