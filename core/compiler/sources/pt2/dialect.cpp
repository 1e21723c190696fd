#include <algorithm>

#include "core/compiler/sources/conversion/regions.h"
#include "core/compiler/sources/pt2/conversions.h"
#include "core/compiler/sources/pt2/mutation.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::pt2 {
namespace {

/// "add_" of "aten.add_.Tensor"; empty outside ATen.
std::string_view atenNameOf(const Node& node) {
  return node.op.starts_with("aten.") ? dumps::before(dumps::after(node.op, "."), ".") : "";
}

/// Whether its regions are what the reader makes of a well-formed op of that kind.
bool hasRegions(const Rewriter& ir, const Node& op, const std::vector<size_t>& yields,
                size_t argumentCount = 0) {
  return std::ranges::equal(op.regions, yields, [&](const Region& region, size_t count) {
    const Block& block = region.blocks.front();
    return block.arguments.size() == argumentCount &&
           ir.node(block.nodes.back()).operands.size() == count;
  });
}

void convertControlFlow(Rewriter& ir, const Node& op) {
  const std::string kind = conversionNameOf(op);
  const size_t count = op.results.size();
  // The third argument of an autocast says whether it is on.
  const bool onlyWraps = kind == "higher_order.wrap_with_set_grad_enabled" ||
                         (kind == "higher_order.wrap_with_autocast" && op.attributes.find("arg2") &&
                          *op.attributes.find("arg2") == Attribute(int64_t{0}));
  if (onlyWraps && hasRegions(ir, op, {count})) inlineRegion(ir, op.id);
  if (kind == "higher_order.cond" && op.operand(0) && hasRegions(ir, op, {count, count}))
    convertToIf(ir, op.id);
  if (kind == "higher_order.while_loop" && op.operands.size() >= count &&
      std::ranges::count(op.operands, Value{}) == 0 && hasRegions(ir, op, {1, count}, count))
    convertToLoop(ir, op.id);
}

void prepare(Rewriter& ir) {
  for (const NodeId id : opsInsideOut(ir))
    if (!ir.node(id).regions.empty()) convertControlFlow(ir, ir.node(id));
  spellOutMutations(ir);
}

OpConversions controlConversions() {
  OpConversions all{{"higher_order.cond", "If"},
                    {"higher_order.while_loop", "Loop"},
                    {"higher_order.wrap_with_set_grad_enabled", ""},
                    {"higher_order.wrap_with_autocast", ""}};
  // Checks that have no result.
  for (const char* name : {"_assert_async", "_assert_scalar", "_assert_tensor_metadata",
                           "sym_constrain_range", "sym_constrain_range_for_size"})
    all.push_back({name, "", [](Draft&) {}});
  return all;
}

const DialectRegistration kAtenDialect{dialect};

}  // namespace

bool isInPlace(const Node& node) {
  const std::string_view name = atenNameOf(node);
  return dumps::isAnyOf(name, {"__iand__", "__ior__", "__ixor__"}) ||
         (name.ends_with('_') && !name.ends_with("__"));
}

std::string conversionNameOf(const Node& node) {
  const std::string_view name = atenNameOf(node);
  if (name.empty()) return node.op.substr(0, node.op.find('.', node.op.find('.') + 1));
  // One that writes into an argument `out` has effects that are not followed.
  if (dumps::endsWithAny(node.op, {".out", "_out"})) return node.op;
  if (!isInPlace(node)) return std::string(name);
  return name.starts_with("__") ? cat("__", name.substr(3))
                                : std::string(name.substr(0, name.size() - 1));
}

const Dialect& dialect() {
  static const Dialect all({.domain = "aten",
                            .title = "PyTorch",
                            .lists = {elementwiseConversions, factoryConversions, imageConversions,
                                      indexingConversions, layerConversions, movementConversions,
                                      reductionConversions, signalConversions, controlConversions},
                            .nameOf = conversionNameOf,
                            .prepare = prepare});
  return all;
}

}  // namespace irscope::pt2
