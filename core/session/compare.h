#pragma once

#include <set>
#include <string>

#include "core/runtime/diagnosis/diagnosis.h"
#include "core/session/run_settings.h"

namespace irscope {

/// What the user asks to have compared, before any file but the model is read.
struct CompareRequest {
  TimelinePtr timeline;
  /// By index or name; empty for the one that suits the reference.
  std::string stage;
  /// Null for the toolchain's own.
  const EngineKind* engine = nullptr;

  /// The reference is the same model, unless one of these is set. Another model is compiled with
  /// the same options.
  std::string otherModel;
  /// By default, those of `timeline`.
  std::optional<PipelineOptions> otherOptions;
  std::string savedTensors;
  /// Empty for the model as imported; in another model, for the stage that goes with `stage`.
  std::string referenceStage;
  /// Null for the same as `engine`.
  const EngineKind* referenceEngine = nullptr;

  RunSettings settings;
  /// Tensors whose error is wanted channel by channel.
  std::set<std::string> detailed;
};

/// Slow; any thread may call. Throws an `Error` for bad input.
Diagnosis compare(const CompareRequest& request, const Progress& progress = Progress::none());

struct DatasetComparison {
  struct Sample {
    std::string name;
    Verdict verdict = Verdict::Match;
    /// That of its worst output.
    double relativeError = 0;
  };

  /// Those that ran, the worst first: by verdict, and then by error.
  std::vector<Sample> samples;
  /// A sentence for each that did not.
  std::vector<std::string> unreadable;
  Diagnosis worst;
};

/// Compares on each sample of a `Dataset` in turn.
DatasetComparison compareOnDataset(const CompareRequest& request, const std::string& path,
                                   const Progress& progress = Progress::none());

/// Thrown where a diagnosis stands, but no small model shows it.
class NoReproducer : public Error {
 public:
  using Error::Error;
};

/// Writes a small model that shows what a diagnosis has found to a new folder, and gives a sentence
/// that says so. Of another's compiler, it is a part of the user's own file, with a bug report.
std::string saveReproducer(Diagnosis diagnosis, const std::string& folder,
                           const Progress& progress = Progress::none());

}  // namespace irscope
