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

using Objections = std::vector<std::vector<Objection>>;

/// What the target's front end makes of a model with its types.
Intake intakeFor(const Module& module, const Target& target);

/// For each op of a graph that has that intake, every rule of the target that it breaks.
Objections judge(const OpGraph& graph, const Target& target, const ShapeReport& shapes);

/// What a profile calls a node: its ONNX kind, else its name with its domain or dialect.
std::string profileName(const Node& node);

}  // namespace irscope
