#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/type.h"

namespace irscope {

struct ReportedTensor {
  std::string name;
  Type type;
};

/// A kernel or a node, under the toolchain's own name for it.
struct ReportedLayer {
  std::string name;
  std::string op;
  /// Empty if the report does not say where it runs.
  std::string device;
  bool isOffloaded = false;
  /// Set where the toolchain numbers its partitions.
  std::optional<size_t> partition;
  /// The names of the nodes that it computes, where its own name is not that.
  std::vector<std::string> sources;
  /// Its place among the model's nodes, by which one without a name is known.
  std::optional<size_t> position;
  std::vector<ReportedTensor> inputs;
  std::vector<ReportedTensor> outputs;
  /// Why it is not offloaded.
  std::string reason;
  std::string precision;
  std::optional<double> milliseconds;
  std::optional<double> cycles;
  /// It only stands for an input or an output of the model.
  bool isBorder = false;
  /// The toolchain added it, to convert a tensor for the nodes in `sources`.
  bool isHelper = false;
};

/// What a toolchain said of a model, just now or on another machine.
struct ToolReport {
  /// As `--toolchain` takes it, where it is one of those: "qnn", "tensorrt".
  std::string toolchain;
  std::string title;
  std::string version;
  /// The built-in profile that may know a reason which it does not give.
  std::string profile;
  std::vector<std::string> paths;
  /// Of the files that the toolchain reads; empty for ONNX.
  std::string dialect;
  /// What the accelerator is called, if it takes no floats.
  std::string integerDevice;

  std::vector<ReportedLayer> layers;
  /// The layers are named after their first result, and not after a node.
  bool namesResults = false;
  /// For a name that the toolchain made, the names of the nodes that it replaces.
  std::map<std::string, std::vector<std::string>> replaced;

  /// Where the ops are that no layer names.
  enum class Rest : uint8_t { Absorbed, Offloaded, OnCpu, Unknown };
  Rest rest = Rest::Absorbed;
  /// Why the ops that have no reason of their own are on the CPU, if that is known.
  std::string generalReason;
  /// It may not name all that stays on the CPU, or all that does not.
  bool isPartial = false;
  /// The toolchain's own count.
  std::optional<size_t> partitionCount;
  /// Why it took none of the model.
  std::string refusal;
  std::vector<std::string> notes;
};

}  // namespace irscope
