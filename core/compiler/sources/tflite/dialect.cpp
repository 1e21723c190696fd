#include <algorithm>

#include "core/compiler/sources/conversion/regions.h"
#include "core/compiler/sources/tflite/conversions.h"

namespace irscope::tflite {
namespace {

std::string conversionNameOf(const Node& node) {
  return node.attributes.has(kCustomMark) ? "" : node.op;
}

/// Empty unless the op reads or writes a variable that its own handle names.
std::string variableOf(const Rewriter& ir, const Node& op) {
  const Node* handle = ir.find(op.operand(0).node);
  if (!handle || conversionNameOf(*handle) != "VAR_HANDLE") return {};
  return cat(handle->attributes.text("container"), '/', handle->attributes.text("shared_name"));
}

/// A run is the first after loading, so a variable is what was last assigned to it on the way.
void resolveVariables(Rewriter& ir) {
  const std::vector<NodeId> ops = opsInsideOut(ir);
  const auto isUnforeseeable = [&](NodeId id) {
    const Node& op = ir.node(id);
    return conversionNameOf(op) == "ASSIGN_VARIABLE" &&
           (ir.parent(id) != ir.info().entry || variableOf(ir, op).empty() || !op.operand(1) ||
            !op.results.empty());
  };
  if (std::ranges::any_of(ops, isUnforeseeable)) return;
  std::map<std::string, Value> current;
  std::vector<NodeId> assignments;
  for (const NodeId id : ops) {
    const Node& op = ir.node(id);
    const std::string variable = variableOf(ir, op);
    if (conversionNameOf(op) == "ASSIGN_VARIABLE") {
      current[variable] = op.operand(1);
      assignments.push_back(id);
    } else if (conversionNameOf(op) == "READ_VARIABLE" && current.contains(variable) &&
               op.results.size() == 1) {
      ir.transact(op.op, {id}, [&] {
        ir.replace(op.result(),
                   {ir.insert(id, makeOp("Identity", op.name, {current[variable]})), 0});
        ir.erase(id);
      });
    }
  }
  for (const NodeId id : assignments) ir.transact(ir.node(id).op, {id}, [&] { ir.erase(id); });
  for (const NodeId id : ops)
    if (const Node* op = ir.find(id);
        op && conversionNameOf(*op) == "VAR_HANDLE" && ir.isUnused(id))
      ir.transact(op->op, {id}, [&] { ir.erase(id); });
}

void prepare(Rewriter& ir) {
  for (const NodeId id : opsInsideOut(ir)) {
    const Node& op = ir.node(id);
    if (op.regions.empty()) continue;
    (op.op == "IF" ? convertToIf : op.op == "WHILE" ? convertToLoop : inlineRegion)(ir, id);
  }
  resolveVariables(ir);
}

OpConversions controlConversions() {
  return {{"IF", "If"},           {"WHILE", "Loop"},
          {"CALL_ONCE", ""},      {"STABLEHLO_COMPOSITE", ""},
          {"VAR_HANDLE", ""},     {"READ_VARIABLE", "Identity"},
          {"ASSIGN_VARIABLE", ""}};
}

const DialectRegistration kTfliteDialect{dialect};

}  // namespace

const Dialect& dialect() {
  static const Dialect all({.domain = "tfl",
                            .title = "LiteRT",
                            .lists = {arithmeticConversions, layerConversions, movementConversions,
                                      recurrentConversions, controlConversions},
                            .nameOf = conversionNameOf,
                            .prepare = prepare,
                            .hasChannelsLast = true});
  return all;
}

}  // namespace irscope::tflite
