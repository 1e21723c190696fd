#pragma once

#include "core/runtime/diagnosis/sentences.h"

namespace irscope {

/// One HTML page that needs no other file and runs no script. It runs the model again, for pictures
/// of the first tensor that diverges, or else of the one with the largest error.
std::string htmlReport(const Diagnosis& diagnosis, const Progress& progress = Progress::none());

}  // namespace irscope
