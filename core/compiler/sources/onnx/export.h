#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// A graph stage of a model as a serialised ONNX model. Groups are expanded, and parameters and
/// constants become initializers. `extraOutputs` names tensors of the entry function to list after
/// the model's own outputs, without types. Throws an `Error` for a dump, and for what ONNX cannot
/// hold.
std::string exportOnnx(const ModulePtr& module, const std::vector<std::string>& extraOutputs = {});

struct SaveOptions {
  /// ONNX Runtime's CPU has next to no bf16 kernels, so by default a bf16 op is written as the f32
  /// op between Casts, which rounds as the bf16 op does.
  bool keepsBf16Ops = false;
  /// Above this many bytes, the weights go to a file beside the model: its path with ".data" added.
  int64_t mostInlineBytes = 2'000'000'000;
  /// As for `exportOnnx`.
  std::vector<std::string> extraOutputs;
  /// If set, the module is already spelled in this opset (see `spelledIn`), and the file is one for
  /// the user: with the original's metadata, IR version and inputs.
  std::optional<int> opset;
  /// If set, a model that ONNX's checker rejects is refused, unless it rejects this file too.
  std::string original;
};

/// `exportOnnx` to a file, atomically. Gives its IR version.
int64_t saveOnnx(const ModulePtr& module, const std::string& path, const SaveOptions& options = {});

/// One value that an exported node reads: an operand, or a capture of its regions.
struct NodeInput {
  Value value;
  Type type;
  /// If set, the value becomes an initializer and not an input.
  Tensor constant;
  /// ONNX Runtime cannot be fed an empty sequence, so the model makes it itself.
  bool isEmptySequence = false;
};

/// A model of one node, with the functions that it calls. Its inputs are in the order of `inputs`,
/// and its outputs are the node's results that have a name.
std::string exportNode(const Module& module, const Node& node, std::span<const NodeInput> inputs);

/// A serialised model with those of `names` that its main graph computes added to its outputs, and
/// otherwise untouched.
std::string withExtraOutputs(std::string_view model, const std::vector<std::string>& names);

}  // namespace irscope
