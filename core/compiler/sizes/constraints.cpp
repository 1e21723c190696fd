#include "core/compiler/sizes/constraints.h"

#include <algorithm>

#include "core/compiler/sizes/input_sizes.h"
#include "core/compiler/sizes/simplify.h"
#include "core/compiler/sizes/swallowed_batch.h"

namespace irscope {
namespace {

/// Simplifying compares them in pairs.
constexpr size_t kMostNeeds = 1000;

/// One way through the Ifs.
struct Way {
  /// How the Ifs that depend on values went.
  std::string valueChoices;
  std::vector<Constraint> constraints;

  bool fails() const { return constraints.size() == 1 && constraints[0].condition.isFalse(); }
};

SizeCondition allConditionsOf(const std::vector<Constraint>& constraints) {
  std::vector<SizeCondition> parts;
  parts.reserve(constraints.size());
  for (const Constraint& constraint : constraints) parts.push_back(constraint.condition);
  return allOf(std::move(parts));
}

class Explorer {
 public:
  explicit Explorer(const Module& module)
      : module_(module), forksLeft_(std::min<size_t>(32, 500'000 / module.idLimit())) {}

  ConstraintReport run() && {
    explore({}, {});
    std::vector<Way> viable = ways_;
    std::erase_if(viable, [](const Way& way) { return way.fails(); });
    report_.constraints = viable.size() > 1 ? joined(viable)
                          : viable.empty()  ? ways_[0].constraints
                                            : viable[0].constraints;

    for (const auto& [node, message] : hazards_)
      report_.hazards.push_back({.node = node, .message = message});
    if (inputSymbols(module_).empty() && !hasUnrankedInput()) gaps_.clear();
    for (const auto& [node, message] : gaps_)
      report_.unchecked.push_back({.node = node, .message = message});
    return std::move(report_);
  }

 private:
  bool hasUnrankedInput() const {
    return std::ranges::any_of(module_.entry()->body().arguments,
                               [&](NodeId input) { return module_.type({input, 0}).hasUnknown(); });
  }

  void explore(std::map<std::string, bool> branches, const std::string& valueChoices) {
    Inquiry inquiry = inquire(module_, branches, forksLeft_ > 0);
    if (const auto& fork = inquiry.fork) {
      --forksLeft_;
      forks_.push_back(*fork);
      for (const bool taken : {true, false}) {
        branches[fork->key] = taken;
        explore(branches,
                fork->dependsOnValues ? cat(valueChoices, taken ? '1' : '0') : valueChoices);
      }
      return;
    }
    if (inquiry.needs.size() > kMostNeeds) {
      const NodeId next = inquiry.needs[kMostNeeds].node;
      inquiry.gaps[next] =
          cat("From ", describe(module_.node(next)), " on, nothing is checked: there are over ",
              kMostNeeds, " conditions.");
      inquiry.needs.resize(kMostNeeds);
    }
    const Way& way = ways_.emplace_back(valueChoices, simplified(std::move(inquiry.needs)));
    if (way.fails()) return;
    gaps_.merge(inquiry.gaps);
    hazards_.merge(inquiry.hazards);
    hazards_.merge(findSwallowedBatches(module_, inquiry.types, way.constraints));
    for (const Constraint& wish : inquiry.wishes) report_.wishes.push_back(wish.condition);
  }

  /// What all ways need, and then the rest of one way or of another.
  std::vector<Constraint> joined(std::vector<Way> ways) {
    std::vector<Constraint> common = ways[0].constraints;
    std::erase_if(common, [&](const Constraint& constraint) {
      return std::ranges::any_of(ways, [&](const Way& way) {
        return std::ranges::count(way.constraints, constraint.condition, &Constraint::condition) ==
               0;
      });
    });
    std::map<std::string, std::vector<SizeCondition>> byValueChoices;
    for (Way& way : ways) {
      std::erase_if(way.constraints, [&](const Constraint& constraint) {
        return std::ranges::count(common, constraint.condition, &Constraint::condition) > 0;
      });
      byValueChoices[way.valueChoices].push_back(allConditionsOf(way.constraints));
    }
    std::vector<SizeCondition> rests;
    for (const auto& [choices, conditions] : byValueChoices) {
      const SizeCondition rest = anyOf(conditions);
      rests.push_back(allConditionsOf(simplified({{.condition = rest}})));
    }
    const auto byValues = std::ranges::find_if(forks_, &Fork::dependsOnValues);
    if (std::ranges::count(rests, rests[0]) < std::ssize(rests)) {
      gaps_[byValues->node] = cat("Which branch of ", describe(module_.node(byValues->node)),
                                  " runs depends on values. By the branch, the model needs ",
                                  join(rests, "; or ",
                                       [](const SizeCondition& rest) {
                                         return rest.isTrue() ? "nothing more" : rest.toString();
                                       }),
                                  '.');
      report_.wishes.insert(report_.wishes.end(), rests.begin(), rests.end());
    }
    const Node& fork = module_.node(forks_[0].node);
    common.push_back({fork.id, anyOf(rests),
                      cat(describe(fork), " needs sizes that suit the branch that it takes")});
    return simplified(std::move(common));
  }

  const Module& module_;
  size_t forksLeft_;
  std::vector<Fork> forks_;
  std::vector<Way> ways_;
  std::map<NodeId, std::string> gaps_;
  std::map<NodeId, std::string> hazards_;
  ConstraintReport report_;
};

}  // namespace

const Constraint* ConstraintReport::brokenBy(const SymbolSizes& sizes) const {
  const auto found = std::ranges::find_if(constraints, [&](const Constraint& constraint) {
    try {
      return constraint.condition.isFalseAt(sizes);
    } catch (const Error&) {
      return true;
    }
  });
  return found == constraints.end() ? nullptr : &*found;
}

ConstraintReport findConstraints(const Module& module) { return Explorer(module).run(); }

std::string explain(const Constraint& constraint) {
  return cat(constraint.reason,
             constraint.condition.isFalse()
                 ? ". So the model cannot run"
                 : ". So the model runs only if " + constraint.condition.toString(),
             '.');
}

bool concernsOnlyEmptyAxes(const SizeCondition& condition) {
  SizeRanges positive;
  for (const std::string& symbol : condition.symbols()) positive[symbol].least = 1;
  return condition.changed([&](Dim dim) { return dim.within(positive); }).isTrue();
}

}  // namespace irscope
