#pragma once

#include "core/session/findings.h"

namespace irscope {

/// What the compiler said: its failure, the errors and warnings of all stages, and the other
/// remarks of this one.
std::vector<Finding> findingsOfLog(const Timeline& timeline, size_t stage,
                                   const Progress& progress);

/// "ConvertTorchOnnxToTorch failed on %1 (onnx.MyCustomOp, fail.mlir:3:8)."
std::string headlineOf(const LogFailure& failure, const Timeline& timeline,
                       const Progress& progress);
/// Its message and its notes, each on a line.
std::string wordsOf(const Remark& remark);

}  // namespace irscope
