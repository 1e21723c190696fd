#pragma once

#include "core/compiler/ir/module.h"
#include "core/compiler/partition/tool_report.h"

namespace irscope {

/// The ops of a model that one layer of a report stands for.
struct LayerNodes {
  std::vector<NodeId> nodes;
  /// The one that has the layer's very name.
  NodeId namesake = NodeId::None;
  /// For a layer that the toolchain added: the op that it serves.
  NodeId beside = NodeId::None;
};

/// One for each layer.
std::vector<LayerNodes> findLayerNodes(const Module& module, const ToolReport& report);

/// The op whose name, or whose result's, a message mentions; `None` if there is none.
NodeId nodeMentionedIn(const Module& module, std::string_view message);

}  // namespace irscope
