#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/partition/condition.h"
#include "core/compiler/partition/regions.h"

// A profile as read. docs/targets.md explains each key.

namespace irscope {

using OpNames = std::vector<std::string>;

struct OpRule {
  std::optional<Condition> when;
  Answer verdict = Answer::Yes;
  std::string note;
  std::vector<Condition> requirements;
  std::vector<int64_t> constants;
  /// Replaces the target's answer on sizes that are not static.
  std::optional<Answer> dynamicDims;
  /// Replaces the target's list; empty for any.
  std::optional<std::vector<DType>> dtypes;
  OpNames producers;
  OpNames consumers;
};

/// A chain of ops that the target takes as one, whatever the rules say of each.
struct FusedPattern {
  OpNames ops;
  bool sharesInput = false;
  /// Asked of the first op.
  std::vector<Condition> requirements;
};

struct TargetRules {
  /// Absolute; empty for a built-in profile.
  std::string file;
  FrontEnd frontEnd = FrontEnd::Irscope;
  RegionKind grouping = RegionKind::Connected;
  bool formsQdqGroups = false;
  Answer symbolicDims = Answer::No;
  Answer unknownDims = Answer::No;
  Answer unknownRank = Answer::No;
  Answer unlistedOps = Answer::No;
  /// Of the first operand; empty for any.
  std::vector<DType> dtypes;
  /// Whether float ops are judged as if they had been quantised.
  bool quantized = false;
  std::vector<Condition> requirements;
  std::optional<int64_t> maxPartitions;
  OpNames notAlone;
  OpNames transparent;

  std::multimap<std::string, OpRule> ops;
  std::vector<FusedPattern> patterns;
};

}  // namespace irscope
