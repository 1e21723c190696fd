#pragma once

#include <span>

#include "core/compiler/ir/module.h"

namespace irscope {

/// A sum over those ops whose sizes are static.
struct Total {
  int64_t known = 0;
  /// Whether any op had to be left out.
  bool isPartial = false;
};

struct StageCost {
  Total macs;
  /// Of constants and parameters.
  int64_t weightBytes = 0;
  /// Of the results that are written to memory: not those inside a fused kernel.
  Total resultBytes;
};

StageCost costOf(const Module& module);

/// What some ops cost together.
struct OpsCost {
  /// "4.1 G MACs", or by the largest term: "106.2 M·batch·seq + … MACs". Empty if there are none.
  std::string macs;
  /// Of the constants that they use, each once.
  int64_t weightBytes = 0;

  /// "4.1 G MACs · 13.2 MiB". A few bytes of constants are no weights.
  std::string label() const;
};

OpsCost costOf(const Module& module, std::span<const NodeId> ops);

/// "4.1 G", "≥ 4.1 G" or "unknown".
std::string macsLabel(const Total& macs);
std::string bytesLabel(const Total& bytes);

}  // namespace irscope
