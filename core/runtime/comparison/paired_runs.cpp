#include "core/runtime/comparison/paired_runs.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/runtime/comparison/difference.h"
#include "core/runtime/comparison/draws.h"
#include "core/runtime/comparison/ends.h"
#include "core/runtime/comparison/layer_matching.h"
#include "core/runtime/inputs/trials.h"

namespace irscope {
namespace {

/// A converter may keep a tensor's name while it moves its channels to the other end.
void turnIfTransposed(const Pair& pair, const TensorPair& raw, bool crossesFormats, Form& a,
                      Form& b) {
  const bool areMoves = pair.a.node->is("Transpose") && pair.b.node->is("Transpose");
  const bool isTurned = a.channelsLast || b.channelsLast || a.channelsFirst || b.channelsFirst;
  if (((pair.isOutput || areMoves) && !crossesFormats) || raw.a.rank() < 3 || isTurned) return;
  const auto errorWith = [&](bool turnsA, bool turnsB) {
    const ErrorMeasures error = measureError(decode(raw.a, {turnsA, a.quantisation}),
                                             decode(raw.b, {turnsB, b.quantisation}));
    return error.relativeError;
  };
  const bool mayTurnA = raw.a.shape() == channelsLastShape(raw.b.shape());
  const bool mayTurnB = raw.b.shape() == channelsLastShape(raw.a.shape());
  if (!mayTurnA && !mayTurnB) return;
  // Where the shape fits either way, the turned tensor has to be far closer.
  const double bar = std::min(errorWith(false, false) / 10, 1e300);
  a.channelsLast = mayTurnA && errorWith(true, false) < bar;
  b.channelsLast = !a.channelsLast && mayTurnB && errorWith(false, true) < bar;
}

/// Another format may add axes of size 1, or list the rows of a product under other axes.
bool isOnlyReshaped(const Pair& pair, Shape a, Shape b) {
  if (a == b || elementCount(a) != elementCount(b)) return false;
  if (!pair.isOutput && !a.empty() && !b.empty() && a.back() == b.back()) return true;
  std::erase(a, 1);
  std::erase(b, 1);
  return a == b;
}

RunSpec takingInputsOf(const RunSpec& a, RunSpec b, const Progress& progress) {
  const ModulePtr ours = withTypes(moduleOf(a, progress));
  const ModulePtr theirs = withTypes(moduleOf(b, progress));
  const ModulePtr adapted = withInputsLike(theirs, *ours);
  if (adapted == theirs) return b;
  if (b.engine->isLiteRt)
    fail(
        "the two models' inputs differ in type or layout, so the one that LiteRT runs must come "
        "first, with --engine litert");
  b.module = adapted;
  return b;
}

}  // namespace

PairedRuns::PairedRuns(const ComparisonRequest& request, const Progress& progress)
    : request_(request), progress_(progress) {
  // Judging keeps the cores busy, and an engine's idle threads would only spin beside it.
  const int threads = request.threads == 0 && request.judgesNodes ? 1 : request.threads;
  if (request.expected) {
    a_.emplace(request.a, threads, progress);
    pairs_ = pairTensors(*a_, *request.expected);
    return;
  }
  auto [a, b] = withSameDraws(request.a, request.b, request.seed, progress);
  const auto imported = [&](const RunSpec& run) {
    return run.timeline->stage(0, progress)->module;
  };
  areOneModel_ = imported(a) == imported(b);
  crossesFormats_ = !areOneModel_ && crossFormats(*imported(a), *imported(b));
  if (crossesFormats_) b = takingInputsOf(a, b, progress);
  a_.emplace(a, threads, progress);
  b_.emplace(b, threads, progress);
  for (size_t i = 0;
       const NamedValue& ours : partnersOfInputs(*a_->typedModule(), *b_->typedModule()))
    partners_[b_->schedule().inputs[i++].name] = ours.name;
  pairs_ = pairTensors(*a_, *b_, areOneModel_, request.lookalikes);
}

std::optional<size_t> PairedRuns::findPair(const std::string& name) const {
  const auto found = std::ranges::find(pairs_, name, &Pair::name);
  return found == pairs_.end() ? std::nullopt : std::optional<size_t>(found - pairs_.begin());
}

ModelInputs PairedRuns::inputsFor(Trial trial) {
  const double reach =
      trial != Trial::Wide ? 0 : reachOfClips(a_->module(), b_ ? b_->module() : a_->module());
  // Bytes over their whole range would be unlike any that a quantised model was calibrated on.
  if (!realEnded_ && crossesFormats_ && request_.inputs.empty())
    realEnded_ = withRealEnds(a_->typedModule());
  const bool takesReals = realEnded_ && realEnded_ != a_->typedModule();
  ModelInputs inputs = completeInputs(takesReals ? *realEnded_ : a_->module(), request_.inputs,
                                      request_.seed, trial, request_.sizeGuess, reach);
  if (takesReals) inputs.tensors = onGridsOfInputs(*a_->typedModule(), std::move(inputs.tensors));
  return inputs;
}

/// A's inputs, under B's names and in its float types.
NamedTensors PairedRuns::translateInputs() const {
  NamedTensors tensors;
  for (const auto& [name, value] : b_->schedule().inputs) {
    const Tensor& tensor = inputs_.tensors.at(partners_.at(name));
    const DType dtype = typeOfInput(b_->module().producer(value)).dtype;
    tensors[name] = isFloat(dtype) && isFloat(tensor.dtype()) ? tensor.castTo(dtype) : tensor;
  }
  try {
    return completeInputs(b_->module(), std::move(tensors), 0).tensors;
  } catch (const Error& error) {
    failWithAssumptions(Error(cat("in the reference model, ", error.what())), inputs_);
  }
}

const Tensor& PairedRuns::referenceInputFor(const std::string& name) const {
  for (const auto& [theirs, ours] : partners_) {
    if (ours == name) return inputsOfB_.at(theirs);
  }
  return inputs_.tensors.at(name);
}

void PairedRuns::start(ModelInputs inputs, const std::vector<size_t>& wanted,
                       std::optional<NamedTensors> ofB) {
  inputs_ = std::move(inputs);
  if (!b_ && !survey_) survey_ = surveySaved();
  std::set<std::string> namesOfA;
  std::set<std::string> namesOfB;
  for (const size_t index : wanted) {
    namesOfA.insert(pairs_[index].a.tensor);
    namesOfB.insert(pairs_[index].b.tensor);
  }
  a_->start(inputs_.tensors, std::move(namesOfA));
  if (!b_) return;
  inputsOfB_ = ofB ? std::move(*ofB) : translateInputs();
  b_->start(inputsOfB_, std::move(namesOfB));
}

SavedSurvey PairedRuns::surveySaved() {
  std::set<std::string> names;
  for (const Pair& pair : pairs_) names.insert(pair.a.tensor);
  a_->start(inputs_.tensors, std::move(names));
  SavedSurveyor surveyor;
  try {
    for (const Pair& pair : pairs_) {
      const Tensor ours = a_->take(pair.a.tensor, progress_);
      if (!ours) continue;
      const auto stated = request_.savedFormat.quantisationOf(pair.name);
      const Tensor plain = decode(ours, pair.a.form);
      surveyor.add(readLike(request_.expected->at(pair.b.tensor), plain, request_.savedFormat,
                            stated ? stated : pair.b.form.quantisation),
                   pair.isOutput);
    }
  } catch (const Error&) {
    return surveyor.conclude();  // The comparison meets the same failure, and reports it.
  }
  return surveyor.conclude();
}

Capture PairedRuns::takeSaved(const Pair& pair, const Tensor& ours) const {
  SavedFormat format = request_.savedFormat;
  const SavedTensor& saved = request_.expected->at(pair.b.tensor);
  // A device hands an output out in the model's layout, or else in its own.
  const bool isFree = ours.rank() < 4 || (pair.isOutput && survey_->channelsLast);
  if (!format.channelsLast && !isFree) format.channelsLast = survey_->channelsLast;

  const auto stated = format.quantisationOf(pair.name);
  const auto known = stated ? stated : pair.b.form.quantisation;
  Tensor plain = decode(ours, pair.a.form);
  const SavedReading reading =
      readLike(saved, plain, format, known ? known : survey_->quantisation);
  Capture capture{.raw = {ours},
                  .formOfA = pair.a.form,
                  .dtype = ours.dtype(),
                  .referenceDtype = reading.savedType,
                  .isSaved = true,
                  .how = reading.how,
                  .fault = reading.fault,
                  .step = reading.step,
                  .range = reading.range};
  if (reading.step > 0 && !known) {
    constexpr double kFitError = 0.02;
    capture.scaleError = kFitError;
    if (survey_->quantisation) capture.how += " as in all saved tensors";
  }
  capture.isOnModelsGrid = reading.step > 0 && !stated && known;
  if (capture.isOnModelsGrid) {
    // Our side of a QDQ model is yet to be clipped and rounded, as the device's has been.
    plain = decode(encode(plain, pair.b.form, reading.savedType), pair.b.form);
  }
  capture.tensors = {plain, reading.tensor};
  return capture;
}

Tolerance PairedRuns::toleranceOf(size_t index, const Capture& capture) const {
  if (request_.tolerance) return relativeTolerance(*request_.tolerance);
  const Pair& pair = pairs_[index];
  const Precision ofDevice =
      isInteger(deviceType()) ? Precision::Quantised : precisionOf(deviceType());
  const bool isReal = isFloat(capture.tensors.a.dtype());
  const Precision theirs = b_ ? b_->precision(pair.b.tensor) : isReal ? ofDevice : Precision::Exact;
  Tolerance tolerance =
      toleranceFor(std::max({a_->precision(pair.a.tensor), theirs, precisionOf(capture.dtype),
                             precisionOf(capture.referenceDtype)}));
  tolerance.step = capture.step;
  return tolerance;
}

void PairedRuns::blameSide(const Error& error, bool isOfA) {
  if (dynamic_cast<const Timeout*>(&error) != nullptr) throw Timeout(error.what());
  Failure::Side side = isOfA ? Failure::Side::A : Failure::Side::Reference;
  try {
    if (b_) (isOfA ? b_ : a_)->finish(progress_);
  } catch (const Error&) {
    side = Failure::Side::Both;
  }
  throw RunError(error, side);
}

void PairedRuns::finish() {
  for (const bool isOfA : {true, false}) {
    try {
      if (isOfA || b_) (isOfA ? a_ : b_)->finish(progress_);
    } catch (const Error& error) {
      blameSide(error, isOfA);
    }
  }
}

Capture PairedRuns::take(size_t index) {
  const Pair& pair = pairs_[index];
  const auto takeFrom = [&](bool isOfA) {
    try {
      return isOfA ? a_->take(pair.a.tensor, progress_) : b_->take(pair.b.tensor, progress_);
    } catch (const Error& error) {
      blameSide(error, isOfA);
    }
  };
  const Tensor ours = takeFrom(true);
  if (!b_) return ours ? takeSaved(pair, ours) : Capture{};
  const Tensor theirs = takeFrom(false);
  if (!ours || !theirs) return {};

  Capture capture{.raw = {ours, theirs},
                  .formOfA = pair.a.form,
                  .formOfB = pair.b.form,
                  .dtype = ours.dtype(),
                  .referenceDtype = theirs.dtype()};
  Form& a = capture.formOfA;
  Form& b = capture.formOfB;
  const auto staysInteger = [](const Tensor& tensor, const Form& form) {
    return !isFloat(tensor.dtype()) && !form.quantisation;
  };
  if (staysInteger(ours, a) || staysInteger(theirs, b)) a.quantisation = b.quantisation = {};
  if (!areOneModel_) turnIfTransposed(pair, capture.raw, crossesFormats_, a, b);
  capture.tensors = {decode(ours, a), decode(theirs, b)};
  if (auto& [plain, other] = capture.tensors;
      crossesFormats_ && isOnlyReshaped(pair, plain.shape(), other.shape())) {
    b.shape = plain.shape();
    other = other.reshaped(plain.shape());
  }
  std::vector<std::string_view> how;
  if (a.channelsLast || b.channelsLast) how.emplace_back("NHWC");
  if (a.blockedChannels > 0 || b.blockedChannels > 0) how.emplace_back("NCHWc");
  if (a.quantisation || b.quantisation) how.emplace_back("dequantised");
  capture.how = join(how, ", ");
  return capture;
}

TensorPair PairedRuns::captureUnpaired(Trial trial, const std::string& name) {
  inputs_ = inputsFor(trial);
  if (a_->has(name)) {
    a_->start(inputs_.tensors, {name});
    return {a_->take(name, progress_), {}};
  }
  if (b_ && b_->has(name)) {
    b_->start(translateInputs(), {name});
    return {{}, b_->take(name, progress_)};
  }
  if (b_ || !request_.expected->contains(name)) fail("neither run has a tensor '", name, '\'');
  return {{}, request_.expected->at(name).load()};
}

}  // namespace irscope
