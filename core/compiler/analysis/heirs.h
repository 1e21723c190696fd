#pragma once

#include <span>

#include "core/compiler/ir/module.h"

namespace irscope {

/// How an op was known again, from the surest on.
enum class KnownBy : uint8_t {
  Record,    ///< the compiler says so
  Location,  ///< it stands for the same place of the source
  Structure,
};

/// The place of the source that is being followed.
struct Sought {
  std::vector<uint64_t> places;
  /// No other op had it, so whatever has it later has come from this one.
  bool isSole = false;
  std::string kind;
};

Sought soughtBy(const Module& module, const Node& op);

struct Heirs {
  /// The most telling first.
  std::vector<NodeId> nodes;
  KnownBy knownBy = KnownBy::Location;
  /// Whether the first op is still there, and whether any differs, is gone or is new.
  bool keepsFirst = false;
  bool isTouched = false;
  /// Whether `to` has ops that `from` has not, into which one that is gone may have been turned.
  bool hasNewOps = false;
};

/// What some ops of one dump are in the next, or in the one before if not `isForward`: by location,
/// and then by structure.
Heirs heirsOf(const Module& from, const Module& to, bool isForward, std::span<const NodeId> ops,
              const Sought& sought);

}  // namespace irscope
