#pragma once

#include "core/runtime/engine.h"

// Plain runs, for checking a model against one that was made from it.

namespace irscope {

/// The outputs, and the `watched` tensors that the run computes. `file` is as in `EngineOptions`.
NamedTensors outputsOfRun(std::string_view engine, const ModulePtr& module,
                          const NamedTensors& inputs, const Progress& progress,
                          const std::set<std::string>& watched = {}, const std::string& file = {});

/// The multiply-accumulates at the sizes of these inputs. It runs the model if some depend on data.
int64_t macsOfRun(const ModulePtr& module, const NamedTensors& inputs, const Progress& progress);

struct Discrepancy {
  /// The error's RMS over the reference's; infinite if the shapes or the NaNs differ.
  double relativeError = 0;
  double maxAbs = 0;
  double cosine = 1;
  /// Within what two orders of the same arithmetic give in that precision.
  bool isSlight = true;
};

/// Axes of 1 do not count, and `found` may be padded at the end of any axis.
Discrepancy discrepancyOf(const Tensor& found, const Tensor& expected);

}  // namespace irscope
