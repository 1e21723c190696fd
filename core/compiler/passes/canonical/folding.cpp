#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/canonical/patterns.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// A few bytes of ConstantOfShape or Expand can ask for any amount of memory.
constexpr int64_t kMaxGrowth = int64_t{64} << 20;

/// Each transposed or converted weight would otherwise be copied out of its mapped file.
constexpr int64_t kMaxFolded = int64_t{256} << 20;
/// Sizes and scales are always folded.
constexpr int64_t kSmall = int64_t{16} << 10;

int64_t bytesOf(const std::vector<Tensor>& tensors) {
  int64_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += static_cast<int64_t>(tensor.byteSize());
  return bytes;
}

/// Of the constants that passes have made.
int64_t foldedBytes(const NodeTable& table) {
  int64_t bytes = 0;
  for (uint32_t id = 1; id < table.idLimit(); ++id)
    if (const Node* node = table.find(NodeId{id}); node && !node->sources.empty())
      bytes += static_cast<int64_t>(node->data.byteSize());
  return bytes;
}

int64_t resultBytes(const Node& node, const std::vector<Tensor>& operands) {
  int64_t bytes = 0;
  for (const Type& result : resultTypesFor(node, operands))
    bytes = std::min(bytes + result.byteSize().value_or(0), INT64_MAX / 2);
  return bytes;
}

bool fold(const Match& match) {
  const Node& node = match.root();
  std::vector<Tensor> operands;
  for (const Value operand : node.operands) {
    const Tensor* data = match.rewriter().constant(operand);
    if (operand && !data) return false;
    operands.push_back(data ? *data : Tensor());
  }
  // Folding would turn quantised weights back into floats, which no toolchain wants.
  if (node.is("DequantizeLinear")) return match.decline("its weights are to stay quantised");
  if (!node.def || !node.def->evaluate) return match.decline("irscope cannot evaluate this op");

  std::vector<Tensor> results;
  try {
    const int64_t bytes = resultBytes(node, operands);
    if (const int64_t growth = bytes - bytesOf(operands); growth > kMaxGrowth)
      return match.decline(cat("it would add ", byteSize(growth), " of constants"));
    if (bytes > kSmall && node.def->fusion != Fusion::View &&
        foldedBytes(match.rewriter()) + bytes > kMaxFolded)
      return match.decline(cat("folded constants would take over ", byteSize(kMaxFolded)));
    results = evaluate(node, operands);
  } catch (const Unsupported& unsupported) {
    return match.decline(cat("irscope cannot evaluate ", unsupported.what()));
  } catch (const Error& error) {
    return match.decline(error.what());  // It may stand in a branch that never runs.
  }
  // Runtimes compute a chain of narrow ops in f32, where a later op may bring the value back.
  const auto overflows = [](const Tensor& result) {
    return bitWidth(result.dtype()) == 16 && !isAllFinite(result);
  };
  if (node.def->arithmetic != Arithmetic::Exact && std::ranges::any_of(results, overflows) &&
      std::ranges::all_of(operands, isAllFinite))
    return match.decline(cat("its result would overflow ", nameOf(results[0].dtype())));
  return match.rewrite({}, [&] {
    for (uint32_t i = 0; i < results.size(); ++i)
      if (match.rewriter().useCount(node.result(i)) > 0)
        match.rewriter().replace(node.result(i), match.constant("", results[i]));
  });
}

}  // namespace

Pattern foldConstantOp() { return {"fold-constant", "", fold}; }

}  // namespace irscope
