#include "core/runtime/reference/bodies.h"

#include <algorithm>

#include "core/compiler/ops/family.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/sources/onnx/function_body.h"
#include "core/runtime/reference/control_flow.h"
#include "core/runtime/reference/interpreter.h"

namespace irscope {
namespace {

bool isHeavy(const Module& module, const Block& block) {
  return std::ranges::any_of(module.ungrouped(block), [](const Node* node) {
    return !node->callee.empty() || !node->regions.empty() ||
           (node->def != nullptr && node->def->fusion == Fusion::Producer);
  });
}

/// `bindings` are what the block reads from outside.
std::vector<Datum> runToEnd(const BlockEngine& body,
                            const std::vector<std::pair<Value, Datum>>& bindings,
                            const Progress& progress) {
  // The fraction done of a body says nothing about the model.
  const Progress inner(progress, nullptr);
  progress.throwIfCancelled();
  body.engine->start({}, {});
  for (const auto& [value, datum] : bindings) body.interpreter->define(value, datum);
  while (body.engine->advance(inner)) continue;

  std::vector<Datum> results;
  for (const NamedValue& output : body.interpreter->schedule().outputs) {
    Datum& result = results.emplace_back(body.interpreter->valueOf(output.value));
    result.isConstant = false;
    // The next run of a compiled body reuses its arena.
    if (result.tensor && body.engine.get() != body.interpreter)
      result.tensor = result.tensor.clone();
  }
  return results;
}

Type typeOf(const Datum& datum) {
  if (datum.sequence) return {.kind = TypeKind::Sequence, .dtype = datum.sequence->dtype};
  return Type::tensor(datum.tensor.dtype(), Dims(datum.tensor.rank(), Dim::unknown()));
}

}  // namespace

BlockEngine Bodies::engineFor(const ModulePtr& module, const Block& block) const {
  if (makeHeavy_ && isHeavy(*module, block)) return makeHeavy_(module, block, threads_);
  auto interpreter = std::make_unique<Interpreter>(module, FusedGroups::Expand, threads_, &block);
  Interpreter* const values = interpreter.get();
  return {std::move(interpreter), values};
}

std::optional<std::vector<Datum>> Bodies::run(const Node& op, std::span<const Datum> inputs,
                                              const Progress& progress) {
  const BlockRunner runner = [&](const Block& block, std::span<const Datum> arguments) {
    return runBlock(op, inputs, block, arguments, progress);
  };
  const auto operands = inputs.first(op.operands.size());
  std::vector<Datum> results;
  if (!op.callee.empty())
    results = runner(owner_.module().function(op.callee)->body(), operands);
  else if (isControlFlow(op.kind))
    results = runControlFlow(owner_.module(), op, operands, runner);
  else
    return runFunctionBody(op, inputs, progress);
  if (results.size() < op.results.size()) fail("it has more results than its body yields");
  results.resize(op.results.size());
  return results;
}

std::vector<Datum> Bodies::runBlock(const Node& op, std::span<const Datum> inputs,
                                    const Block& block, std::span<const Datum> arguments,
                                    const Progress& progress) {
  BlockEngine& body = blocks_[&block];
  if (!body.engine) {
    body = engineFor(owner_.sharedModule(), block);
    body.interpreter->shareDelegateOf(owner_);
  }
  std::vector<std::pair<Value, Datum>> bindings;
  for (size_t i = 0; i < block.arguments.size(); ++i) {
    Datum argument = i < arguments.size() ? arguments[i] : Datum{};
    argument.isConstant = false;  // The next call or iteration brings another.
    bindings.emplace_back(Value{block.arguments[i], 0}, std::move(argument));
  }
  const std::vector<Value> read = valuesReadBy(owner_.module(), op);
  for (size_t i = op.operands.size(); i < read.size(); ++i)
    bindings.emplace_back(read[i], inputs[i]);
  if (listener_) listener_(block, bindings);
  return runToEnd(body, bindings, progress);
}

std::optional<std::vector<Datum>> Bodies::runFunctionBody(const Node& op,
                                                          std::span<const Datum> inputs,
                                                          const Progress& progress) {
  const std::vector<Value> read = valuesReadBy(owner_.module(), op);
  std::vector<NodeInput> described;
  std::vector<Datum> arguments;
  for (size_t i = 0; i < read.size(); ++i) {
    if (!read[i] || std::ranges::count(described, read[i], &NodeInput::value) > 0) continue;
    if (!inputs[i]) return std::nullopt;
    described.push_back({read[i], typeOf(inputs[i])});
    arguments.push_back(inputs[i]);
  }
  const auto [entry, isNew] = functionBodies_.try_emplace(
      {op.id, join(described, ",", [](const NodeInput& input) { return input.type.toString(); })});
  BlockEngine& body = entry->second;
  if (const ModulePtr module = isNew ? functionBodyOf(owner_.module(), op, described) : nullptr)
    body = engineFor(module, module->entry()->body());
  if (!body.engine) return std::nullopt;

  std::vector<std::pair<Value, Datum>> bindings;
  for (const NodeId argument : body.interpreter->module().entry()->body().arguments)
    bindings.emplace_back(Value{argument, 0}, arguments.at(bindings.size()));
  const std::vector<Datum> outputs = runToEnd(body, bindings, progress);
  if (!body.engine->delegated().empty()) {
    body = {};  // Only the model's own nodes can be reported as delegated.
    return std::nullopt;
  }
  std::vector<Datum> results(op.results.size());
  for (size_t next = 0; const Value value : valuesDefinedBy(op))
    results[value.index] = outputs.at(next++);
  return results;
}

double Bodies::compileMilliseconds() const {
  double total = 0;
  for (const auto& [block, body] : blocks_)
    if (body.engine) total += body.engine->compileMilliseconds();
  for (const auto& [key, body] : functionBodies_)
    if (body.engine) total += body.engine->compileMilliseconds();
  return total;
}

}  // namespace irscope
