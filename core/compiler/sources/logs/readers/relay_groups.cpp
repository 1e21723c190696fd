#include "core/compiler/sources/logs/readers/relay_groups.h"

#include <utility>

#include "core/compiler/syntax/structure.h"

namespace irscope::dumps::relay {

std::string externalCompiler(const Node& function) {
  const auto* name = std::get_if<std::string>(function.attributes.find("Compiler"));
  return name && *name != "default" ? *name : "";
}

void Groups::noteLiteral(const Node& function, size_t scope) {
  const Attributes& attributes = function.attributes;
  if (attributes.has("Primitive") || attributes.has("Composite") || attributes.has("Compiler"))
    literals_[function.id] = {.scope = scope};
}

void Groups::noteUse(NodeId node) {
  if (const auto literal = literals_.find(node); literal != literals_.end()) ++literal->second.uses;
}

void Groups::noteCall(const Node& call, Value function, size_t scope, std::string_view text) {
  const auto literal = literals_.find(function.node);
  if (literal == literals_.end() || literal->second.scope != scope) return;
  const NodeId group =
      call.op == kCall ? call.id : builder_.addValue(Role::Group, kFusedGroup, text).id;
  sites_.push_back({function.node, call.id, group});
}

std::vector<Value> Groups::argumentsAt(const Site& site) {
  const Node& call = builder_.at(site.call);
  if (site.group == site.call) return {call.operands.begin(), call.operands.end() - 1};
  const Node& inputs = builder_.at(call.operands[1].node);
  return inputs.op == kTuple ? inputs.operands : std::vector<Value>{};
}

void Groups::form() {
  for (const Site& site : sites_) {
    const std::vector<Value> arguments = argumentsAt(site);
    if (literals_[site.function].uses <= 1 &&
        builder_.at(site.function).body().arguments.size() == arguments.size())
      inlineAt(site, arguments);
    else if (site.group != site.call)
      builder_.remove(site.group);
  }
}

void Groups::inlineAt(const Site& site, const std::vector<Value>& arguments) {
  Node& function = builder_.at(site.function);
  Node& group = builder_.at(site.group);
  group.role = Role::Group;
  group.placement.target = externalCompiler(function);
  group.op = group.placement.target.empty() ? kFusedGroup : kPartitionGroup;
  group.attributes = function.attributes;
  group.operands.clear();
  group.regions = std::exchange(function.regions, {});
  group.location.line = function.location.line;
  if (group.name.empty()) group.name = function.name;
  builder_.at(site.call).callee.clear();

  Block& body = group.regions[0].blocks[0];
  for (size_t i = 0; i < arguments.size(); ++i) builder_.replace({body.arguments[i]}, arguments[i]);
  body.arguments.clear();
  const Node* last = body.nodes.empty() ? nullptr : &builder_.at(body.nodes.back());
  if (last && last->role == Role::Terminator && !group.results[0].type.isTyped())
    group.results[0].type = builder_.type(last->operands[0]);
  builder_.replace(function.result(), group.result());
  builder_.remove(function.id);
}

}  // namespace irscope::dumps::relay
