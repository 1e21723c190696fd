#include <algorithm>
#include <cmath>

#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

enum Operand : uint8_t {
  Input,
  Weights,
  Recurrence,
  Bias,
  Lengths,
  FirstState,
  FirstCell,
  Peepholes
};

using Reals = std::vector<double>;
using Activation = std::function<double(double)>;

int64_t gateCount(const Node& node) { return node.op == "LSTM" ? 4 : node.op == "GRU" ? 3 : 1; }

/// Results: the state at every step, the last state, and for LSTM the last cell.
void inferRecurrent(InferContext& c) {
  const bool batchFirst = c.attributes().integer("layout") != 0;
  const Dims input = c.dims(Input, 3);
  const Dim steps = input[batchFirst ? 1 : 0];
  const Dim batch = input[batchFirst ? 0 : 1];
  const Dim directions = c.attributes().text("direction") == "bidirectional" ? 2 : 1;
  const Dim hidden = c.attributes().has("hidden_size") ? Dim(c.attributes().integer("hidden_size"))
                                                       : c.dims(Recurrence, 3)[2];
  const Dims last = batchFirst ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
  const Dim gates = hidden * gateCount(c.node());
  c.require(allOf({atLeast(steps, 1), atLeast(batch, 1)}), "an input that is not empty");
  c.expect(Weights, {directions, gates, input[2]});
  c.expect(Recurrence, {directions, gates, hidden});
  c.expect(Bias, {directions, gates * 2});
  c.expect(Lengths, {batch});
  c.expect(FirstState, last);
  c.expect(FirstCell, last);
  c.expect(Peepholes, {directions, hidden * 3});
  c.setDims(batchFirst ? Dims{batch, steps, directions, hidden}
                       : Dims{steps, directions, batch, hidden});
  c.setDims(last, 1);
  c.setDims(last, 2);
}

/// Those of all directions. Each takes from the lists of alphas and betas only if it needs them.
std::vector<Activation> activationsOf(const Node& node, std::vector<std::string> names) {
  Reals alphas = node.attributes.reals("activation_alpha");
  Reals betas = node.attributes.reals("activation_beta");
  const auto next = [](Reals& list, double fallback) {
    if (list.empty()) return fallback;
    const double first = list.front();
    list.erase(list.begin());
    return first;
  };
  std::vector<Activation> functions;
  for (std::string& name : names) {
    name = lowercase(name);
    Activation& f = functions.emplace_back();
    if (name == "sigmoid") f = [](double x) { return 1 / (1 + std::exp(-x)); };
    if (name == "tanh") f = [](double x) { return std::tanh(x); };
    if (name == "relu") f = [](double x) { return std::max(x, 0.0); };
    if (name == "softsign") f = [](double x) { return x / (1 + std::abs(x)); };
    if (name == "softplus") f = [](double x) { return std::log1p(std::exp(x)); };
    if (name == "leakyrelu") f = [a = next(alphas, 0.01)](double x) { return x < 0 ? a * x : x; };
    if (name == "elu")
      f = [a = next(alphas, 1)](double x) { return x < 0 ? a * std::expm1(x) : x; };
    if (name == "thresholdedrelu") f = [a = next(alphas, 1)](double x) { return x > a ? x : 0; };
    if (name == "affine")
      f = [a = next(alphas, 1), b = next(betas, 0)](double x) { return a * x + b; };
    if (name == "scaledtanh")
      f = [a = next(alphas, 1), b = next(betas, 1)](double x) { return a * std::tanh(b * x); };
    if (name == "hardsigmoid")
      f = [a = next(alphas, 0.2), b = next(betas, 0.5)](double x) {
        return std::clamp(a * x + b, 0.0, 1.0);
      };
    if (!f) fail("its activation '", name, "' is unknown");
  }
  return functions;
}

/// One direction of a layer, which steps one member of the batch at a time.
class Cell {
 public:
  Cell(const EvalContext& c, int64_t direction, int64_t directions)
      : hidden_(c.shape().back()),
        gates_(gateCount(c.node())),
        clip_(std::abs(c.attributes().real("clip", HUGE_VAL))),
        isLinearBeforeReset_(c.attributes().integer("linear_before_reset") != 0),
        couplesGates_(c.attributes().integer("input_forget") != 0) {
    const auto own = [&](size_t operand) { return take(c.operand(operand), 0, {&direction, 1}); };
    weights_ = transpose(own(Weights), {0, 2, 1}).toDoubles();
    recurrence_ = transpose(own(Recurrence), {0, 2, 1}).toDoubles();
    bias_ = c.has(Bias) ? own(Bias).toDoubles() : Reals(2 * width());
    peepholes_ = c.has(Peepholes) ? own(Peepholes).toDoubles() : Reals(3 * hidden_);

    std::vector<std::string> names{"Sigmoid", "Tanh", "Tanh"};
    if (gates_ == 1) names = {"Tanh"};
    if (gates_ == 3) names.pop_back();
    const auto given = c.attributes().texts("activations");
    if (!given.empty() && given.size() < names.size() * directions)
      fail("it needs ", names.size() * directions, " activations");
    activations_ = activationsOf(c.node(), given.empty() ? names : given);
    if (!given.empty())
      activations_.erase(activations_.begin(), activations_.begin() + names.size() * direction);
  }

  int64_t width() const { return gates_ * hidden_; }

  /// What each of `rows` inputs adds to the gates.
  Reals project(const Reals& inputs, int64_t rows, int64_t features) const {
    Reals sums(rows * width());
    for (int64_t row = 0; row < rows; ++row)
      std::copy_n(bias_.data(), width(), sums.data() + row * width());
    multiplyAdd(inputs.data(), weights_.data(), sums.data(), rows, features, width(), width());
    return sums;
  }

  void step(const double* fromInput, double* state, double* cell) {
    recur(state, sums_);
    if (gates_ == 3) return stepGru(fromInput, state);
    for (int64_t i = 0; i < width(); ++i) sums_[i] += fromInput[i];
    if (gates_ == 4) return stepLstm(state, cell);
    for (int64_t i = 0; i < hidden_; ++i) state[i] = activate(0, sums_[i]);
  }

 private:
  double activate(size_t which, double x) const {
    return activations_[which](std::clamp(x, -clip_, clip_));
  }

  void recur(const double* state, Reals& sums) const {
    sums.assign(bias_.begin() + width(), bias_.end());
    multiplyAdd(state, recurrence_.data(), sums.data(), 1, hidden_, width(), width());
  }

  /// The gates are update, reset, hidden.
  void stepGru(const double* fromInput, double* state) {
    for (int64_t i = 0; i < 2 * hidden_; ++i) sums_[i] = activate(0, sums_[i] + fromInput[i]);
    double* const reset = sums_.data() + hidden_;
    if (!isLinearBeforeReset_) {
      for (int64_t i = 0; i < hidden_; ++i) reset[i] *= state[i];
      recur(reset, afterReset_);
    }
    for (int64_t i = 0, k = 2 * hidden_; i < hidden_; ++i, ++k) {
      const double recalled = isLinearBeforeReset_ ? reset[i] * sums_[k] : afterReset_[k];
      state[i] = (1 - sums_[i]) * activate(1, fromInput[k] + recalled) + sums_[i] * state[i];
    }
  }

  /// The gates are input, output, forget, cell.
  void stepLstm(double* state, double* cell) const {
    for (int64_t i = 0; i < hidden_; ++i) {
      const auto gate = [&](int64_t which) {
        return activate(0, sums_[which * hidden_ + i] + peepholes_[which * hidden_ + i] * cell[i]);
      };
      const double input = gate(0);
      const double forget = couplesGates_ ? 1 - input : gate(2);
      cell[i] = forget * cell[i] + input * activate(1, sums_[3 * hidden_ + i]);
      state[i] = gate(1) * activations_[2](cell[i]);
    }
  }

  int64_t hidden_;
  int64_t gates_;
  double clip_;
  bool isLinearBeforeReset_;
  bool couplesGates_;
  Reals weights_;
  Reals recurrence_;
  Reals bias_;
  Reals peepholes_;
  std::vector<Activation> activations_;
  Reals sums_;
  Reals afterReset_;
};

void evaluateRecurrent(EvalContext& c) {
  const bool batchFirst = c.attributes().integer("layout") != 0;
  const auto swapped = [&](const Tensor& x) { return batchFirst ? transpose(x, {1, 0, 2}) : x; };
  const Tensor input = swapped(c.operand(Input));
  const int64_t steps = input.shape()[0];
  const int64_t batch = input.shape()[1];
  const int64_t directions = c.operand(Weights).shape()[0];
  const int64_t hidden = c.shape().back();
  const Shape last{directions, batch, hidden};
  const auto initial = [&](size_t operand) {
    return c.has(operand) ? swapped(c.operand(operand)).toDoubles() : Reals(elementCount(last));
  };
  Reals states = initial(FirstState);
  Reals cells = initial(FirstCell);
  Reals history(elementCount(c.shape()));
  const Shape lengths = c.has(Lengths) ? c.operand(Lengths).toInts() : Shape(batch, steps);

  for (int64_t direction = 0; direction < directions; ++direction) {
    const bool isReversed = direction == 1 || c.attributes().text("direction") == "reverse";
    Cell cell(c, direction, directions);
    const Reals fromInputs = cell.project(input.toDoubles(), steps * batch, input.shape()[2]);
    for (int64_t member = 0; member < batch; ++member) {
      const int64_t length = lengths[member];
      if (length < 0 || length > steps)
        fail("a sequence of ", steps, " steps cannot be ", length, " long");
      const int64_t slot = (direction * batch + member) * hidden;
      for (int64_t i = 0; i < length; ++i) {
        const int64_t time = isReversed ? length - 1 - i : i;
        cell.step(fromInputs.data() + (time * batch + member) * cell.width(), states.data() + slot,
                  cells.data() + slot);
        std::copy_n(states.data() + slot, hidden, history.data() + time * states.size() + slot);
      }
      // ONNX Runtime gives zeros for an empty sequence, whatever the first state.
      for (Reals* kept : {&states, &cells})
        std::fill_n(kept->data() + slot, length == 0 ? hidden : 0, 0);
    }
  }
  const Tensor all = Tensor::fromDoubles(c.dtype(), {steps, directions, batch, hidden}, history);
  c.set(batchFirst ? transpose(all, {2, 0, 1, 3}) : all);
  c.set(swapped(Tensor::fromDoubles(c.dtype(), last, states)), 1);
  c.set(swapped(Tensor::fromDoubles(c.dtype(), last, cells)), 2);
}

OpList recurrentOps() {
  return allWith({{"RNN", 3, inferRecurrent, evaluateRecurrent},
                  {"GRU", 3, inferRecurrent, evaluateRecurrent},
                  {"LSTM", 3, inferRecurrent, evaluateRecurrent}},
                 Family::Matrix, recurrentMacs);
}

const OpRegistration kRecurrentOps{recurrentOps};

}  // namespace
}  // namespace irscope
