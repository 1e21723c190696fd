#pragma once

#include "core/session/report.h"

namespace irscope {

/// "observed by QNN 2.7.0", "reported by TensorRT", "predicted for nnapi".
std::string sourceOf(const Partitioning& placement, const PipelineOptions& options);

/// "Reshape '1175_rs' for Concat 'Concat_422'".
std::string describe(const PlacedLayer& layer, const Module& module);

/// How much is offloaded and on whose word, then what keeps the rest on the CPU. The report has a
/// placement.
std::vector<Finding> findingsOfPlacement(const Report& report);

}  // namespace irscope
