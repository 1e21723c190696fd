#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/analysis/heirs.h"
#include "core/support/progress.h"

namespace irscope {

/// An op of a stage that need not be in memory.
struct TracedOp {
  std::string name;
  std::string op;
  std::string function;
  /// The dispatch or the kernel that it is in, or that it calls.
  std::string kernel;
  uint32_t line = 0;
  bool isDynamic = false;
};

/// What one stage did to an op.
struct HistoryStep {
  enum class Effect : uint8_t {
    Seen,      ///< nothing earlier shows it
    Created,   ///< from nothing that can be told
    Changed,   ///< it, or something else that it has become
    Moved,     ///< into another function
    Replaced,  ///< by another op
    Removed,
    Lost,  ///< it is gone, and may have become one of the stage's new ops
  };

  size_t stage = 0;
  Effect effect = Effect::Changed;
  KnownBy knownBy = KnownBy::Record;
  /// All that it is after the pass, the most telling first.
  std::vector<TracedOp> ops;

  /// Nothing but the ops around it says that it became these.
  bool isInferred() const { return knownBy == KnownBy::Structure && effect == Effect::Replaced; }
};

/// One op of a log, followed through the stages as far as it is asked for. Any thread may call.
class OpTrace {
 public:
  virtual ~OpTrace() = default;

  /// The most telling of what it is in a stage, whose IR is `module`; `None` if nothing.
  virtual NodeId nodeIn(size_t stage, const Module& module, const Progress& progress) = 0;
  /// Empty if the stage left it alone.
  virtual std::optional<HistoryStep> stepAt(size_t stage, const Progress& progress) = 0;
};

/// "replaced", "moved".
std::string_view nameOf(HistoryStep::Effect effect);

using OpTracePtr = std::shared_ptr<OpTrace>;

}  // namespace irscope
