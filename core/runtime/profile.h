#pragma once

#include "core/runtime/engine.h"

namespace irscope {

/// What one kernel costs in a run.
struct KernelProfile {
  /// The ops that it computes, as nodes of the module that ran. None for a change of layout.
  std::vector<NodeId> nodes;
  /// The first op's name; for a change of layout, the tensor's.
  std::string name;
  /// With its module, for tables.
  std::string label;
  /// "Conv+Add+Relu", or "reorder".
  std::string ops;
  /// As `KernelRun::implementation`.
  std::string implementation;
  /// The median over the runs.
  double milliseconds = 0;
  /// 0 for all but convolutions and matrix products.
  int64_t macs = 0;
  /// Of its operands and results.
  int64_t bytes = 0;

  /// A multiply-accumulate counts as two operations.
  double gigaflops() const { return milliseconds > 0 ? 2e-6 * macs / milliseconds : 0; }
};

struct RunProfile {
  /// In order of execution.
  std::vector<KernelProfile> kernels;

  double milliseconds() const;
  int64_t macs() const;
};

/// Runs once to compile and to warm the caches, then times every kernel in `count` more runs. The
/// `ort` engine shows no kernels.
RunProfile profileRuns(Engine& engine, const NamedTensors& inputs, int64_t count,
                       const Progress& progress);

/// In Chrome's JSON trace format, which Perfetto opens: one event a kernel, end to end.
std::string traceOf(const RunProfile& profile);

}  // namespace irscope
