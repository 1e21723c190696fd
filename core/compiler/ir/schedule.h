#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// What an engine runs at once: an op, or a fused group. Here and in all that is built from a
/// schedule, a value is never a group's result but the one inside: see `Module::throughGroups`.
struct Step {
  const Node* node = nullptr;
  /// The group's members in order, else just `node`.
  std::vector<const Node*> ops;
  /// What it reads from outside, each once.
  std::vector<Value> inputs;
  std::vector<Value> results;
  /// Those of its inputs and results that nothing needs afterwards.
  std::vector<Value> dying;
};

struct NamedValue {
  std::string name;
  Value value;
};

/// A model's entry function as a flat list. Partitions are dissolved, since all runs on the CPU.
struct Schedule {
  std::vector<NamedValue> inputs;
  std::vector<Step> steps;
  std::vector<NamedValue> outputs;
  /// The index of the last step that needs a value; for an output, the number of steps.
  std::unordered_map<Value, size_t> lastUse;
};

enum class FusedGroups : uint8_t { Keep, Expand };

/// It points into `module`. Throws an `Error` for a dump.
Schedule scheduleOf(const Module& module, FusedGroups groups);
/// Of a region or a function. It lists no inputs.
Schedule scheduleOf(const Module& module, const Block& block, FusedGroups groups);

/// A node's operands, with gaps where they were left out, and then what its regions capture.
std::vector<Value> valuesReadBy(const Module& module, const Node& node);

/// The results that were not left out.
std::vector<Value> valuesDefinedBy(const Node& node);

}  // namespace irscope
