#include "core/compiler/analysis/heirs_ops.h"

#include <algorithm>

#include "core/compiler/analysis/structural_diff_hashes.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::succession {

std::vector<uint64_t> placesOf(const Node& node) {
  if (node.location.trail) return node.location.trail->places;
  if (node.location.source.empty()) return {};
  return {hashes::ofText(node.location.source)};
}

bool standsFor(const Node& node, const Places& places) {
  const auto isAmong = [&](uint64_t place) { return places.contains(place); };
  const Trail* trail = node.location.trail.get();
  if (!trail) return !node.location.source.empty() && isAmong(hashes::ofText(node.location.source));
  return std::ranges::any_of(trail->places, isAmong) || std::ranges::any_of(trail->parts, isAmong);
}

bool areFromElsewhere(const Node& a, const Node& b) {
  // To inline a call, XLA puts its name ahead of each op's.
  if (a.location.source.ends_with(b.location.source) ||
      b.location.source.ends_with(a.location.source))
    return false;
  const auto holds = [](const Node& holder, const Node& other) {
    const std::vector<uint64_t> places = placesOf(other);
    return standsFor(holder, {places.begin(), places.end()});
  };
  return !holds(a, b) && !holds(b, a);
}

uint64_t shapeOf(const Node& node) {
  uint64_t hash = 1;
  if (!node.results.empty() && node.results[0].type.dims)
    for (const Dim dim : *node.results[0].type.dims)
      hash = hashes::mix(hash, dim.isStatic() ? dim.value() : -1);
  return hash;
}

uint64_t elementsOf(const Node& node) {
  uint64_t count = 1;
  if (!node.results.empty() && node.results[0].type.dims)
    for (const Dim dim : *node.results[0].type.dims) count *= dim.isStatic() ? dim.value() : 1;
  return count;
}

bool computes(const Node& op) {
  return dumps::startsWithAny(op.op, {"linalg.", "iree_linalg_ext."}) && op.op != "linalg.fill";
}

bool multiplies(const Node& op) {
  // These hold another op as text.
  if (dumps::isAnyOf(op.op, {"llvm.inline_asm", "vector.mask"}) && op.attributes.has("syntax")) {
    const std::string inner = toString(*op.attributes.find("syntax"));
    return dumps::contains(inner, "mma") || dumps::contains(inner, "vector.contract");
  }
  return dumps::isAnyOf(dumps::lastComponent(op.op), {"contract", "outerproduct", "fma", "fmuladd",
                                                      "mulf", "fmul", "warp_group_dot"}) ||
         dumps::contains(op.op, "mma.") || dumps::contains(op.op, "mfma");
}

bool onlyMoves(const Node& op) {
  return op.op != "T.store" &&
         dumps::startsWithAny(
             dumps::lastComponent(op.op),
             {"insert", "extract", "shuffle", "transfer_", "subview", "assume", "alloc",
              "sblock_alloc", "undef", "load", "maskedload", "store", "bitcast", "unrealized"});
}

}  // namespace irscope::succession
