#include "core/compiler/ops/standard/export_opset.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <array>

namespace irscope {
namespace {

/// ONNX Runtime 1.24 cannot run these in the newest opset. Most only gained bf16 in opset 22.
constexpr int kOlderOpset = 21;
constexpr auto kLagging = std::to_array<std::string_view>(
    {"Bernoulli", "GlobalLpPool", "LpNormalization", "MaxRoiPool", "Multinomial", "RandomNormal",
     "RandomNormalLike", "RandomUniform", "RandomUniformLike", "RoiAlign", "Swish"});

bool existsIn(const Node& op, int opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op.op, opset);
  if (schema == nullptr) return onnx::OpSchemaRegistry::Schema(op.op) == nullptr;
  return std::ranges::all_of(op.attributes, [&](const Attributes::Entry& attribute) {
    return schema->attributes().contains(attribute.first) || attribute.first == "layout" ||
           attribute.first == "flatten";
  });
}

}  // namespace

int64_t exportOpsetFor(std::span<const Node* const> ops, int64_t declared) {
  const bool lags = std::ranges::any_of(
      ops, [](const Node* op) { return std::ranges::find(kLagging, op->op) != kLagging.end(); });
  const int wanted = lags ? kOlderOpset : kExportOpset;
  const auto exists = [&](const Node* op) { return existsIn(*op, wanted); };
  return declared <= wanted || std::ranges::all_of(ops, exists) ? wanted : declared;
}

int64_t irVersionOf(int opset) {
  // The first opset of IR 5, 6 and so on, from ONNX's Versioning.md.
  constexpr std::array kFirstOpsets{10, 11, 12, 15, 19, 21, 23, 24, 25};
  return 4 + std::ranges::count_if(kFirstOpsets, [&](int first) { return first <= opset; });
}

bool hasOp(const std::string& op, int opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op, opset);
  return schema != nullptr && !schema->Deprecated();
}

}  // namespace irscope
