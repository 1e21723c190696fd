#include "core/compiler/passes/framework/pattern.h"
#include "core/support/error.h"

namespace irscope {
namespace {

constexpr size_t kMaxNodes = 2'000'000;

void inlineCall(Rewriter& rewriter, const Node& call) {
  const Module& module = *rewriter.base();
  const Node* callee = module.function(call.callee);
  if (!callee) fail(describe(call), " calls ", call.callee, ", which is not there");
  const Block& body = callee->body();
  const std::vector<Value> returned = module.resultsOf(body);
  if (call.results.size() > returned.size() || call.operands.size() > body.arguments.size())
    fail(describe(call), " does not match the function that it calls");

  std::map<Value, Value> values;
  for (size_t i = 0; i < body.arguments.size(); ++i)
    values[{body.arguments[i], 0}] = call.operand(i);
  for (const NodeId id : body.nodes)
    if (module.node(id).role != Role::Terminator)
      rewriter.insertCopy(call.id, module.node(id), call.name + '/', values);
  for (uint32_t i = 0; i < call.results.size(); ++i)
    if (!call.results[i].name.empty()) rewriter.replace(call.result(i), values[returned[i]]);
  rewriter.erase(call.id);
}

void inlineCalls(Rewriter& rewriter, const Progress& progress) {
  const Module& module = *rewriter.base();
  std::vector<NodeId> pending;
  for (const Node* node : module.descendants(*module.entry())) pending.push_back(node->id);
  for (size_t i = 0; i < pending.size(); ++i) {
    const Node& call = rewriter.node(pending[i]);
    if (call.callee.empty()) continue;
    progress.throwIfCancelled();
    if (rewriter.idLimit() > kMaxNodes) fail("inlining would make over ", kMaxNodes, " nodes");
    rewriter.transact("inline-call", {call.id}, [&] { inlineCall(rewriter, call); });
    const std::vector<NodeId>& created = rewriter.history().rewrites.back().created;
    pending.insert(pending.end(), created.begin(), created.end());
  }
  for (const NodeId function : module.root().body().nodes)
    if (function != module.info().entry)
      rewriter.transact("erase-function", {function}, [&] { rewriter.erase(function); });
}

/// Later passes see one function, and each copy of a body gets shapes of its own.
Pass inlineFunctions(const PipelineOptions& /*options*/) {
  return {"inline-functions", "Replaces each call by a copy of the function's body.", inlineCalls,
          Phase::Read};
}

const PassRegistration kInlineFunctions{inlineFunctions};

}  // namespace
}  // namespace irscope
