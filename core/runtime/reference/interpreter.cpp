#include "core/runtime/reference/interpreter.h"

#include <algorithm>

#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/op_def.h"
#include "core/runtime/reference/containers.h"
#include "core/support/stopwatch.h"

namespace irscope {
namespace {

/// Empty where the op's definition does not reach.
std::optional<std::vector<Datum>> tryEvaluate(const Module& module, const Node& op,
                                              std::span<const Datum> inputs) {
  if (op.def == nullptr || op.def->evaluate == nullptr || !op.regions.empty()) return std::nullopt;
  std::vector<Tensor> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    // A call may leave out an argument of its function.
    const bool isLeftOut =
        !op.operands[i] || (i >= op.def->requiredOperands && !inputs[i] &&
                            module.producer(op.operands[i]).role == Role::Argument);
    if (!isLeftOut && !inputs[i].tensor) return std::nullopt;
    operands.push_back(inputs[i].tensor);
  }
  try {
    std::vector<Datum> results;
    for (Tensor& result : evaluate(op, operands)) results.push_back({std::move(result)});
    results.resize(op.results.size());
    return results;
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

}  // namespace

Interpreter::Interpreter(ModulePtr module, FusedGroups groups, int threads, const Block* block)
    : module_(std::move(module)),
      schedule_(block != nullptr ? scheduleOf(*module_, *block, groups)
                                 : scheduleOf(*module_, groups)),
      delegate_(std::make_shared<Delegate>(*module_, threads)),
      isBody_(block != nullptr),
      bodies_(*this, threads) {}

double Interpreter::compileMilliseconds() const {
  return bodies_.compileMilliseconds() + (isBody_ ? 0 : delegate_->loadMilliseconds());
}

void Interpreter::start(const NamedTensors& inputs, Observer observer) {
  observer_ = std::move(observer);
  nextStep_ = 0;
  values_.clear();
  for (const NamedValue& input : schedule_.inputs) {
    define(input.value, {requireInput(inputs, input.name)});
  }
}

bool Interpreter::advance(const Progress& progress) {
  if (nextStep_ == schedule_.steps.size()) return false;
  const Step& step = schedule_.steps[nextStep_];
  progress.report(static_cast<double>(nextStep_) / schedule_.steps.size(), step.node->name);
  for (const Node* op : step.ops) runOp(*op, progress);
  for (const Value result : step.results) {
    // A copy, as a view may share its bytes with an arena.
    const Tensor tensor = isWatched(result) ? valueOf(result).tensor : Tensor();
    if (tensor) observer_.onTensor(module_->name(result), tensor.clone());
  }
  skipTo(nextStep_ + 1);
  return true;
}

void Interpreter::runOp(const Node& op, const Progress& progress) {
  const Stopwatch stopwatch;
  std::vector<Datum> inputs;
  for (const Value value : valuesReadBy(*module_, op)) inputs.push_back(valueOf(value));
  std::vector<Datum> results = apply(op, inputs, progress);
  for (const Value value : valuesDefinedBy(op)) define(value, std::move(results[value.index]));
  if (observer_.onKernel) observer_.onKernel({&op, implementationOf(op), stopwatch.milliseconds()});
}

std::vector<Datum> Interpreter::apply(const Node& op, std::span<const Datum> inputs,
                                      const Progress& progress) {
  if (auto results = tryEvaluate(*module_, op, inputs)) return std::move(*results);
  if (auto results = applyNatively(op, inputs, progress)) return std::move(*results);
  return delegate_->run(op, inputs, progress);
}

/// For the ops that a definition on tensors cannot describe.
std::optional<std::vector<Datum>> Interpreter::applyNatively(const Node& op,
                                                             std::span<const Datum> inputs,
                                                             const Progress& progress) try {
  if (isContainerOp(op.kind) && op.results.size() == 1)
    return std::vector{runContainerOp(op, inputs)};
  return bodies_.run(op, inputs, progress);
} catch (const Unsupported&) {
  return std::nullopt;
} catch (const Error& error) {
  fail(describe(op), ": ", error.what());
}

std::string_view Interpreter::implementationOf(const Node& op) const {
  return delegate_->hasRun(op) ? "ort" : "reference";
}

Datum Interpreter::valueOf(Value value) const {
  if (!value) return {};
  const Node& producer = module_->producer(value);
  if (weights_ && weights_->contains(value.node)) {
    return {.tensor = weights_->at(value.node), .isConstant = true};
  }
  return holdsData(producer) ? Datum{.tensor = dataOf(producer), .isConstant = true}
                             : values_.at(value);
}

void Interpreter::skipTo(size_t end) {
  for (; nextStep_ < end; ++nextStep_) {
    for (const Value value : schedule_.steps[nextStep_].dying) values_.erase(value);
  }
}

bool Interpreter::isWatched(Value value) const {
  return !observer_.watched.empty() && observer_.watched.contains(module_->name(value));
}

std::vector<NamedTensor> Interpreter::outputs() const {
  std::vector<NamedTensor> results;
  for (const NamedValue& output : schedule_.outputs) {
    appendOutput(results, output.name, valueOf(output.value));
  }
  return results;
}

namespace {

std::unique_ptr<Engine> makeReferenceEngine(ModulePtr module, const EngineOptions& options) {
  return std::make_unique<Interpreter>(std::move(module), FusedGroups::Expand, options.threads);
}

constexpr EngineKind kReferenceEngine{
    .name = "reference", .title = "reference", .make = makeReferenceEngine};
const EngineRegistration kReferenceRegistration{kReferenceEngine};

}  // namespace
}  // namespace irscope
