#include "core/session/tensor_watch.h"

#include <algorithm>

#include "core/compiler/ir/schedule.h"
#include "core/runtime/tensors/form.h"
#include "core/support/error.h"

namespace irscope {
namespace {

struct ComputedNames {
  std::vector<std::string> tensors;
  /// To each node's first result.
  std::map<std::string, std::string> byNode;

  explicit ComputedNames(const Module& module) {
    for (const Step& step : scheduleOf(module, FusedGroups::Expand).steps) {
      for (const Value value : step.results) {
        tensors.push_back(module.name(value));
        byNode.emplace(step.node->name, tensors.back());
      }
    }
  }

  /// Empty if it is neither a tensor nor a node.
  std::string tensorCalled(const std::string& name) const {
    if (std::ranges::count(tensors, name) > 0) return name;
    return byNode.contains(name) ? byNode.at(name) : "";
  }
};

}  // namespace

TensorWatch::TensorWatch(const WantedTensors& wanted, const Timeline& timeline, const Module& stage,
                         const std::string& stageName, const Progress& progress) {
  if (!wanted.any()) return;
  const ComputedNames ours(stage);
  // A conversion makes several ops of a layer, and gives the layer's name to the main one.
  const ComputedNames file =
      timeline.convertedStage() > 0 ? ComputedNames(*timeline.stage(0, progress)->module) : ours;
  std::map<std::string, std::string> holders;
  for (const std::string& name : ours.tensors) holders[name] = name;
  for (const auto& [name, twin] : stage.info().twins)
    if (twin.channelsFirst && holders.contains(name)) holders.emplace(twin.original, name);

  std::set<std::string> taken;
  const auto add = [&](const std::string& asked, const std::string& tensor) {
    const auto holder = holders.find(tensor);
    if (holder != holders.end() && taken.insert(asked).second)
      watched_.push_back({asked, holder->second, holder->second != tensor});
  };
  for (const std::string& name : wanted.names) {
    const std::string inFile = file.tensorCalled(name);
    add(name, inFile.empty() ? ours.tensorCalled(name) : inFile);
    if (!taken.contains(name))
      fail("the stage ", stageName, " computes no tensor '", name, "', and has no such op");
  }
  if (wanted.all)
    for (const std::string& name : file.tensors) add(name, name);
}

std::vector<NamedTensor> TensorWatch::run(Engine& engine, const NamedTensors& inputs,
                                          const Progress& progress) const {
  if (watched_.empty()) return {};
  NamedTensors seen;
  Observer observer{
      .onTensor = [&seen](const std::string& name, const Tensor& tensor) { seen[name] = tensor; }};
  for (const Watched& each : watched_)
    if (engine.shows(each.inStage)) observer.watched.insert(each.inStage);
  engine.start(inputs, std::move(observer));
  while (engine.advance(progress)) {
  }
  std::vector<NamedTensor> tensors;
  for (const Watched& each : watched_)
    if (const auto found = seen.find(each.inStage); found != seen.end())
      tensors.push_back({each.asked, decode(found->second, {.channelsFirst = each.isTurned})});
  return tensors;
}

}  // namespace irscope
