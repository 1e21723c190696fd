#pragma once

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

/// "4.1 G", "≥ 4.1 G" or "unknown".
std::string macsLabel(const Total& macs);
std::string bytesLabel(const Total& bytes);

}  // namespace irscope
