#pragma once

#include "core/runtime/diagnosis/sentences.h"

namespace irscope::cli {

void printDiagnosis(const Diagnosis& diagnosis, bool listsAll);
/// `reproducer` is the folder that one was written to, if any.
void printDiagnosisAsJson(const Diagnosis& diagnosis, const std::string& reproducer);

}  // namespace irscope::cli
