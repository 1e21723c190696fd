#include "core/compiler/analysis/dump_sizes.h"

#include <algorithm>

#include "core/compiler/ops/traits.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {
namespace {

/// "size" for "torch.aten.size.int", "aten::size" and "aten.size.int".
std::string_view plainNameOf(const Node& node) {
  for (const std::string_view space : {"aten.", "aten::", "prim.", "prim::"})
    if (contains(node.op, space)) return before(after(node.op, space), ".");
  return lastComponent(node.op);
}

/// These list one operand for each `?` of their results, after all others.
bool endsWithSizes(const Node& node) {
  return isAnyOf(node.op, {"tensor.empty", "tensor.generate", "tensor.splat", "linalg.init_tensor",
                           "memref.alloc", "memref.alloca", "flow.tensor.splat",
                           "flow.tensor.empty", "flow.tensor.reshape", "flow.tensor.slice",
                           "flow.tensor.bitcast", "flow.dispatch", "flow.dispatch.workgroups"});
}

bool isStridedSlice(const Node& node) {
  return isAnyOf(node.op, {"tensor.extract_slice", "memref.subview"});
}

int64_t unknownDimsOf(const Node& node) {
  int64_t count = 0;
  for (const Result& result : node.results)
    if (result.type.dims)
      count += std::ranges::count_if(*result.type.dims, [](Dim dim) { return !dim.isStatic(); });
  return count;
}

/// The first of the operands that are sizes, and how many there are at most.
std::pair<size_t, size_t> sizePlacesOf(const Node& node) {
  const size_t all = node.operands.size();
  const std::string_view name = plainNameOf(node);
  if (endsWithSizes(node)) return {all - std::min<size_t>(unknownDimsOf(node), all), all};
  if (isStridedSlice(node)) {
    // "%source[offsets] [sizes] [strides]"
    const std::string syntax = node.attributes.text("syntax");
    return {1 + std::ranges::count(before(syntax, "]"), '%'),
            std::ranges::count(before(after(syntax, "]"), "]"), '%')};
  }
  if (name == "dynamic_pad") return {2, all};
  if (node.is("Pad") || node.is("OneHot") || name.starts_with("new_")) return {1, 1};
  if (contains(node.op, "aten") && isAnyOf(name, {"full", "zeros", "ones", "empty"})) return {0, 1};
  const bool takesData = (!node.kind.empty() || name == "full") && !node.is("Range") &&
                         !node.is("ConstantOfShape") && !endsWithAny(name, {"zeros", "ones"});
  return {takesData ? 1 : 0, all};
}

}  // namespace

bool isSizedByData(const Node& node) {
  return hasTrait(node, Trait::SizedByData) ||
         isAnyOf(node.callee, {"relax.run.nonzero", "relax.run.unique"}) ||
         isAnyOf(plainNameOf(node),
                 {"masked_select", "nms", "nonzero", "argwhere", "_unique2", "unique_dim",
                  "unique_consecutive", "get_valid_counts", "sparse_fill_empty_rows"});
}

bool readsShape(const Node& node) {
  if (node.role == Role::Structure) return node.attributes.has("value");
  return hasTrait(node, Trait::ReadsOnlySizes) || node.op.starts_with("hal.buffer_view.") ||
         isAnyOf(plainNameOf(node), {"dim",
                                     "rank",
                                     "size",
                                     "sym_size",
                                     "numel",
                                     "sym_numel",
                                     "stride",
                                     "len",
                                     "_shape_as_tensor",
                                     "shape_of",
                                     "get_dimension_size",
                                     "get-dimension-size",
                                     "sizeof",
                                     "extract_strided_metadata",
                                     "dtype",
                                     "device",
                                     "layout",
                                     "zeros_like",
                                     "ones_like",
                                     "new_zeros",
                                     "new_ones",
                                     "EyeLike"});
}

bool isUnderstood(const Node& node) {
  const std::string_view name = plainNameOf(node);
  if (hasTrait(node, Trait::Random) || endsWithAny(name, {"_like", "Like", "_as"}) ||
      startsWithAny(name, {"new_", "rand"}) || contains(name, "call"))
    return false;
  return !node.kind.empty() || node.role == Role::Structure || importsInput(node) ||
         startsWithAny(node.op, {"arith.",       "math.",        "index.",
                                 "affine.",      "tensor.",      "linalg.",
                                 "scf.",         "shape.",       "tosa.",
                                 "stablehlo.",   "mhlo.",        "torch.aten.",
                                 "torch.prim.",  "torch_c.",     "aten::",
                                 "prim::",       "tm_tensor.",   "iree_linalg_ext.",
                                 "flow.tensor.", "util.assume.", "torch.tensor_static_info_cast"});
}

bool importsInput(const Node& node) {
  return endsWithAny(node.op, {"tensor.import", "binding.subspan", "recv_input"});
}

bool takesSizes(const Node& node) {
  return hasTrait(node, Trait::SizedByOperands) || contains(node.op, "dyn") ||
         endsWithSizes(node) || isStridedSlice(node) ||
         isAnyOf(plainNameOf(node), {"empty", "zeros", "ones", "full", "new_zeros", "new_ones",
                                     "new_full", "new_empty", "alloc_tensor"});
}

bool isSmall(const Type& type) {
  constexpr int64_t kLongestShape = 16;
  if (type.kind == TypeKind::Other)
    return contains(type.text, "int") || contains(type.text, "hape");
  if (!type.isTyped()) return true;
  const auto shape = type.staticShape();
  return shape && (shape->empty() || (shape->size() == 1 && shape->front() <= kLongestShape));
}

std::vector<Value> sizeOperandsOf(const Module& module, const Node& node) {
  const bool takesReals = node.is("Range") || node.is("Resize");
  const auto [first, count] = sizePlacesOf(node);
  std::vector<Value> sizes;
  for (size_t index = first; index < std::min(first + count, node.operands.size()); ++index)
    if (const Value operand = node.operands[index];
        operand && isSmall(module.type(operand)) &&
        (takesReals || !isFloat(module.type(operand).dtype)))
      sizes.push_back(operand);
  return sizes;
}

std::vector<std::string> torchSymbolsOf(const Node& node) {
  std::vector<std::string> symbols;
  for (const Result& result : node.results) {
    std::ranges::move(result.type.symbols(), std::back_inserter(symbols));
    if (!result.type.text.starts_with("Sym(")) continue;
    for (std::string_view rest = result.type.text; !rest.empty();) {
      const std::string_view word = leading(rest, isWordChar);
      if (startsWithAny(word, {"s", "u"}) && isDigit(charAt(word, 1))) symbols.emplace_back(word);
      rest.remove_prefix(std::max<size_t>(word.size(), 1));
    }
  }
  return symbols;
}

}  // namespace irscope::dumps
