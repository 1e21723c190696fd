#include "tests/support/runs.h"

#include <algorithm>
#include <cmath>

#include "core/support/text.h"

namespace irscope::test {
namespace {

std::vector<NamedTensor> outputsOf(const RunSpec& run, const NamedTensors& inputs, int threads) {
  const auto engine = makeEngine(run, {.threads = threads});
  engine->run(inputs, Progress::none());
  return engine->outputs();
}

/// Of the L2 error. f32 has 24 bits, of which a deep network loses up to ten; f16 has 11 and bf16
/// has 8, and one step of 8-bit integers is 2^-8 of their range.
double plainToleranceOf(const Module& module) {
  double tolerance = 0x1p-13;
  for (const Node* node : module.allNodes()) {
    for (const Result& result : node->results) {
      const DType dtype = result.type.dtype;
      if (dtype == DType::F16 || node->op.find("Quantize") != std::string::npos)
        tolerance = std::max(tolerance, 0x1p-6);
      if (dtype == DType::BF16) tolerance = std::max(tolerance, 0x1p-4);
    }
  }
  return tolerance;
}

/// ONNX Runtime's Sigmoid is a polynomial around 0.5, so it is right only to the last place of 1.
double plainFloorOf(const Module& module) {
  const auto isSigmoid = [](const Node* node) { return node->is("Sigmoid"); };
  return std::ranges::any_of(module.allNodes(), isSigmoid) ? 0x1p-23 : 0;
}

std::string differenceOf(const Tensor& found, const Tensor& expected, const Module& module) {
  if (found.shape() != expected.shape()) return "has the shape " + toString(found.shape());
  if (!isFloat(expected.dtype()) && bitWidth(expected.dtype()) != 8)
    return found == expected ? "" : "has other integers";
  double error = 0;
  double scale = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double a = found.at(i);
    const double b = expected.at(i);
    if (a != b && !(std::isnan(a) && std::isnan(b))) error += (a - b) * (a - b);
    if (std::isfinite(b)) scale += b * b;
  }
  const bool isClose = std::sqrt(error) <= plainToleranceOf(module) * std::sqrt(scale) +
                                               plainFloorOf(module) * std::sqrt(expected.size());
  return isClose ? "" : cat("is off by ", std::sqrt(error / scale));
}

}  // namespace

RunSpec runOf(const TimelinePtr& timeline) { return {timeline, timeline->defaultStage()}; }

RunSpec runOfText(const std::string& graph, int opset) { return runOf(modelOfText(graph, opset)); }

RunSpec writtenAs(const std::string& graph, int opset) {
  const TimelinePtr timeline = modelOfText(graph, opset);
  return {timeline, timeline->findStage("infer-shapes")};
}

ComparisonRequest againstOrt(const TimelinePtr& timeline, const std::string& stage,
                             const EngineKind* engine) {
  const size_t index = stage.empty() ? timeline->defaultStage() : timeline->findStage(stage);
  // One thread, as tests run side by side.
  return {.a = {timeline, index, engine}, .b = {timeline, 0, engineNamed("ort")}, .threads = 1};
}

ComparisonRequest thorough(const RunSpec& a, const RunSpec& b) {
  return {.a = a, .b = b, .threads = 1, .trials = allTrials()};
}

const TensorComparison& named(const Comparison& comparison, const std::string& name) {
  return comparison.tensors.at(
      std::ranges::find(comparison.tensors, name, &TensorComparison::name) -
      comparison.tensors.begin());
}

const TensorComparison& firstOf(const Comparison& comparison) {
  return comparison.tensors.at(comparison.firstDivergence.value());
}

QString firstMismatch(const Comparison& comparison) {
  if (comparison.matches()) return {};
  if (!comparison.firstDivergence) return QString::fromStdString(cat(nameOf(comparison.verdict)));
  const TensorComparison& tensor = firstOf(comparison);
  return QString::fromStdString(cat(tensor.op, " '", tensor.name, "': ", nameOf(comparison.verdict),
                                    ", ", tensor.note, ", by up to ", tensor.maxAbs));
}

QString plainDifference(const ComparisonRequest& request, SizeGuess guess) {
  const NamedTensors inputs =
      completeInputs(*moduleOf(request.b), request.inputs, request.seed, Trial::Mixed, guess)
          .tensors;
  const std::vector<NamedTensor> found = outputsOf(request.a, inputs, request.threads);
  const std::vector<NamedTensor> expected = outputsOf(request.b, inputs, request.threads);
  if (found.size() != expected.size()) return "the outputs differ in number";
  for (size_t i = 0; i < found.size(); ++i) {
    const std::string difference =
        differenceOf(found[i].tensor, expected[i].tensor, *moduleOf(request.a));
    if (!difference.empty()) return QString::fromStdString(found[i].name + ' ' + difference);
  }
  return {};
}

QString disagreement(const ComparisonRequest& request) {
  const Comparison comparison = compareRuns(request);
  return comparison.matches() ? plainDifference(request, comparison.sizeGuess)
                              : firstMismatch(comparison);
}

}  // namespace irscope::test
