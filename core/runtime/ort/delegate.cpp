#include "core/runtime/ort/delegate.h"

#include "core/compiler/ir/schedule.h"
#include "core/compiler/ir/weights.h"
#include "core/support/stopwatch.h"

namespace irscope {
namespace {

/// Says as little of the shape as will do. One session then serves every size, and ONNX Runtime
/// does not hold a shape against the branch that is not taken.
NodeInput describeInput(const Module& module, const Node& op, Value value, const Datum& datum) {
  if (!datum) {
    fail("its input '", module.name(value), "' is not a tensor of numbers or a sequence of them");
  }
  NodeInput input{.value = value};
  if (datum.sequence) {
    input.type = {.kind = TypeKind::Sequence, .dtype = datum.sequence->dtype};
    input.isEmptySequence = datum.sequence->tensors.empty();
    return input;
  }
  input.type = {.kind = TypeKind::Tensor, .dtype = datum.tensor.dtype()};
  if (op.is("Scan")) input.type.dims = Dims(datum.tensor.rank(), Dim::unknown());
  if (holdsData(module.producer(value))) input.constant = datum.tensor;
  return input;
}

}  // namespace

OrtWorker::Session Delegate::sessionFor(const Node& op, std::span<const NodeInput> inputs,
                                        const Progress& progress) {
  const Stopwatch stopwatch;
  if (!worker_ || !worker_->isAlive()) {
    sessions_.clear();
    worker_ = std::make_unique<OrtWorker>(OrtWorker::Options{.threads = threads_});
  }
  const std::pair key{op.id, join(inputs, ",", [](const NodeInput& input) {
                        return cat(input.type.toString(), input.isEmptySequence ? " empty" : "");
                      })};
  if (!sessions_.contains(key)) {
    sessions_[key] = worker_->load({.bytes = exportNode(module_, op, inputs)}, progress);
    loadMilliseconds_ += stopwatch.milliseconds();
  }
  return sessions_[key];
}

std::vector<Datum> Delegate::run(const Node& op, std::span<const Datum> inputs,
                                 const Progress& progress) try {
  const std::vector<Value> values = valuesReadBy(module_, op);
  std::set<Value> seen;
  std::vector<NodeInput> described;
  std::vector<OrtWorker::NamedDatum> feeds;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i] || !seen.insert(values[i]).second) continue;
    const NodeInput& input =
        described.emplace_back(describeInput(module_, op, values[i], inputs[i]));
    if (!input.constant && !input.isEmptySequence) feeds.push_back({.datum = inputs[i]});
  }
  const OrtWorker::Session session = sessionFor(op, described, progress);
  OrtWorker::Outcome outcome = worker_->run(session, feeds, progress);
  nodes_.insert(op.id);

  std::vector<Datum> results(op.results.size());
  size_t next = 0;
  for (const Value value : valuesDefinedBy(op)) {
    results[value.index] = std::move(outcome.outputs.at(next++).datum);
  }
  return results;
} catch (const Error& error) {
  fail(describe(op), " (delegated): ", error.what());
}

std::vector<const Node*> Delegate::nodes() const {
  std::vector<const Node*> result;
  result.reserve(nodes_.size());
  for (const NodeId id : nodes_) result.push_back(&module_.node(id));
  return result;
}

}  // namespace irscope
