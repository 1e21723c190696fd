#include "core/compiler/sources/conversion/regions.h"

#include "core/compiler/ops/op_def.h"
#include "core/support/text.h"

namespace irscope {
namespace {

void gatherInsideOut(const Rewriter& ir, NodeId owner, std::vector<NodeId>& ops) {
  for (uint32_t region = 0; region < ir.node(owner).regions.size(); ++region) {
    for (const NodeId id : ir.blockNodes(owner, region)) {
      gatherInsideOut(ir, id, ops);
      if (ir.node(id).isOp()) ops.push_back(id);
    }
  }
}

/// Gives what the region yields.
std::vector<Value> moveRegion(Rewriter& ir, NodeId owner, uint32_t region, NodeId anchor) {
  std::vector<NodeId> nodes = ir.blockNodes(owner, region);
  const NodeId terminator = nodes.back();
  nodes.pop_back();
  for (const NodeId id : nodes) ir.move(id, anchor);
  return ir.node(terminator).operands;
}

Value copyOfCondition(Rewriter& ir, const Node& loop) {
  std::map<Value, Value> values;
  for (size_t i = 0; const NodeId argument : loop.body(0).arguments)
    values[{argument, 0}] = loop.operand(i++);
  const std::vector<NodeId> nodes = ir.blockNodes(loop.id, 0);
  for (const NodeId id : std::span(nodes).first(nodes.size() - 1))
    ir.insertCopy(loop.id, ir.node(id), "first/", values);
  const Value answer = ir.node(nodes.back()).operand(0);
  return values.contains(answer) ? values[answer] : answer;
}

Value appendArgument(Rewriter& ir, NodeId owner, Result result) {
  Node argument;
  argument.role = Role::Argument;
  argument.op = "Input";
  argument.name = result.name;
  // An export states the types of a body's arguments.
  if (!result.declared) result.declared = std::make_shared<Type>(result.type);
  argument.results = {std::move(result)};
  return {ir.append(owner, std::move(argument)), 0};
}

}  // namespace

std::vector<NodeId> opsInsideOut(const Rewriter& ir) {
  std::vector<NodeId> ops;
  gatherInsideOut(ir, ir.info().entry, ops);
  return ops;
}

void inlineRegion(Rewriter& ir, NodeId op) {
  const Node& call = ir.node(op);
  ir.transact(call.op, {op}, [&] {
    const std::vector<Value> yielded = moveRegion(ir, op, 0, op);
    for (uint32_t i = 0; i < call.results.size(); ++i) {
      const std::string& name = call.results[i].name;
      ir.replace(call.result(i), {ir.insert(op, makeOp("Identity", name, {yielded.at(i)})), 0});
    }
    ir.erase(op);
  });
}

void convertToIf(Rewriter& ir, NodeId op) {
  ir.transact(ir.node(op).op, {op}, [&] {
    ir.update(op, [](Node& node) {
      node.op = node.kind = "If";
      node.domain.clear();
      node.def = nullptr;
      node.attributes = {};
      node.operands.resize(1);
    });
  });
}

void convertToLoop(Rewriter& ir, NodeId op) {
  const Node& old = ir.node(op);
  ir.transact(old.op, {op}, [&] {
    Node shell = makeOp("Loop", old.name, {{}, copyOfCondition(ir, old)});
    for (size_t i = 0; i < old.results.size(); ++i) shell.operands.push_back(old.operand(i));
    shell.results = old.results;
    shell.regions.push_back({"body", {Block{}}});
    const NodeId loop = ir.insert(op, std::move(shell));

    appendArgument(ir, loop, {old.name + "/iteration", Type::tensor(DType::I64, {})});
    appendArgument(ir, loop, {old.name + "/goes_on", Type::tensor(DType::Bool, {})});
    for (const NodeId argument : old.body(1).arguments)
      ir.replace({argument, 0}, appendArgument(ir, loop, ir.node(argument).results[0]));
    Node terminator;
    terminator.role = Role::Terminator;
    terminator.op = "yield";
    const NodeId yield = ir.append(loop, std::move(terminator));

    std::vector<Value> yielded = moveRegion(ir, op, 1, yield);
    for (size_t i = 0; const NodeId argument : old.body(0).arguments)
      ir.replace({argument, 0}, yielded.at(i++));
    yielded.insert(yielded.begin(), moveRegion(ir, op, 0, yield).at(0));
    std::vector<std::string> names;
    while (names.size() < yielded.size()) names.push_back(cat(old.name, "/next:", names.size()));
    ir.update(yield, [&](Node& node) {
      node.operands = yielded;
      node.attributes.set("names", names);
    });
    for (uint32_t i = 0; i < old.results.size(); ++i) ir.replace(old.result(i), {loop, i});
    ir.erase(op);
  });
}

}  // namespace irscope
