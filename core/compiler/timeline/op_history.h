#pragma once

#include "core/compiler/timeline/place.h"

namespace irscope {

/// The passes that touched an op, and what they tell of it.
struct OpHistory {
  std::vector<HistoryStep> steps;

  /// The step that made the op as it is in `stage`; null if there is none.
  const HistoryStep* makerOf(size_t stage) const;
  /// The dispatches or kernels that it is in when it last is in any, and the first step with them.
  std::pair<std::vector<std::string>, const HistoryStep*> kernels() const;
  /// A sentence for when there are none.
  std::string withoutKernel() const;
  /// Whether any step up to that one was.
  bool isInferred(const HistoryStep& until) const;
  /// The steps at which its types began to show a `?` or a symbol, and ceased to, in turn.
  std::vector<const HistoryStep*> turnsOfDynamic() const;
};

/// Goes through all stages, and tells each step as soon as it is known. `op` has its module.
OpHistory historyOf(const Place& op, const Progress& progress,
                    const std::function<void(const HistoryStep&)>& tell = {});

/// The nearest step in that direction, in a log.
std::optional<HistoryStep> nearestStep(const Place& op, int direction, const Progress& progress);

/// "became linalg.conv_2d_nchw_fchw and 3 more ops".
std::string describe(const HistoryStep& step);

}  // namespace irscope
