#pragma once

#include <string>
#include <vector>

#include "core/compiler/partition/op_graph.h"

namespace irscope {

/// For each op of a graph, the part that it goes to. Parts run in the order of their numbers.
using PartNumbers = std::vector<size_t>;

/// A part ends with each of these tensors. What no such tensor needs goes to the last part.
PartNumbers partsEndingAt(const OpGraph& graph, const std::vector<Value>& cuts);

/// Each step whose sizes depend on data gets a part of its own, with an odd number. The layers
/// that follow it start the next part.
PartNumbers partsAroundData(const OpGraph& graph);

struct ModelPart {
  ModulePtr module;
  /// As in `PartNumbers`; one without ops is left out.
  size_t number = 0;
  /// The sizes of its inputs that are no symbols of the whole model: new symbols, with what they
  /// stand for.
  std::map<std::string, Dim> newSymbols;
};

/// The graph must have its types and no groups. A tensor keeps its name in all parts, and what
/// follows from constants and sizes alone is computed again wherever it is needed. Throws an
/// `Error` for a tensor that cannot be handed on.
std::vector<ModelPart> cutIntoParts(const OpGraph& graph, const PartNumbers& numbers,
                                    const std::vector<Value>& cuts = {});

std::vector<std::string> inputNamesOf(const Module& module);
std::vector<std::string> outputNamesOf(const Module& module);

}  // namespace irscope
