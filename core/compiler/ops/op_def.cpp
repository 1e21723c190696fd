#include "core/compiler/ops/op_def.h"

#include <algorithm>
#include <unordered_map>

#include "core/support/text.h"

namespace irscope {
namespace {

std::vector<OpList (*)()>& opLists() {
  static std::vector<OpList (*)()> lists;
  return lists;
}

struct Registry {
  std::unordered_map<std::string_view, OpDef> byName;
  /// Without their domains. Of two namesakes, the one with the shorter domain.
  std::unordered_map<std::string_view, const OpDef*> byBareName;

  Registry() {
    for (const auto list : opLists())
      for (const OpDef& def : list()) byName.emplace(def.name, def);
    for (const auto& [name, def] : byName) {
      const OpDef*& known = byBareName[name.substr(name.rfind('.') + 1)];
      if (!known || name.size() < known->name.size()) known = &def;
    }
  }
};

const Registry& registry() {
  static const Registry ops;
  return ops;
}

constexpr OpDef kUnknownOp;

}  // namespace

OpRegistration::OpRegistration(OpList (*list)()) noexcept { opLists().push_back(list); }

const OpDef* findOp(std::string_view domain, std::string_view op) {
  const OpDef& def = descriptionOf(domain, op);
  return def.infer ? &def : nullptr;
}

std::vector<const OpDef*> allOps() {
  std::vector<const OpDef*> ops;
  for (const auto& [name, def] : registry().byName)
    if (def.infer) ops.push_back(&def);
  std::ranges::sort(ops, {}, &OpDef::name);
  return ops;
}

const OpDef& descriptionOf(std::string_view domain, std::string_view op) {
  const auto& ops = registry().byName;
  const auto found = domain.empty() ? ops.find(op) : ops.find(cat(domain, '.', op));
  return found == ops.end() ? kUnknownOp : found->second;
}

const OpDef& descriptionOf(const Node& node) {
  if (node.def) return *node.def;
  if (!node.isOp() || !node.callee.empty()) return kUnknownOp;
  if (!node.kind.empty()) return descriptionOf("", node.kind);
  return node.domain.empty() ? kUnknownOp : descriptionOf(node.domain, node.op);
}

const OpDef& namesakeOf(const Node& node) {
  if (node.def) return *node.def;
  const auto& ops = registry().byBareName;
  const auto found = ops.find(node.kind.empty() ? node.op : node.kind);
  return found == ops.end() ? kUnknownOp : *found->second;
}

Node makeOp(std::string_view op, std::string name, std::vector<Value> operands,
            Attributes attributes) {
  Node node;
  node.op = op;
  node.kind = op;
  node.def = findOp("", op);
  node.results.push_back({.name = name});
  node.name = std::move(name);
  node.operands = std::move(operands);
  node.attributes = std::move(attributes);
  return node;
}

}  // namespace irscope
