#include "core/runtime/comparison/draws.h"

#include <algorithm>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/ops/family.h"

namespace irscope {
namespace {

std::vector<const Node*> randomOps(const Module& module) {
  std::vector<const Node*> ops = module.allNodes();
  std::erase_if(
      ops, [](const Node* op) { return !op->isOp() || !isRandom(*op) || op->results.empty(); });
  return ops;
}

const std::string& resultName(const Node* op) { return op->results[0].name; }

/// ONNX Runtime draws for every engine, and takes a whole number that a float can hold.
ModulePtr seeded(const ModulePtr& module, const std::vector<const Node*>& ops, uint64_t seed) {
  Rewriter rewriter(module);
  rewriter.transact("seed", {}, [&] {
    for (uint64_t i = 0; i < ops.size(); ++i) {
      const auto own = static_cast<double>((seed * 104'729 + i * 7919 + 12'345) % (1 << 24));
      rewriter.update(ops[i]->id, [&](Node& op) { op.attributes.set("seed", own); });
    }
  });
  return rewriter.finish().module;
}

}  // namespace

bool hasDraws(const Module& module) { return !randomOps(module).empty(); }

std::pair<RunSpec, RunSpec> withSameDraws(RunSpec a, RunSpec b, uint64_t seed,
                                          const Progress& progress) {
  const ModulePtr ours = moduleOf(a, progress);
  const ModulePtr theirs = moduleOf(b, progress);
  std::vector<const Node*> ofA = randomOps(*ours);
  std::vector<const Node*> ofB = randomOps(*theirs);
  const auto putNamesakesFirst = [](std::vector<const Node*>& ops,
                                    std::vector<const Node*> others) {
    const auto rest = std::ranges::stable_partition(ops, [&](const Node* op) {
      return std::ranges::count(others, resultName(op), resultName) > 0;
    });
    std::ranges::stable_sort(ops.begin(), rest.begin(), {}, resultName);
  };
  putNamesakesFirst(ofA, ofB);
  putNamesakesFirst(ofB, ofA);
  if (!ofA.empty()) a.module = seeded(ours, ofA, seed);
  if (!ofB.empty()) b.module = seeded(theirs, ofB, seed);
  return {std::move(a), std::move(b)};
}

}  // namespace irscope
