#pragma once

#include "core/runtime/comparison/paired_runs.h"

namespace irscope {

/// What the trials have and have not made a model do.
class TrialCoverage {
 public:
  /// Takes note of the model's branches, and of whether it has a Clip.
  void expect(const Module& module, bool withBranches);
  /// `result` is what `op` computed.
  void see(const Module& module, const Node& op, const Tensor& result);
  void seeRun(const Node& owner, const std::string& region);
  /// Of the control flow inside `owner`, it is not known what ran.
  void overlook(const Module& module, const Node& owner);
  /// A sentence on what was left out of a body.
  void note(std::string sentence) { misses_.insert(std::move(sentence)); }

  /// Whether larger inputs might reach a bound or a branch that none has so far.
  bool wantsWiderInputs() const;
  /// A sentence for each sort of thing that was not exercised.
  std::vector<std::string> sentences() const;

 private:
  struct Bounds {
    bool reachedLower = false;
    bool reachedUpper = false;
  };
  struct Sizes {
    bool wasEmpty = false;
    bool wasFilled = false;
  };

  /// All by what `describe` gives.
  std::set<std::string> unseenClips_;
  std::map<std::string, Bounds> clips_;
  std::map<std::string, Sizes> searches_;
  std::set<std::pair<std::string, std::string>> idleRegions_;
  std::set<std::string> misses_;
};

/// Whether the size of the op's result depends on its operands' values, and may be 0.
bool mayFindNothing(const Node& op);

}  // namespace irscope
