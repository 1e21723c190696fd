#include "tests/core/compiler/passes/equivalence.h"

#include <cmath>

#include "core/compiler/sources/onnx/export.h"
#include "core/compiler/sources/onnx/import.h"
#include "core/runtime/inputs/inputs.h"
#include "core/support/error.h"

namespace irscope::test {
namespace {

std::vector<NamedTensor> outputsOf(const EngineKind* kind, const ModulePtr& module,
                                   const NamedTensors& inputs, const std::string& file = {}) {
  const auto engine = makeEngine(kind, module, {.threads = 1, .originalFile = {file}});
  engine->run(inputs, Progress::none());
  return engine->outputs();
}

void requireClose(const NamedTensor& found, const NamedTensor& expected, double tolerance) {
  if (found.name != expected.name || found.tensor.dtype() != expected.tensor.dtype() ||
      found.tensor.shape() != expected.tensor.shape())
    fail(expected.name, toString(expected.tensor.shape()), " became ", found.name, ' ',
         nameOf(found.tensor.dtype()), toString(found.tensor.shape()));
  const std::vector<double> a = found.tensor.toDoubles();
  const std::vector<double> b = expected.tensor.toDoubles();
  double error = 0;
  double scale = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    error += (a[i] - b[i]) * (a[i] - b[i]);
    scale += b[i] * b[i];
  }
  const bool isClose = std::sqrt(error) <= tolerance * std::sqrt(scale);
  if (!isClose) fail(expected.name, " is off by ", std::sqrt(error / scale));
}

}  // namespace

Original::Original(const TimelinePtr& timeline, NamedTensors given) {
  const ModulePtr imported = timeline->stage(0, Progress::none())->module;
  const std::string& path = timeline->paths().front();
  passesChecker_ = std::ranges::none_of(imported->info().diagnostics, [](const Diagnostic& fault) {
    return fault.message.find("has no such op") != std::string::npos;
  });
  inputs_ = completeInputs(*imported, std::move(given), 1).tensors;
  outputs_ = outputsOf(engineNamed("ort"), imported, inputs_, path.ends_with(".onnx") ? path : "");
}

QString Original::faultOn(const EngineKind* engine, const ModulePtr& module,
                          double tolerance) const {
  return errorOf([&] {
    const std::vector<NamedTensor> found = outputsOf(engine, module, inputs_);
    if (found.size() != outputs_.size()) fail("it has ", found.size(), " outputs");
    for (size_t i = 0; i < found.size(); ++i) requireClose(found[i], outputs_[i], tolerance);
  });
}

QString Original::faultOf(const ModulePtr& module, double tolerance) const {
  const QString unreadable = errorOf([&] {
    // Import runs ONNX's checker.
    const ModulePtr again = importOnnxBytes(exportOnnx(module), "export.onnx");
    if (passesChecker_ && !again->info().diagnostics.empty())
      fail(again->info().diagnostics[0].message);
  });
  return unreadable.isEmpty() ? faultOn(engineNamed("ort"), module, tolerance) : unreadable;
}

QString Original::faultOfAnyStage(const Timeline& timeline) const {
  bool isF16 = false;
  for (const Node* node : timeline.stage(0, Progress::none())->module->allNodes())
    isF16 |= node->data.dtype() == DType::F16;
  for (size_t index = 0; index <= timeline.lastGraphStage(); ++index) {
    const StagePtr stage = timeline.stage(index, Progress::none());
    if (stage->failed) return QString::fromStdString(stage->error);
    const QString fault = stage->changed ? faultOf(stage->module, isF16 ? 1e-2 : 1e-4) : "";
    if (!fault.isEmpty())
      return QString::fromStdString(timeline.headers()[index].name) + ": " + fault;
  }
  return {};
}

QString opsOf(const ModulePtr& module) {
  std::vector<const Node*> nodes = module->allNodes();
  std::erase_if(nodes, [](const Node* node) { return !node->isOp(); });
  return QString::fromStdString(join(nodes, " ", [](const Node* node) { return node->op; }));
}

}  // namespace irscope::test
