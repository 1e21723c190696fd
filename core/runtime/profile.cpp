#include "core/runtime/profile.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

#include "core/support/text.h"

namespace irscope {
namespace {

KernelProfile describeKernel(const KernelRun& run) {
  KernelProfile kernel{.name = std::string(run.op != nullptr ? run.op->name : run.tensor),
                       .implementation = std::string(run.implementation),
                       .macs = run.macs,
                       .bytes = run.bytes};
  kernel.label = run.op != nullptr ? labelOf(*run.op) : kernel.name;
  const auto ops = run.fused.empty() && run.op != nullptr ? std::span(&run.op, 1) : run.fused;
  for (const Node* op : ops) kernel.nodes.push_back(op->id);
  kernel.ops = ops.empty() ? "reorder" : join(ops, "+", [](const Node* op) { return op->op; });
  return kernel;
}

}  // namespace

double RunProfile::milliseconds() const {
  return std::transform_reduce(kernels.begin(), kernels.end(), 0.0, std::plus(),
                               std::mem_fn(&KernelProfile::milliseconds));
}

int64_t RunProfile::macs() const {
  return std::transform_reduce(kernels.begin(), kernels.end(), int64_t{0}, std::plus(),
                               std::mem_fn(&KernelProfile::macs));
}

RunProfile profileRuns(Engine& engine, const NamedTensors& inputs, int64_t count,
                       const Progress& progress) {
  engine.run(inputs, progress);
  RunProfile profile;
  std::vector<std::vector<double>> times;
  for (int64_t run = 0; run < count; ++run) {
    size_t index = 0;
    const auto record = [&](const KernelRun& kernel) {
      if (run == 0) {
        profile.kernels.push_back(describeKernel(kernel));
        times.emplace_back();
      }
      // A model that draws random numbers may take another path than it did the first time.
      const NodeId op = kernel.op != nullptr ? kernel.op->id : NodeId::None;
      const auto isSame = [&](const std::vector<NodeId>& nodes) {
        return op == (nodes.empty() ? NodeId::None : nodes.front());
      };
      if (index < times.size() && isSame(profile.kernels[index].nodes)) {
        times[index].push_back(kernel.milliseconds);
      }
      ++index;
    };
    engine.start(inputs, {.onKernel = record});
    while (engine.advance(progress)) continue;
  }
  for (size_t i = 0; i < times.size(); ++i) profile.kernels[i].milliseconds = median(times[i]);
  return profile;
}

std::string traceOf(const RunProfile& profile) {
  using Json = nlohmann::ordered_json;
  Json events = Json::array();
  double start = 0;
  for (const KernelProfile& kernel : profile.kernels) {
    const double microseconds = kernel.milliseconds * 1000;
    events.push_back({{"name", kernel.name},
                      {"cat", kernel.ops},
                      {"ph", "X"},
                      {"ts", start},
                      {"dur", microseconds},
                      {"pid", 1},
                      {"tid", 1},
                      {"args",
                       {{"kernel", kernel.implementation},
                        {"macs", kernel.macs},
                        {"gflops", kernel.gigaflops()},
                        {"bytes", kernel.bytes}}}});
    start += microseconds;
  }
  return Json{{"traceEvents", events}}.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace irscope
