#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/compiler/ir/tensor.h"
#include "core/compiler/partition/target.h"

namespace irscope {

struct Pass;

/// What the user fixed of the inputs.
struct Pins {
  /// By symbol.
  std::map<std::string, int64_t> dims;
  /// By input.
  std::map<std::string, Shape> shapes;
  /// The signature to open, of a file that has several; empty for the first.
  std::string signature;

  bool empty() const { return dims.empty() && shapes.empty() && signature.empty(); }
  bool operator==(const Pins&) const = default;
};

inline constexpr std::string_view kBuiltinToolchain = "builtin";

/// Whose compiler makes the stages.
struct ToolchainChoice {
  std::string name{kBuiltinToolchain};
  /// The interpreter that has it; empty for what is bundled.
  std::string python;
  /// By the keys that the toolchain lists.
  std::map<std::string, std::string> options;

  bool operator==(const ToolchainChoice&) const = default;
};

/// Everything that the user can change about how a model is compiled.
struct PipelineOptions {
  Pins pins;
  /// Passes that are switched off. They keep their place in the timeline and change nothing.
  std::set<std::string> skipped;
  /// Replaces the default list of passes.
  std::optional<std::vector<std::string>> passes;
  /// Null for none; the partitioning passes then change nothing. It applies to dumps too.
  TargetPtr target;
  /// Ids of the applied fixes that rewrite the graph, in order. Each is a stage, "fix:ID".
  std::vector<std::string> fixes;
  /// Whether convert-layout moves the channels to the last axis.
  bool channelsLast = false;
  /// What mixed-precision lowers f32 to: f16 or bf16. With f32 it changes nothing.
  DType precision = DType::F32;
  /// The op kinds and node names that mixed-precision leaves alone.
  std::set<std::string> keptInF32;
  /// Passes from outside irscope. `passes` may name them; by default they run ahead of cse.
  std::vector<std::shared_ptr<const Pass>> customPasses;
  /// Whether external weights may lie outside the model's folder. Only opening a file reads it.
  bool allowsOutsideData = false;
  ToolchainChoice toolchain;
  /// Files in which a toolchain says what it made of the model as it was written.
  std::vector<std::string> reports;
  /// Whether bind-params leaves alone the inputs that have a default. An export sets it.
  bool keepsDefaults = false;

  bool operator==(const PipelineOptions&) const = default;
};

}  // namespace irscope
