#include "core/runtime/accuracy/score.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/error.h"

namespace irscope {
namespace {

bool areProbabilities(std::span<const float> row) {
  return std::ranges::min(row) >= 0 &&
         std::abs(std::reduce(row.begin(), row.end(), 0.0) - 1) < 1e-3;
}

std::vector<double> logarithmsOf(std::span<const float> row, bool isProbabilities) {
  // A quantised probability is often 0, which would make the divergence infinite.
  constexpr double kLeast = 1e-9;
  std::vector<double> logarithms(row.begin(), row.end());
  if (isProbabilities)
    for (double& value : logarithms) value = std::log(std::max(value, kLeast));
  const double peak = std::ranges::max(logarithms);
  double sum = 0;
  for (const double value : logarithms) sum += std::exp(value - peak);
  for (const double shift = peak + std::log(sum); double& value : logarithms) value -= shift;
  return logarithms;
}

void addRows(Score& score, const Tensor& got, const Tensor& reference) {
  const int64_t length =
      reference.rank() == 0 || reference.rank() > 3 ? 0 : reference.shape().back();
  for (int64_t start = 0; length > 1 && start < reference.size(); start += length) {
    const auto ours = got.as<float>().subspan(start, length);
    const auto theirs = reference.as<float>().subspan(start, length);
    ++score.rows;
    score.agreeingRows += std::ranges::max_element(ours) - ours.begin() ==
                          std::ranges::max_element(theirs) - theirs.begin();
    const bool isProbabilities = areProbabilities(theirs);
    const std::vector<double> p = logarithmsOf(theirs, isProbabilities);
    const std::vector<double> q = logarithmsOf(ours, isProbabilities);
    for (int64_t i = 0; i < length; ++i)
      if (p[i] > -INFINITY) score.divergence += std::exp(p[i]) * (p[i] - q[i]);
  }
}

void addErrors(Score::Output& sums, std::span<const float> got, std::span<const float> reference) {
  for (size_t i = 0; i < reference.size(); ++i) {
    if (!std::isfinite(reference[i])) continue;
    const double error = double{got[i]} - reference[i];
    sums.squaredError += error * error;
    sums.squaredReference += double{reference[i]} * reference[i];
  }
}

}  // namespace

double Score::Output::relativeError() const {
  if (squaredError == 0) return 0;
  return std::isnan(squaredError) ? INFINITY : std::sqrt(squaredError / squaredReference);
}

void Score::add(const std::vector<NamedTensor>& got, const std::vector<NamedTensor>& reference,
                bool withRows) {
  outputs.resize(std::max(outputs.size(), reference.size()));
  for (size_t index = 0; index < reference.size(); ++index) {
    const auto& [name, wanted] = reference[index];
    auto own = std::ranges::find(got, name, &NamedTensor::name);
    if (own == got.end() && got.size() != reference.size())
      fail("the model has no output '", name, '\'');
    if (own == got.end()) own = got.begin() + static_cast<ptrdiff_t>(index);
    if (own->tensor.shape() != wanted.shape())
      fail("the output '", name, "' is ", typeText(own->tensor), ", and the reference's ",
           typeText(wanted));
    const Tensor ours = own->tensor.castTo(DType::F32);
    const Tensor theirs = wanted.castTo(DType::F32);
    outputs[index].name = name;
    addErrors(outputs[index], ours.as<float>(), theirs.as<float>());
    if (isFloat(wanted.dtype()) && std::exchange(withRows, false)) addRows(*this, ours, theirs);
  }
}

void Score::add(const Score& other) {
  outputs.resize(std::max(outputs.size(), other.outputs.size()));
  for (size_t index = 0; index < other.outputs.size(); ++index) {
    const Output& its = other.outputs[index];
    outputs[index] = {its.name, outputs[index].squaredError + its.squaredError,
                      outputs[index].squaredReference + its.squaredReference};
  }
  rows += other.rows;
  agreeingRows += other.agreeingRows;
  divergence += other.divergence;
}

double Score::relativeError() const {
  Output all;
  for (const Output& output : outputs) {
    all.squaredError += output.squaredError;
    all.squaredReference += output.squaredReference;
  }
  return all.relativeError();
}

std::optional<double> Score::top1Agreement() const {
  return rows == 0 ? std::nullopt : std::optional(static_cast<double>(agreeingRows) / rows);
}

std::optional<double> Score::kl() const {
  return rows == 0 ? std::nullopt : std::optional(divergence / rows);
}

}  // namespace irscope
