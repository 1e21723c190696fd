#pragma once

#include "core/runtime/diagnosis/sentences.h"
#include "core/session/compare.h"

namespace irscope::cli {

void printDiagnosis(const Diagnosis& diagnosis, bool listsAll);
/// `reproducer` is the folder that one was written to, if any.
void printDiagnosisAsJson(const Diagnosis& diagnosis, const std::string& reproducer,
                          const DatasetComparison& dataset);
/// Nothing if there was no dataset.
void printSamples(const DatasetComparison& dataset);

}  // namespace irscope::cli
