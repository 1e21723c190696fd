#include "core/session/overview.h"

#include <algorithm>

#include "core/compiler/analysis/stage_cost.h"
#include "core/compiler/ir/weights.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// "513.1 MiB of f32 weights", naming each type that has a twentieth of them.
std::string weightsOf(const Module& module) {
  std::map<DType, int64_t> byType;
  int64_t total = 0;
  for (const Node* node : module.allNodes()) {
    if (!holdsData(*node) || node->results.empty()) continue;
    const Type& type = node->results[0].type;
    const int64_t bytes = std::clamp<int64_t>(type.byteSize().value_or(0), 0, INT64_MAX - total);
    byType[type.dtype] += bytes;
    total += bytes;
  }
  if (total == 0) return {};
  std::erase_if(byType, [&](const auto& entry) { return entry.second < total / 20; });
  return cat(byteSize(total), " of ",
             join(byType, " and ", [](const auto& entry) { return nameOf(entry.first); }),
             " weights");
}

std::string originOf(const Module& module) {
  const ModuleInfo& info = module.info();
  std::vector<std::string> parts;
  if (!info.producer.empty()) parts.push_back("by " + oneLine(info.producer));
  if (const auto opset = info.opsets.find(""); opset != info.opsets.end())
    parts.push_back(cat("in opset ", opset->second));
  return parts.empty() ? "" : cat("Written ", join(parts, ", "), ". ");
}

}  // namespace

Finding overviewOf(const Timeline& timeline, size_t stage, const Progress& progress) {
  const bool isModel = timeline.can(Can::Run);
  Finding overview{.stage = isModel ? timeline.placedStage() : stage};
  const StagePtr computed = timeline.stage(overview.stage, progress);
  const Module& module = *computed->module;
  std::vector<std::string> facts{counted(computed->counts.ops, "op")};
  if (isModel && module.entry()) {
    const ModulePtr ours = timeline.stage(timeline.inOurOps(overview.stage), progress)->module;
    std::vector<NodeId> ops;
    for (const Node* node : ours->descendants(*ours->entry()))
      if (node->isOp()) ops.push_back(node->id);
    facts.push_back(weightsOf(module));
    facts.push_back(costOf(*ours, ops).macs);
    const Block& body = module.entry()->body();
    overview.detail = cat(originOf(*timeline.stage(0, progress)->module), "It has ",
                          counted(std::ssize(body.arguments), "input"), " and ",
                          counted(std::ssize(module.resultsOf(body)), "output"), '.');
  } else if (const int64_t functions = std::ssize(module.functions()); functions > 1) {
    facts.front() += " in " + counted(functions, "function");
  }
  std::erase(facts, "");
  overview.headline = join(facts, ", ") + '.';
  return overview;
}

}  // namespace irscope
