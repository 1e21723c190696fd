#include "core/runtime/comparison/comparer.h"

#include <algorithm>
#include <deque>
#include <future>
#include <numeric>
#include <thread>

#include "core/runtime/comparison/body_comparer.h"
#include "core/runtime/comparison/difference.h"

namespace irscope {
namespace {

/// Judges on other threads, while the engines go on.
class Bench {
 public:
  Bench(std::vector<TensorComparison>& tensors, int threads)
      : tensors_(tensors),
        seats_(threads > 0 ? threads : std::max(std::thread::hardware_concurrency(), 1U)) {}

  void submit(size_t row, std::function<Judgement()> task) {
    pending_.emplace_back(
        row, std::async(seats_ > 1 ? std::launch::async : std::launch::deferred, std::move(task)));
    while (pending_.size() > seats_) collect();
  }

  void finish() {
    while (!pending_.empty()) collect();
  }

 private:
  void collect() {
    auto next = std::ranges::find_if(pending_, [](const auto& task) {
      return task.second.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (next == pending_.end()) next = pending_.begin();
    auto [row, task] = std::move(*next);
    pending_.erase(next);
    TensorComparison& tensor = tensors_[row];
    static_cast<Judgement&>(tensor) = task.get();
    if (!tensor.differsByOwnRounding) return;
    tensor.isWithinTolerance = true;
    tensor.note.clear();
    tensor.badChannels.clear();
  }

  std::vector<TensorComparison>& tensors_;
  size_t seats_;
  std::deque<std::pair<size_t, std::future<Judgement>>> pending_;
};

/// Masks hold -10,000 and less. Their size is arbitrary, and would drown the other elements.
void measureWithoutMask(const Capture& capture, TensorComparison& result) {
  const TensorPair& tensors = capture.tensors;
  constexpr double kMask = -9000;
  result.unmaskedError = result.relativeError;
  if (result.isOutput && !result.isWithinTolerance) return;
  const bool mayHoldMask = result.referenceMagnitude > -kMask || result.referenceInfinities > 0;
  if (!mayHoldMask || !isFloat(tensors.a.dtype()) || tensors.a.shape() != tensors.b.shape()) return;
  const auto unmasked = [&](double own, double other) {
    const bool isMask = own < kMask && other < kMask;
    result.holdsMask |= isMask;
    return isMask ? 0 : own;
  };
  const Tensor a = zipped(tensors.a, tensors.b, unmasked);
  if (!result.holdsMask) return;
  const TensorComparison rest =
      compareTensors(a, zipped(tensors.b, tensors.a, unmasked), capture.tolerance);
  // Where other elements are as large, those were no mask.
  result.holdsMask = rest.referenceMagnitude < -kMask;
  if (!result.holdsMask) return;
  result.unmaskedError = rest.relativeError;
  if (!result.isWithinTolerance || !rest.isWithinTolerance) {
    result.note = rest.isWithinTolerance
                      ? "the two masks differ only in how far below zero they are"
                      : rest.note;
  }
  result.isWithinTolerance = rest.isWithinTolerance;
}

}  // namespace

Comparer::Comparer(const ComparisonRequest& request, TrialCoverage& coverage,
                   const Progress& progress, std::set<std::string> unshared)
    : runs_(request, progress),
      coverage_(coverage),
      unshared_(std::move(unshared)),
      pieces_(cutIntoPieces(runs_)),
      judge_(runs_, pieces_, unshared_),
      bodies_(std::make_unique<BodyComparer>(runs_, judge_, coverage)) {}

Comparer::~Comparer() = default;

std::vector<ConstantDifference> Comparer::constants() const {
  std::vector<ConstantDifference> all = judge_.constants();
  std::ranges::move(bodies_->constants(), std::back_inserter(all));
  return all;
}

TensorComparison Comparer::measure(size_t index, Capture& capture) {
  const Pair& pair = runs_.pairs()[index];
  const auto& [a, b] = capture.tensors;
  capture.tolerance = runs_.toleranceOf(index, capture);
  TensorComparison result = capture.fault.empty() ? compareTensors(a, b, capture.tolerance)
                                                  : incomparable(a, capture.fault);
  result.name = pair.name;
  result.node = pair.a.node->id;
  result.nodeName = pair.a.node->name;
  result.op = pair.a.node->op;
  result.authorship = pair.a.node->authorship;
  result.layer = judge_.layerOf(index);
  if (!result.authorship && pair.b.node) result.authorship = pair.b.node->authorship;
  if (!result.layer.authorship && result.layer.id == result.node)
    result.layer.authorship = result.authorship;
  result.isOutput = pair.isOutput;
  const std::vector<NamedValue>& outputs = runs_.a().schedule().outputs;
  if (pair.isOutput)
    result.outputIndex = std::ranges::find(outputs, pair.name, &NamedValue::name) - outputs.begin();
  result.dtype = capture.dtype;
  result.referenceDtype = capture.referenceDtype;
  result.referenceName = pair.b.tensor;
  if (pair.b.node != nullptr) result.referenceNode = pair.b.node->id;
  result.pairedBy = pair.by;
  result.reading = capture.how;
  measureWithoutMask(capture, result);

  capture.isWithinTolerance = result.isWithinTolerance;
  capture.hasClash = result.clashes > 0;
  capture.hasNan = result.nans + result.referenceNans > 0;
  capture.holdsMask = result.holdsMask;
  coverage_.see(runs_.a().module(), *pair.a.node, a);
  if (pair.b.node != nullptr) coverage_.see(runs_.b()->module(), *pair.b.node, b);
  return result;
}

void Comparer::takeAll(TrialOutcome& outcome, const Errand* errand) {
  std::vector<TensorComparison>& rows = outcome.tensors;
  const bool judgesNodes = runs_.request().judgesNodes;
  Bench bench(rows, runs_.request().threads);
  Captures held;
  std::vector<std::optional<size_t>> rowOf(pieces_.size());
  try {
    for (size_t pair = 0; pair < pieces_.size(); ++pair) {
      const SlicePair& piece = pieces_[pair];
      const auto capture = std::make_shared<Capture>(runs_.take(pair));
      Captures needed{{pair, held[pair] = capture}};
      for (const size_t feeder : piece.feeders) needed[feeder] = held.at(feeder);
      for (const size_t done : piece.lastReads) held.erase(done);

      if (errand != nullptr && errand->place.empty()) {
        if (runs_.pairs()[pair].name == errand->name) *errand->found = capture->tensors;
        continue;
      }
      if (judgesNodes) bodies_->compare(piece, needed, rows, errand);
      if (!capture->tensors.a || errand != nullptr) continue;

      rowOf[pair] = rows.size();
      TensorComparison& row = rows.emplace_back(measure(pair, *capture));
      for (const size_t feeder : piece.feeders) {
        if (rowOf[feeder]) row.feeders.push_back(*rowOf[feeder]);
      }
      if (!judgesNodes || judge_.admits(pair, *capture)) {
        bench.submit(*rowOf[pair], [=, this] { return judge_.judge(pair, needed, judgesNodes); });
      } else {
        row.unjudged = "many ops lie between it and the compared tensors before it";
      }
    }
    runs_.finish();
  } catch (const RunError& error) {
    outcome.failure = {.side = error.side, .message = error.what()};
  }
  bench.finish();
}

TrialOutcome Comparer::run(ModelInputs inputs, std::optional<NamedTensors> ofB,
                           const Errand* errand) {
  std::vector<size_t> all(pieces_.size());
  std::iota(all.begin(), all.end(), 0);
  runs_.start(std::move(inputs), all, std::move(ofB));
  judge_.beginTrial();
  bodies_->beginTrial();
  TrialOutcome outcome;
  takeAll(outcome, errand);
  // A fault in a body is not also one of its If or its loop, whose rows come after the body's.
  std::set<NodeId> excused;
  for (TensorComparison& row : outcome.tensors) {
    if (row.fault && !row.place.empty()) excused.insert(row.place[0].owner.id);
    const auto isExcused = [&](const NodeName& suspect) { return excused.contains(suspect.id); };
    if (row.fault && row.place.empty() && std::ranges::any_of(row.fault->suspects, isExcused))
      row.fault.reset();
  }
  if (!outcome.failure) return outcome;
  const auto empty = std::ranges::find_if(outcome.tensors, [&](const TensorComparison& tensor) {
    return elementCount(tensor.shape) == 0 && mayFindNothing(runs_.a().module().node(tensor.node));
  });
  if (empty != outcome.tensors.end()) outcome.failure->foundNothing = empty->producer();
  return outcome;
}

}  // namespace irscope
