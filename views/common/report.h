#pragma once

#include "core/compiler/partition/prediction.h"
#include "core/compiler/timeline/findings.h"
#include "views/common/snapshot.h"

namespace irscope {

/// What is wrong with the open document: with the graph that the partitioner sees for a model, and
/// with the stage on show for a log.
struct Report {
  Place place;
  std::vector<Finding> findings;
  /// Empty without a target.
  std::optional<Prediction> prediction;
};

using ReportPtr = std::shared_ptr<const Report>;

}  // namespace irscope
