#include "core/compiler/ops/op_def.h"

#include <map>

#include "core/support/text.h"

namespace irscope {
namespace {

std::vector<OpList (*)()>& opLists() {
  static std::vector<OpList (*)()> lists;
  return lists;
}

const std::map<std::string_view, OpDef>& registry() {
  static const auto ops = [] {
    std::map<std::string_view, OpDef> byName;
    for (const auto list : opLists())
      for (const OpDef& def : list()) byName.emplace(def.name, def);
    return byName;
  }();
  return ops;
}

}  // namespace

OpRegistration::OpRegistration(OpList (*list)()) noexcept { opLists().push_back(list); }

const OpDef* findOp(std::string_view domain, std::string_view op) {
  const auto found = domain.empty() ? registry().find(op) : registry().find(cat(domain, '.', op));
  return found == registry().end() ? nullptr : &found->second;
}

std::vector<const OpDef*> allOps() {
  std::vector<const OpDef*> ops;
  for (const auto& [name, def] : registry()) ops.push_back(&def);
  return ops;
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
