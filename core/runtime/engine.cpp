#include "core/runtime/engine.h"

#include <omp.h>

#include <algorithm>
#include <array>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/stopwatch.h"
#include "core/runtime/engines.h"

namespace irscope {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({"reference", "compiled", "ort"});

}  // namespace

std::string_view nameOf(EngineKind engine) { return kNames[static_cast<size_t>(engine)]; }

EngineKind parseEngineKind(std::string_view name) {
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<EngineKind>(i);
  }
  fail("there is no engine '", name, "'; the engines are ", join(kNames, ", "));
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

std::unique_ptr<Engine> makeEngine(EngineKind kind, ModulePtr module, EngineOptions options) {
  // Read before any engine has changed it, so that it follows OMP_NUM_THREADS and CPU affinity.
  static const int allCores = omp_get_max_threads();
  if (options.threads == 0) options.threads = allCores;
  if (kind == EngineKind::Ort) return makeOrtEngine(std::move(module), options);
  if (kind == EngineKind::Compiled) return makeCompiledEngine(std::move(module), options);
  return makeReferenceEngine(std::move(module), options);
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

}  // namespace irscope
