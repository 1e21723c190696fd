#include "core/compiler/analysis/formulas.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace irscope {
namespace {

/// One row of a tensor.
using Row = std::array<double, 8>;
constexpr Row kProbe{-5.1, -2.7, -1.3, -0.4, 0.6, 1.7, 2.8, 7.5};
/// Constants may be in f16, and a norm has its epsilon.
constexpr double kProbeTolerance = 5e-3;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double hardSigmoid(double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); }

using StepFunction = double (*)(double, double, double);

/// An operand that is left out is NaN.
const std::map<std::string_view, StepFunction>& stepsByKind() {
  static const std::map<std::string_view, StepFunction> steps{
      {"Add", [](double a, double b, double) { return a + b; }},
      {"Sub", [](double a, double b, double) { return a - b; }},
      {"Mul", [](double a, double b, double) { return a * b; }},
      {"Div", [](double a, double b, double) { return a / b; }},
      {"Pow", [](double a, double b, double) { return std::pow(a, b); }},
      {"Clip", [](double a, double b, double c) { return std::fmin(std::fmax(a, b), c); }},
      {"HardSigmoid", [](double a, double b, double c) { return std::clamp(a * b + c, 0.0, 1.0); }},
      {"Neg", [](double a, double, double) { return -a; }},
      {"Sqrt", [](double a, double, double) { return std::sqrt(a); }},
      {"Reciprocal", [](double a, double, double) { return 1 / a; }},
      {"Erf", [](double a, double, double) { return std::erf(a); }},
      {"Exp", [](double a, double, double) { return std::exp(a); }},
      {"Tanh", [](double a, double, double) { return std::tanh(a); }},
      {"Sigmoid", [](double a, double, double) { return logistic(a); }},
      {"Softplus", [](double a, double, double) { return std::log1p(std::exp(a)); }}};
  return steps;
}

bool keepsValues(const Node& node) {
  return node.is("QuantizeLinear") || node.is("DequantizeLinear") ||
         (node.is("Cast") && !node.results.empty() && isFloat(node.results[0].type.dtype));
}

Row filledWith(double value) {
  Row row{};
  row.fill(value);
  return row;
}

double meanOf(const Row& row) { return std::accumulate(row.begin(), row.end(), 0.0) / row.size(); }

Row mapped(Row row, const auto& function) {
  for (double& element : row) element = function(element);
  return row;
}

Row overRootMeanSquare(const Row& row) {
  const double rms = std::sqrt(meanOf(mapped(row, [](double x) { return x * x; })));
  return mapped(row, [rms](double x) { return x / rms; });
}

const std::vector<std::pair<std::string_view, Row>>& knownFormulas() {
  static const std::vector<std::pair<std::string_view, Row>> known{
      // Its approximation by tanh is within the tolerance; that by a sigmoid is not.
      {"GELU",
       mapped(kProbe, [](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; })},
      {"QuickGELU", mapped(kProbe, [](double x) { return x * logistic(1.702 * x); })},
      {"SiLU", mapped(kProbe, [](double x) { return x * logistic(x); })},
      {"Mish", mapped(kProbe, [](double x) { return x * std::tanh(std::log1p(std::exp(x))); })},
      {"HardSwish", mapped(kProbe, [](double x) { return x * hardSigmoid(x); })},
      {"HardSigmoid", mapped(kProbe, hardSigmoid)},
      {"RMSNorm", overRootMeanSquare(kProbe)},
      {"LayerNorm",
       overRootMeanSquare(mapped(kProbe, [](double x) { return x - meanOf(kProbe); }))}};
  return known;
}

/// A mean over other axes makes another norm, which only the layout could name.
bool reducesLastAxis(const Module& module, const Node& mean) {
  const Value given = mean.operand(1);
  const Tensor* axes = given ? &module.producer(given).data : nullptr;
  if (!axes || !*axes || !isInteger(axes->dtype())) return false;
  const Dims* dims = module.dims(mean.operand(0));
  const std::vector<int64_t> list = axes->toInts();
  return list.size() == 1 && (list[0] == -1 || (dims && list[0] == std::ssize(*dims) - 1));
}

}  // namespace

bool isFormulaStep(const Node& node) {
  return node.isOp() && node.results.size() == 1 && node.operand(0) &&
         (stepsByKind().contains(node.kind) || keepsValues(node) || node.is("ReduceMean"));
}

std::optional<double> scalarOf(const Module& module, Value value) {
  const auto plain = [&](Value given) -> std::optional<double> {
    if (!given) return std::nullopt;
    const Tensor& data = module.producer(given).data;
    return data && data.size() == 1 && isNumeric(data.dtype()) ? std::optional(data.at(0))
                                                               : std::nullopt;
  };
  if (!value) return std::nullopt;
  const Node& node = module.producer(value);
  const std::optional<double> first = plain(node.operand(0));
  if (node.is("Cast") && keepsValues(node)) return first;
  if (const auto scale = plain(node.operand(1)); node.is("DequantizeLinear") && first && scale)
    return (*first - plain(node.operand(2)).value_or(0)) * *scale;
  return plain(value);
}

std::string_view nameOfFormula(const Module& module, std::span<const Node* const> steps,
                               Value input) {
  std::map<Value, Row> rows{{input, kProbe}};
  bool isOfLastAxis = true;
  for (const Node* step : steps) {
    const auto operand = [&](size_t index) {
      const auto known = rows.find(step->operand(index));
      return known != rows.end() ? known->second
                                 : filledWith(scalarOf(module, step->operand(index)).value_or(NAN));
    };
    Row result = operand(0);
    if (step->is("ReduceMean")) {
      result = filledWith(meanOf(result));
      isOfLastAxis &= reducesLastAxis(module, *step);
    } else if (!keepsValues(*step)) {
      const bool isHard = step->is("HardSigmoid");
      const Row second = isHard ? filledWith(step->attributes.real("alpha", 0.2)) : operand(1);
      const Row third = isHard ? filledWith(step->attributes.real("beta", 0.5)) : operand(2);
      for (size_t i = 0; i < result.size(); ++i)
        result.at(i) = stepsByKind().at(step->kind)(result.at(i), second.at(i), third.at(i));
    }
    rows[step->result()] = result;
  }
  const auto isNear = [](double a, double b) { return std::abs(a - b) <= kProbeTolerance; };
  for (const auto& [name, expected] : knownFormulas())
    if (std::ranges::equal(rows[steps.back()->result()], expected, isNear))
      return isOfLastAxis ? name : "normalisation";
  return {};
}

}  // namespace irscope
