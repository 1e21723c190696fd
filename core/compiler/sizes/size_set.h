#pragma once

#include <optional>
#include <vector>

#include "core/compiler/ir/size_condition.h"

namespace irscope {

/// The sizes of one symbol at which a condition holds: a list up to some size, and a pattern that
/// repeats from there on.
class SizeSet {
 public:
  /// Every size.
  SizeSet() = default;
  /// For a condition with one symbol. Empty if the list would be too long.
  static std::optional<SizeSet> of(const SizeCondition& condition);

  bool contains(int64_t size) const;
  bool isWithin(const SizeSet& other) const;
  /// Empty if the list would be too long.
  std::optional<SizeSet> intersection(const SizeSet& other) const;
  /// Empty if it has no size at all.
  std::optional<SizeRange> range() const;

  /// In bounds and remainders, which are right for the sizes from `from` on. Empty if that would
  /// take too many.
  std::optional<SizeCondition> inPlainTerms(Dim symbol, int64_t from) const;

 private:
  int64_t start() const { return std::ssize(members_) - period_; }
  void shorten();

  /// The last `period_` of them repeat.
  std::vector<bool> members_{true};
  int64_t period_ = 1;
};

}  // namespace irscope
