#pragma once

#include "core/compiler/analysis/origins.h"
#include "core/compiler/partition/op_graph.h"
#include "core/compiler/partition/prediction.h"

namespace irscope {

struct Objection {
  Rejection rejection;
  /// The same for objections that one change to the target or the model would lift together.
  std::string cause;
};

/// For each op of the graph, every rule of the target that it breaks.
std::vector<std::vector<Objection>> judge(const OpGraph& graph, const Target& target,
                                          const ShapeReport& shapes);

/// What a profile calls a node: its ONNX kind, else its name with its domain or dialect.
std::string profileName(const Node& node);

}  // namespace irscope
