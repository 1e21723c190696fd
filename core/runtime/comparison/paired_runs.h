#pragma once

#include "core/runtime/comparison/pairing.h"
#include "core/runtime/comparison/saved_survey.h"

namespace irscope {

/// Both tensors of a pair.
struct Capture {
  /// As plain numbers in one layout. Either is empty if its run has no tensor of numbers for it.
  TensorPair tensors;
  /// As each run holds it, and what turns that into `tensors`.
  TensorPair raw;
  Form formOfA;
  Form formOfB;
  DType dtype = DType::Unknown;
  DType referenceDtype = DType::Unknown;

  bool isSaved = false;
  /// See `SavedReading`.
  std::string how;
  std::string fault;
  double step = 0;
  std::pair<double, double> range;
  /// The share by which the saved tensor's scale may be off, as it was fitted.
  double scaleError = 0;
  /// What was saved has been through the model's own quantiser, and so has `tensors.a`.
  bool isOnModelsGrid = false;

  // What measuring it has shown.
  Tolerance tolerance;
  bool isWithinTolerance = true;
  bool hasClash = false;
  bool hasNan = false;
  bool holdsMask = false;

  /// Whether the reference's tensor can stand in for A's.
  bool isUsable() const {
    const auto& [a, b] = tensors;
    return a && b && a.rank() == b.rank() && isFloat(a.dtype()) == isFloat(b.dtype());
  }
};

/// A run failed.
class RunError : public Error {
 public:
  RunError(const Error& error, Failure::Side failed) : Error(error), side(failed) {}

  Failure::Side side;
};

/// Both runs of a comparison.
class PairedRuns {
 public:
  /// Both arguments must outlive it.
  PairedRuns(const ComparisonRequest& request, const Progress& progress);

  const ComparisonRequest& request() const { return request_; }
  const Progress& progress() const { return progress_; }
  const TensorStream& a() const { return *a_; }
  /// Null against saved tensors.
  const TensorStream* b() const { return b_ ? &*b_ : nullptr; }
  const std::vector<Pair>& pairs() const { return pairs_; }
  /// They are two models, and one is no ONNX file.
  bool crossesFormats() const { return crossesFormats_; }
  /// Empty if no pair has that name.
  std::optional<size_t> findPair(const std::string& name) const;

  /// A's inputs in a trial.
  ModelInputs inputsFor(Trial trial);
  /// Begins both runs again, watching the pairs of those indices. Unless B is given inputs of its
  /// own, it gets A's.
  void start(ModelInputs inputs, const std::vector<size_t>& wanted,
             std::optional<NamedTensors> ofB = {});
  /// Each wanted pair once, in order. Throws a `RunError`.
  Capture take(size_t pair);
  /// Runs both to their ends. Throws a `RunError`.
  void finish();

  /// Those of the latest start.
  const ModelInputs& inputs() const { return inputs_; }
  const NamedTensors& inputsOfB() const { return inputsOfB_; }
  /// The name in A of an input of B.
  const std::string& partnerOfInput(const std::string& name) const { return partners_.at(name); }
  /// What the reference was fed for an input of A.
  const Tensor& referenceInputFor(const std::string& name) const;
  /// How far a pair's tensors may be apart, by the coarsest arithmetic that went into either.
  Tolerance toleranceOf(size_t pair, const Capture& capture) const;
  /// The coarsest type among the saved tensors.
  DType deviceType() const { return survey_ ? survey_->device : DType::Unknown; }

  /// Runs the one side that has a tensor, A for choice. Throws an `Error` if neither has it.
  TensorPair captureUnpaired(Trial trial, const std::string& name);

 private:
  NamedTensors translateInputs() const;
  SavedSurvey surveySaved();
  Capture takeSaved(const Pair& pair, const Tensor& ours) const;
  [[noreturn]] void blameSide(const Error& error, bool isOfA);

  const ComparisonRequest& request_;
  const Progress& progress_;
  std::optional<TensorStream> a_;
  std::optional<TensorStream> b_;
  std::vector<Pair> pairs_;
  std::map<std::string, std::string> partners_;
  bool areOneModel_ = false;
  bool crossesFormats_ = false;
  /// A's model `withRealEnds`, once inputs have been generated for it.
  ModulePtr realEnded_;
  std::optional<SavedSurvey> survey_;
  ModelInputs inputs_;
  NamedTensors inputsOfB_;
};

}  // namespace irscope
