#include "core/runtime/judge/evaluator.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/op_def.h"
#include "core/runtime/judge/estimator.h"

namespace irscope {
namespace {

/// One pass over the ops of a slice.
class Walk {
 public:
  /// With a `draw` other than 0, each result is moved within its bound, and then taken as exact.
  Walk(const Evaluator& evaluator, const Slice& slice, Estimates given,
       const EvaluationOptions& options, uint64_t draw = 0)
      : module_(evaluator.module()),
        ops_(evaluator.opsOf(slice)),
        output_(slice.output),
        values_(std::move(given)),
        estimator_(evaluator, options),
        draw_(draw),
        onlyConverts_(std::ranges::all_of(
            ops_, [](const Node* op) { return familyOf(*op) == Family::Quantization; })) {
    for (const Node* op : ops_) {
      for (const Value value : valuesReadBy(module_, *op)) lastReader_[value] = op;
    }
    for (auto& [value, estimate] : values_) disturb(estimate);
  }

  Evaluation run() {
    for (const Node* op : ops_) apply(*op, operandsOf(*op));
    Evaluation evaluation = estimator_.record();
    evaluation.result = estimator_.vague(valueOf(output_));
    return evaluation;
  }

  /// Leaves out the ops that lack an operand, and those whose results nothing here reads.
  std::vector<std::vector<Estimate>> listOperands() {
    std::vector<std::vector<Estimate>> all;
    for (const Node* op : ops_) {
      const std::vector<Value> read = valuesReadBy(module_, *op);
      const bool isReady = std::ranges::all_of(read, [&](Value value) {
        return !value || values_.contains(value) || holdsData(module_.producer(value));
      });
      all.push_back(operandsOf(*op));
      if (isReady && op != ops_.back()) apply(*op, all.back());
    }
    return all;
  }

  /// What the ops that choose came out with: indices, sizes and truth values.
  const std::vector<Tensor>& choices() const { return choices_; }

 private:
  Estimate valueOf(Value value) const {
    if (const auto found = values_.find(value); found != values_.end()) return found->second;
    if (!value || !holdsData(module_.producer(value))) return {};
    const Tensor& data = dataOf(module_.producer(value));
    return {data, {}, data.dtype(), true, true};
  }

  std::vector<Estimate> operandsOf(const Node& op) const {
    std::vector<Estimate> operands;
    for (const Value value : valuesReadBy(module_, op)) operands.push_back(valueOf(value));
    return operands;
  }

  void apply(const Node& op, const std::vector<Estimate>& operands) {
    const bool readsComputed = computed_.contains(module_.throughGroups(op.operand(0)).node);
    std::vector<Estimate> results = estimator_.apply(op, operands, readsComputed || onlyConverts_);
    if (readsComputed || familyOf(op) != Family::Quantization) computed_.insert(op.id);
    for (const Value value : valuesReadBy(module_, op)) {
      if (lastReader_.at(value) == &op && value != output_) values_.erase(value);
    }
    for (const Value value : valuesDefinedBy(op)) {
      Estimate& result = values_[value] = std::move(results.at(value.index));
      if (result.value && !result.isReal()) choices_.push_back(result.value);
      disturb(result);
    }
  }

  void disturb(Estimate& estimate) {
    if (draw_ == 0 || !estimate.error || estimate.isStored) return;
    const Tensor error = std::exchange(estimate.error, {});
    if (!estimate.isReal()) return;
    estimate.value =
        disturbed(estimate.value, mapped(error, [](double by) { return by / 2; }), draw_ += 2);
  }

  const Module& module_;
  std::vector<const Node*> ops_;
  Value output_;
  Estimates values_;
  Estimator estimator_;
  uint64_t draw_;
  bool onlyConverts_;
  std::unordered_map<Value, const Node*> lastReader_;
  /// The ops whose results are more than a given tensor in another form.
  std::unordered_set<NodeId> computed_;
  std::vector<Tensor> choices_;
};

}  // namespace

Evaluator::Evaluator(const ModulePtr& module, const Schedule& schedule, const Progress& progress)
    : module_(module), schedule_(schedule), quiet_(progress, nullptr) {}

std::vector<const Node*> Evaluator::opsOf(const Slice& slice) const {
  std::vector<const Node*> ops;
  for (const size_t step : slice.steps) {
    for (const Node* op : schedule_.steps[step].ops) ops.push_back(&module_->node(op->id));
  }
  return ops;
}

bool Evaluator::isLong(const Slice& slice) const {
  // An op on constants adds nothing, a sum of products counts half, and any other op a little.
  constexpr int kLong = 24;
  std::unordered_map<NodeId, int> lengths;
  for (const Value input : slice.inputs) lengths[input.node] = 0;
  for (const Node* op : opsOf(slice)) {
    std::optional<int> length;
    for (const Value value : valuesReadBy(*module_, *op)) {
      if (lengths.contains(value.node)) length = std::max(length.value_or(0), lengths[value.node]);
    }
    if (!length) continue;
    const Family family = familyOf(*op);
    const bool isExact = op->def != nullptr && op->def->arithmetic == Arithmetic::Exact;
    *length += family == Family::Convolution || family == Family::Matrix ? kLong / 2
               : isExact                                                 ? 0
                                                                         : 1;
    if (*length >= kLong) return true;
    lengths[op->id] = *length;
  }
  return false;
}

Evaluation Evaluator::evaluate(const Slice& slice, const Estimates& given,
                               const EvaluationOptions& options) const {
  quiet_.throwIfCancelled();
  if (!options.bounds || !isLong(slice)) return Walk(*this, slice, given, options).run();

  EvaluationOptions plainly = options;
  plainly.bounds = false;
  Walk plain(*this, slice, given, plainly);
  Evaluation evaluation = plain.run();
  Estimate& result = evaluation.result;
  if (!result.value) return evaluation;
  std::vector<Tensor> samples;
  bool hasTie = false;
  for (const uint64_t draw : {1, 2}) {
    quiet_.throwIfCancelled();
    Walk walk(*this, slice, given, options, draw);
    samples.push_back(walk.run().result.value);
    hasTie |= walk.choices() != plain.choices();
  }
  // Where rounding can change a choice, a few samples say nothing of what else it can.
  result.error = hasTie ? mapped(result.value, [](double) { return INFINITY; })
                        : boundFromSamples(result.value, samples);
  if (result.isReal()) {
    const double unit = std::max(unitRoundoff(result.dtype), unitRoundoff(DType::F32));
    const double step = isInteger(result.dtype) ? 1 : 0;
    result.addError(mapped(result.value, [&](double y) { return 4 * unit * std::abs(y) + step; }));
  }
  return evaluation;
}

std::vector<std::vector<Estimate>> Evaluator::operandsOf(const Slice& slice, const Estimates& given,
                                                         const EvaluationOptions& options) const {
  return Walk(*this, slice, given, options).listOperands();
}

std::vector<Datum> Evaluator::run(const Node& op, std::span<const Estimate> operands,
                                  const Bodies::Listener& listener) const {
  std::vector<Datum> inputs;
  for (const Estimate& operand : operands) {
    const bool isRounded = operand.isReal() && isInteger(operand.dtype);
    const Tensor value = isRounded
                             ? mapped(operand.value, [](double q) { return std::nearbyint(q); })
                             : operand.value;
    inputs.push_back({value ? value.castTo(operand.dtype) : value, operand.sequence});
  }
  const std::scoped_lock lock(mutex_);
  // Only a new session repeats a random op's draws.
  if (!interpreter_ || isRandom(op)) {
    interpreter_ = std::make_unique<Interpreter>(module_, FusedGroups::Expand, 1);
  }
  interpreter_->bodies().listen(listener);
  return interpreter_->apply(op, inputs, quiet_);
}

bool Evaluator::wasDelegated(const Node& op) const {
  const std::scoped_lock lock(mutex_);
  return interpreter_ && interpreter_->implementationOf(op) == "ort";
}

}  // namespace irscope
