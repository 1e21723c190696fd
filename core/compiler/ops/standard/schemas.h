#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/dtype.h"

namespace onnx {
class NodeProto;
}

namespace irscope {

/// An op of the default domain, as ONNX's newest opset describes it.
struct StandardOp {
  std::string name;
  int version = 0;
  bool hasFunctionBody = false;
  bool needsStrings = false;
};

/// Sorted by name.
std::vector<StandardOp> standardOps();

/// The opset in which the op last changed, up to `opset`. One that is newer has its first.
std::optional<int> sinceVersion(const std::string& op, int64_t opset);

/// What the standard calls an operand, such as "W"; empty if it has no name of its own.
std::string operandNameOf(const std::string& op, size_t index);

/// Whether ONNX lets an operand of a standard op be a tensor of `dtype`, which is f16 or bf16.
bool operandAccepts(const std::string& kind, size_t operand, DType dtype);

/// What ONNX's checker holds against a node under these opsets, as a clause; empty if nothing.
std::string faultOf(const onnx::NodeProto& node, const std::map<std::string, int64_t>& opsets);

}  // namespace irscope
