#pragma once

#include <unordered_map>

#include "core/compiler/codegen/stages/model_plan.h"

namespace irscope {

enum class KernelDetail : uint8_t { Kernels, Memory, Loops };

/// A plan as IR. A kernel has the id of its first op, and every node has one id at all details.
struct KernelModule {
  ModulePtr module;
  /// Where to go from a node that a stage lacks: from a fused op to its kernel, from a statement to
  /// its loop nest and on to its kernel, from a reorder to the op whose result it moves.
  std::unordered_map<NodeId, NodeId> standIns;

  struct Code {
    LoopBody body;
    /// The loop nests that run it, and the kernel of each.
    std::vector<NodeId> nests;
    std::vector<NodeId> kernels;
  };
  /// With loops: each body once, in order of first use.
  std::vector<Code> code;
};

KernelModule makeKernelModule(const ModelPlan& model, KernelDetail detail);

}  // namespace irscope
