#include "core/compiler/ir/module.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

#include "core/support/error.h"

namespace irscope {
namespace {

/// Pushes what `parent` holds directly, so that popping gives it in order.
void pushChildren(const Node& parent, std::vector<NodeId>& stack) {
  for (const Region& region : std::views::reverse(parent.regions)) {
    for (const Block& block : std::views::reverse(region.blocks)) {
      stack.insert(stack.end(), block.nodes.rbegin(), block.nodes.rend());
      stack.insert(stack.end(), block.arguments.rbegin(), block.arguments.rend());
    }
  }
}

template <typename MayHoldOthers>
std::vector<const Node*> walk(const Module& module, const Node& parent,
                              const MayHoldOthers& mayHoldOthers) {
  std::vector<const Node*> found;
  std::vector<NodeId> stack;
  pushChildren(parent, stack);
  found.reserve(stack.size());
  while (!stack.empty()) {
    const NodeId id = stack.back();
    stack.pop_back();
    found.push_back(&module.node(id));
    if (mayHoldOthers(id)) pushChildren(*found.back(), stack);
  }
  return found;
}

}  // namespace

std::string_view nameOf(Format format) {
  static constexpr std::array names{"onnx", "relay", "relax", "mlir",
                                    "llvm", "hlo",   "fx",    "torchscript"};
  return names[static_cast<size_t>(format)];
}

const Node& NodeTable::node(NodeId id) const {
  const Node* found = find(id);
  if (!found) fail("there is no node ", indexOf(id), " in this stage");
  return *found;
}

const Tensor* NodeTable::constant(Value value) const {
  const Node* source = find(value.node);
  return source && source->role == Role::Constant && source->data ? &source->data : nullptr;
}

std::vector<const Node*> Module::functions() const {
  std::vector<const Node*> nodes = allNodes();
  std::erase_if(nodes, [](const Node* node) { return node->role != Role::Function; });
  return nodes;
}

const Node* Module::function(std::string_view name) const {
  // Functions are nearly always held by modules directly, so their bodies are searched last.
  std::vector<NodeId> stack;
  pushChildren(root(), stack);
  while (!stack.empty()) {
    const Node& candidate = node(stack.back());
    stack.pop_back();
    if (candidate.role == Role::Function && candidate.name == name) return &candidate;
    if (candidate.role == Role::Module) pushChildren(candidate, stack);
  }
  for (const Node* candidate : functions())
    if (candidate->name == name) return candidate;
  return nullptr;
}

std::vector<const Node*> Module::descendants(const Node& parent) const {
  return walk(*this, parent, [](NodeId) { return true; });
}

std::vector<const Node*> Module::allNodes() const {
  // A large graph does not fit in the cache, so only the nodes that hold others are read.
  std::vector<bool> isParent(idLimit());
  for (const NodeId parent : parents_) isParent[indexOf(parent)] = true;
  return walk(*this, root(), [&](NodeId id) { return isParent[indexOf(id)]; });
}

std::vector<Value> Module::captures(const Node& parent) const {
  if (parent.regions.empty()) return {};
  const std::vector<const Node*> inside = descendants(parent);
  std::unordered_set<NodeId> defined;
  for (const Node* member : inside) defined.insert(member->id);
  std::unordered_set<Value> seen;
  std::vector<Value> captured;
  for (const Node* member : inside)
    for (const Value operand : member->operands)
      if (operand && !defined.contains(operand.node) && seen.insert(operand).second)
        captured.push_back(operand);
  return captured;
}

Value Module::throughGroups(Value value) const {
  // In a damaged dump, a group may yield its own result.
  constexpr int kMostGroups = 1000;
  for (int passed = 0; value && passed < kMostGroups; ++passed) {
    const Node& group = producer(value);
    if (group.role != Role::Group || group.regions.empty() || group.regions[0].blocks.empty())
      break;
    const std::vector<NodeId>& members = group.body().nodes;
    if (members.empty() || node(members.back()).role != Role::Terminator) break;
    const Value inner = node(members.back()).operand(value.index);
    if (!inner) break;
    value = inner;
  }
  return value;
}

std::vector<const Node*> Module::ungrouped(const Block& block) const {
  std::vector<const Node*> flat;
  for (const NodeId id : block.nodes) {
    const Node& member = node(id);
    if (member.role != Role::Group || member.regions.empty() || member.regions[0].blocks.empty()) {
      flat.push_back(&member);
      continue;
    }
    for (const Node* inner : ungrouped(member.body()))
      if (inner->role != Role::Terminator) flat.push_back(inner);
  }
  return flat;
}

std::vector<Value> Module::resultsOf(const Block& block) const {
  if (block.nodes.empty()) return {};
  const Node& last = node(block.nodes.back());
  return last.role == Role::Terminator ? last.operands : std::vector<Value>{};
}

bool hasTypes(const Module& module) { return module.isDump() || module.info().inferred; }

Node& ModuleBuilder::add(Role role, std::string op, std::string name) {
  Node& node = *nodes_.emplace_back(std::make_shared<Node>());
  node.id = static_cast<NodeId>(nodes_.size());
  node.role = role;
  node.op = std::move(op);
  node.name = std::move(name);
  return node;
}

ModulePtr ModuleBuilder::finish(NodeId root, ModuleInfo info) {
  auto module = std::make_shared<Module>();
  module->root_ = root;
  module->info_ = std::move(info);
  module->nodes_.resize(nodes_.size() + 1);
  module->parents_.resize(nodes_.size() + 1);

  std::vector<NodeId> stack{root};
  while (!stack.empty()) {
    const NodeId id = stack.back();
    stack.pop_back();
    if (module->nodes_[indexOf(id)]) fail(describe(at(id)), " stands in two places");
    module->nodes_[indexOf(id)] = nodes_[indexOf(id) - 1];
    const size_t firstChild = stack.size();
    pushChildren(at(id), stack);
    for (size_t i = firstChild; i < stack.size(); ++i) module->parents_[indexOf(stack[i])] = id;
  }
  nodes_.clear();
  return module;
}

UseIndex::UseIndex(const Module& module) : users_(module.idLimit()) {
  for (const Node* user : module.allNodes()) {
    for (const Value operand : user->operands) {
      std::vector<NodeId>& users = users_[indexOf(operand.node)];
      if (operand && (users.empty() || users.back() != user->id)) users.push_back(user->id);
    }
  }
}

}  // namespace irscope
