#pragma once

#include <string>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// How far a fix moves the outputs, on seeded inputs. Each figure is that of the worst output.
struct FixCheck {
  /// Why the models could not be run; the figures then mean nothing.
  std::string failure;
  bool matches = true;
  /// The error's RMS over the output's.
  double relativeError = 0;
  double maxAbs = 0;
  double cosine = 1;
  /// Of a fix of sizes: where the two models were compared, and where only the fixed one runs.
  std::vector<SymbolSizes> comparedAt;
  std::vector<SymbolSizes> onlyRunAt;
  /// Of a fix that cuts outputs off: the share of the MACs that went with them.
  std::optional<double> droppedMacs;
};

/// Runs a model as it stands and under the options of a fix, and compares the outputs.
FixCheck checkFix(const Timeline& timeline, const PipelineOptions& fixed,
                  const Progress& progress = Progress::none());

/// "the outputs match", "the outputs are off by 12.5% (cosine 0.9921)".
std::string describe(const FixCheck& check);

}  // namespace irscope
