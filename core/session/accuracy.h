#pragma once

#include "core/runtime/accuracy/decoding.h"
#include "core/runtime/accuracy/search.h"
#include "core/runtime/accuracy/value_grids.h"
#include "core/runtime/comparison/comparison.h"
#include "core/runtime/inputs/dataset.h"

namespace irscope {

struct AccuracyRequest {
  TimelinePtr model;
  /// The path of the float model.
  std::string reference;
  std::string dataset;
  ImageOptions images;
  int threads = 0;
  /// The outputs that count; empty for all.
  std::vector<std::string> outputs;
  bool ranks = true;
  /// How many tokens a decoder is to write.
  int64_t steps = 8;
  /// Set to search for remedies.
  std::optional<double> budget;
};

struct RankedPart {
  /// Into `AccuracyReport::parts`.
  size_t part = 0;
  /// As the model names it.
  std::string node;
  AuthorshipPtr authorship;
  /// The fall in the relative error when just this is restored.
  double gain = 0;
  std::string cause;
};

/// What a search has found.
struct Cure {
  double budget = 0;
  SearchResult search;
  ModulePtr model;
  /// Into the dataset.
  std::vector<size_t> searched;
  std::vector<size_t> heldOut;
  /// On the samples that were held out, by ONNX Runtime: without the remedies, and with them.
  Score before;
  Score after;
  std::string checkedBy;

  const Attempt& chosen() const { return search.attempts[search.chosen]; }
};

struct AccuracyReport {
  struct Sample {
    size_t index = 0;
    Score score;
  };

  AccuracyRequest request;
  /// Both with their constants folded, and the model's quantisers apart.
  ModulePtr model;
  ModulePtr reference;
  std::shared_ptr<const Dataset> dataset;
  Score score;
  /// Those that ran, the worst first.
  std::vector<Sample> samples;
  /// A sentence for each that did not.
  std::vector<std::string> unreadable;
  std::vector<Decoding> decodings;
  std::vector<QuantisedPart> parts;
  /// The greatest gain first.
  std::vector<RankedPart> ranking;
  size_t rankedSamples = 0;
  /// Sentences on what was not covered.
  std::vector<std::string> caveats;
  int64_t referenceBytes = 0;
  std::optional<Cure> cure;

  std::string nameOf(const QuantisedPart& part) const { return model->node(part.node).name; }
};

/// Slow; any thread may call. Throws an `Error` for bad input.
AccuracyReport measureAccuracy(const AccuracyRequest& request,
                               const Progress& progress = Progress::none());

/// By the samples that were held out, if there were any.
bool meetsBudget(const Cure& cure);

/// Gives a sentence that says so. Throws an `Error` if that would replace one of the two models.
std::string saveCure(const AccuracyReport& report, const std::string& path);

/// The model's and the reference's first output that counts.
TensorPair outputsOfSample(const AccuracyReport& report, size_t sample, const Progress& progress);
/// Weights as stored and as in the reference; or the activations of the worst sample, behind their
/// quantiser and before it.
TensorPair tensorsOfPart(const AccuracyReport& report, const QuantisedPart& part,
                         const Progress& progress);

}  // namespace irscope
