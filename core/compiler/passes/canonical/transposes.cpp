#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/slicing.h"
#include "core/compiler/passes/canonical/patterns.h"

namespace irscope {
namespace {

using Permutation = std::vector<int64_t>;

/// What `inner`, then the root, do together. Empty where the rank is unknown.
std::optional<Permutation> composition(const Match& match, const Node& inner) {
  const Dims* dims = match.dims(inner.result());
  if (!dims) return std::nullopt;
  const Permutation first = permutationOf(inner.attributes, dims->size());
  Permutation composed = permutationOf(match.root().attributes, dims->size());
  for (int64_t& axis : composed) axis = first[axis];
  return composed;
}

/// Two transposes move the data twice; their composition moves it once.
bool mergeTransposes(const Match& match) {
  const Node* inner = match.producer(match.root().operand(0), "Transpose");
  const auto composed = inner ? composition(match, *inner) : std::nullopt;
  if (!composed) return false;
  return match.replace({inner->id}, [&] {
    if (std::ranges::is_sorted(*composed)) return inner->operand(0);
    return match.op("Transpose", "", {inner->operand(0)}, {{"perm", *composed}});
  });
}

/// An op that treats every element alike does not mind their order.
bool cancelAroundElementwise(const Match& match) {
  Rewriter& rewriter = match.rewriter();
  const Node& between = rewriter.producer(match.root().operand(0));
  if (!between.def || between.def->fusion != Fusion::Elementwise || between.attributes.has("axis"))
    return false;
  const Node* inner = match.producer(between.operand(0), "Transpose");
  const auto isScalar = [&](Value value) {
    return !value || (match.dims(value) && match.dims(value)->empty());
  };
  if (!inner || !std::all_of(between.operands.begin() + 1, between.operands.end(), isScalar))
    return false;
  const auto composed = composition(match, *inner);
  if (!composed || !std::ranges::is_sorted(*composed)) return false;
  if (rewriter.useCount(between.result()) != 1)
    return match.decline("the op between the Transposes has other users");
  return match.replace({inner->id, between.id}, [&] {
    std::vector<Value> operands = between.operands;
    operands[0] = inner->operand(0);
    return Value{rewriter.insert(match.root().id,
                                 makeOp(between.kind, between.name, operands, between.attributes)),
                 0};
  });
}

bool transposeIntoGemm(const Match& match) {
  const size_t side = match.producer(match.root().operand(0), "Transpose") ? 0 : 1;
  const Node* turn = match.producer(match.root().operand(side), "Transpose");
  if (!turn || turn->attributes.integers("perm", {1, 0}) != Permutation{1, 0}) return false;
  const char* flag = side == 0 ? "transA" : "transB";
  return match.rewrite({turn->id}, [&] {
    match.rewriter().update(match.root().id, [&](Node& gemm) {
      gemm.operands[side] = turn->operand(0);
      gemm.attributes.set(flag, int64_t{gemm.attributes.integer(flag) == 0});
    });
  });
}

}  // namespace

std::vector<Pattern> transposePatterns() {
  return {{"merge-transposes", "Transpose", mergeTransposes},
          {"cancel-transposes", "Transpose", cancelAroundElementwise},
          {"transpose-into-gemm", "Gemm", transposeIntoGemm}};
}

}  // namespace irscope
