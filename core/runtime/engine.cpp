#include "core/runtime/engine.h"

#include <omp.h>

#include <algorithm>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/sources/conversion/conversion.h"
#include "core/support/error.h"
#include "core/support/stopwatch.h"

namespace irscope {
namespace {

std::vector<const EngineKind*>& registeredEngines() {
  static std::vector<const EngineKind*> kinds;
  return kinds;
}

}  // namespace

EngineRegistration::EngineRegistration(const EngineKind& kind) noexcept {
  registeredEngines().push_back(&kind);
  std::ranges::sort(registeredEngines(), {}, [](const EngineKind* each) {
    return std::tuple(each->needsPython(), each->isOrt, each->name);
  });
}

const std::vector<const EngineKind*>& engineKinds() { return registeredEngines(); }

const EngineKind* findEngine(std::string_view name) {
  const auto found = std::ranges::find(engineKinds(), name, &EngineKind::name);
  return found == engineKinds().end() ? nullptr : *found;
}

const EngineKind* engineNamed(std::string_view name) {
  if (const EngineKind* kind = findEngine(name)) return kind;
  fail("there is no engine '", name, "'; the engines are ",
       join(engineKinds(), ", ", [](const EngineKind* kind) { return kind->name; }));
}

void Engine::run(const NamedTensors& inputs, const Progress& progress) {
  start(inputs, {});
  while (advance(progress)) continue;
}

std::vector<double> Engine::time(const NamedTensors& inputs, int64_t count,
                                 const Progress& progress) {
  run(inputs, progress);
  std::vector<double> times;
  while (std::ssize(times) < count) {
    const Stopwatch stopwatch;
    run(inputs, progress);
    times.push_back(stopwatch.milliseconds());
  }
  return times;
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

std::shared_ptr<Weights> takeWeights(ModulePtr& module) {
  auto weights = std::make_shared<Weights>();
  Rewriter rewriter(module);
  rewriter.transact("take-weights", {}, [&] {
    for (const Node* op : module->ungrouped(module->entry()->body())) {
      if (op->def == nullptr || op->def->fusion != Fusion::Producer) continue;
      const Value value = op->operand(1);
      if (!value || rewriter.useCount(value) != 1 || !module->producer(value).data) continue;
      rewriter.update(value.node, [&](Node& holder) {
        (*weights)[holder.id] = std::exchange(holder.data, {});
      });
    }
  });
  module = rewriter.finish().module;
  return weights;
}

int threadsFor(int asked) {
  // Read before any engine has changed it, so that it follows OMP_NUM_THREADS and CPU affinity.
  static const int allCores = omp_get_max_threads();
  return asked == 0 ? allCores : asked;
}

std::unique_ptr<Engine> makeEngine(const EngineKind* kind, ModulePtr module,
                                   EngineOptions options) {
  options.threads = threadsFor(options.threads);
  if (!kind->isLiteRt) requireConverted(*module);
  return kind->make(std::move(module), options);
}

std::vector<std::string> delegatedOpTypes(const Engine& engine) {
  std::set<std::string> types;
  for (const Node* node : engine.delegated()) types.insert(node->op);
  return {types.begin(), types.end()};
}

const Tensor& requireInput(const NamedTensors& inputs, const std::string& name) {
  const auto found = inputs.find(name);
  if (found == inputs.end()) fail("the input '", name, "' was not given");
  return found->second;
}

void requireWeights(const Module& module) {
  for (const Node* node : module.allNodes())
    if (holdsData(*node)) dataOf(*node);
}

}  // namespace irscope
